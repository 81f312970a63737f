# Imports point one way: app -> loops, operator -> actors -> net -> model. pki and cloud are beneath
# loops.

keelson_precompile(keelson_pch ${PROJECT_SOURCE_DIR}/cmake/pch.hpp)

keelson_layer(model)
target_compile_features(keelson_model PUBLIC cxx_std_20)
target_include_directories(keelson_model PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(keelson_model PUBLIC Boost::json Threads::Threads
                      PRIVATE Boost::url OpenSSL::Crypto PkgConfig::keelson_lz4 PkgConfig::keelson_yaml)
set_source_files_properties(model/base/version.cpp PROPERTIES
                            COMPILE_DEFINITIONS KEELSON_VERSION="${PROJECT_VERSION}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS model/status/shipped_rules.yaml)
file(READ model/status/shipped_rules.yaml shipped_rules)
configure_file(model/status/shipped_rules.cpp.in shipped_rules.cpp @ONLY)
target_sources(keelson_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shipped_rules.cpp)

keelson_layer(net)
target_link_libraries(keelson_net PUBLIC keelson_model
                      PRIVATE OpenSSL::SSL ZLIB::ZLIB spdlog::spdlog PkgConfig::keelson_prometheus)

keelson_layer(actors)
target_link_libraries(keelson_actors PUBLIC keelson_net)

keelson_layer(operator)
target_link_libraries(keelson_operator PUBLIC keelson_actors PRIVATE Boost::url)

add_library(keelson INTERFACE)
add_library(keelson::keelson ALIAS keelson)
target_link_libraries(keelson INTERFACE keelson_operator)

keelson_layer(testkit)
add_library(keelson::testkit ALIAS keelson_testkit)
target_link_libraries(keelson_testkit PUBLIC keelson_operator PRIVATE Boost::url)
if(NOT KEELSON_INSTALL)
  set_target_properties(keelson_testkit PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(NOT KEELSON_BUILD_PROGRAMS)
  return()
endif()

keelson_layer(pki)
target_link_libraries(keelson_pki PUBLIC keelson_model OpenSSL::Crypto)

keelson_layer(cloud)
target_link_libraries(keelson_cloud PUBLIC keelson_actors keelson_pki)

keelson_layer(loops)
target_link_libraries(keelson_loops PUBLIC keelson_cloud PkgConfig::keelson_re2)

add_subdirectory(app)
if(KEELSON_STATIC_LIBRARIES)
  add_subdirectory(static EXCLUDE_FROM_ALL)
endif()
