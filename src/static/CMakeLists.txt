# The same object files as keelson_cli's, linked with static libraries. Those that Debian lacks are in
# KEELSON_STATIC_LIBRARIES, where scripts/lib/static.sh builds them.

add_library(keelson_static_own OBJECT main.cpp toml.cpp)
keelson_own(keelson_static_own)
target_link_libraries(keelson_static_own PRIVATE keelson_model tomlplusplus::tomlplusplus)

add_executable(keelson_static $<TARGET_OBJECTS:keelson_static_own> $<TARGET_OBJECTS:keelson_app>)
# By their files, since the targets would bring the shared libraries along.
foreach(layer operator loops cloud pki actors net model)
  add_dependencies(keelson_static keelson_${layer})
  target_link_libraries(keelson_static PRIVATE $<TARGET_FILE:keelson_${layer}>)
endforeach()
foreach(library prometheus-cpp-core spdlog fmt)
  target_link_libraries(keelson_static PRIVATE ${KEELSON_STATIC_LIBRARIES}/lib${library}.a)
endforeach()
target_link_libraries(keelson_static PRIVATE
                      -lboost_json -lboost_url -lboost_container -lre2 -lssl -lcrypto -llz4 -lyaml -lz)
# The notices are made from the map.
target_link_options(keelson_static PRIVATE -static-pie -s LINKER:--gc-sections
                    LINKER:-Map=${CMAKE_CURRENT_BINARY_DIR}/keelson.map)
set_target_properties(keelson_static PROPERTIES OUTPUT_NAME keelson LINKER_LANGUAGE CXX
                                                RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static)
