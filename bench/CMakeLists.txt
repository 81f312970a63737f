# keelson-bench. Its Pod template is compiled in, so that the installed program needs no file.
file(READ common/pod.json.in pod_template)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS common/pod.json.in)
configure_file(common/pod_template.cpp.in pod_template.cpp @ONLY)

add_library(keelson_load STATIC ${CMAKE_CURRENT_BINARY_DIR}/pod_template.cpp)
keelson_sources(keelson_load common server cluster scenarios suite)
keelson_own(keelson_load)
target_include_directories(keelson_load PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(keelson_load PUBLIC keelson_testkit PRIVATE OpenSSL::SSL)

add_executable(keelson-bench main.cpp)
keelson_own(keelson-bench)
target_link_libraries(keelson-bench PRIVATE keelson_load CLI11::CLI11)
set_target_properties(keelson-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# It measures the shipped loops by running the program beside it.
add_dependencies(keelson-bench keelson_cli)
