find_package(Catch2 CONFIG REQUIRED)

# Tests compile several times faster unoptimised, and the code under test keeps its own flags.
add_compile_options(-O0)
keelson_precompile(keelson_test_pch ${CMAKE_CURRENT_SOURCE_DIR}/support/pch.hpp Catch2::Catch2)

add_library(keelson_test_main OBJECT main.cpp)
target_link_libraries(keelson_test_main PUBLIC Catch2::Catch2)

# Only one small file knows where the checkout is, so that a compiler cache can share all the rest.
add_library(keelson_test_support STATIC support/environment.cpp support/paths.cpp)
file(REAL_PATH ${PROJECT_SOURCE_DIR} source_dir)
file(REAL_PATH ${PROJECT_BINARY_DIR} binary_dir)
set_property(SOURCE support/paths.cpp PROPERTY COMPILE_DEFINITIONS
             KEELSON_SOURCE_DIR="${source_dir}" KEELSON_BINARY_DIR="${binary_dir}")

# keelson_test(<name> <folder> <libraries>...) makes the program test_<name> from tests/<folder>/.
function(keelson_test name folder)
  add_executable(test_${name})
  keelson_sources(test_${name} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src
                                                  ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE keelson_test_main keelson_test_support fmt::fmt ${ARGN})
  if(folder STREQUAL "simulation")
    # It runs for longer than it compiles, so it goes without -O0.
    get_target_property(options test_${name} COMPILE_OPTIONS)
    list(REMOVE_ITEM options -O0)
    set_target_properties(test_${name} PROPERTIES COMPILE_OPTIONS "${options}")
    keelson_reuse_pch(test_${name} keelson_pch)
  else()
    keelson_reuse_pch(test_${name} keelson_test_pch)
  endif()
  if(NOT keelson_precompiles)
    # Tests may rely on what the precompiled header brings in.
    target_compile_options(test_${name} PRIVATE -include ${PROJECT_SOURCE_DIR}/tests/support/pch.hpp)
  endif()
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
  if(folder MATCHES "^(app|soak|e2e/)")
    add_dependencies(test_${name} keelson_cli)
  endif()
endfunction()

# Each folder of tests is one program: tests/net/ is test_net, tests/e2e/run/ is test_e2e_run.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM test_files REPLACE "^(e2e/[^/]+|[^/]+)/.*" "\\1" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
list(REMOVE_ITEM test_folders released)
add_subdirectory(released)
foreach(folder IN LISTS test_folders)
  string(REPLACE "/" "_" name ${folder})
  if(folder STREQUAL "model")
    keelson_test(${name} ${folder} keelson_model)
  elseif(folder STREQUAL "pki")
    keelson_test(${name} ${folder} keelson_pki)
  elseif(folder MATCHES "^(net|actors|testkit|dev)$")
    keelson_test(${name} ${folder} keelson_testkit OpenSSL::SSL ZLIB::ZLIB spdlog::spdlog)
  elseif(folder STREQUAL "bench")
    keelson_test(${name} ${folder} keelson_load)
    add_dependencies(test_${name} keelson-bench)
  elseif(folder MATCHES "^(app|fuzz)$")
    keelson_test(${name} ${folder} keelson_testkit keelson_app)
  else()
    keelson_test(${name} ${folder} keelson_testkit keelson_loops)
  endif()
endforeach()

target_link_libraries(test_e2e_pods PRIVATE Boost::url OpenSSL::SSL)
add_subdirectory(docs)

# For the test of compile errors.
get_target_property(boost_headers Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
file(CONFIGURE OUTPUT check-syntax.sh @ONLY CONTENT
     [[exec '@CMAKE_CXX_COMPILER@' -std=c++20 -fsyntax-only '-I@source_dir@/include' -idirafter '@boost_headers@' "$1"]])

# keelson_generated_types(<name> <definitions>...) gives test_types the header generated/<name>.hpp.
function(keelson_generated_types name)
  list(TRANSFORM ARGN PREPEND "--filename=" OUTPUT_VARIABLE flags)
  add_custom_command(OUTPUT generated/${name}.hpp DEPENDS keelson_cli ${ARGN}
                     COMMAND ${CMAKE_COMMAND} -E make_directory generated
                     COMMAND keelson_cli types ${flags} > generated/${name}.new
                     COMMAND ${CMAKE_COMMAND} -E copy_if_different generated/${name}.new generated/${name}.hpp)
  target_sources(keelson_generated_types PRIVATE generated/${name}.hpp)
endfunction()

add_custom_target(keelson_generated_types)
add_dependencies(test_types keelson_generated_types)
target_include_directories(test_types PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
keelson_generated_types(awkward ${CMAKE_CURRENT_SOURCE_DIR}/types/awkward.yaml)
file(GLOB upstream_definitions CONFIGURE_DEPENDS ${source_dir}/../shared/data/*/*.yaml)
list(FILTER upstream_definitions INCLUDE REGEX "/(fleet|kit|kops)/[^/]*$")
if(upstream_definitions)
  keelson_generated_types(upstream ${upstream_definitions})
  target_compile_definitions(test_types PRIVATE KEELSON_UPSTREAM_TYPES)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 15 crashes on these as part of a unity build, and not on their own.
  set_source_files_properties(actors/webhook/webhook_test.cpp e2e/webhooks/webhooks_test.cpp
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
