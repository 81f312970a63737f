# keelson-bench. Its Pod template is compiled in, so that the installed program needs no file.
file(READ pod.json.in pod_template)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pod.json.in)
configure_file(pod_template.cpp.in pod_template.cpp @ONLY)

file(GLOB bench_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM bench_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(keelson_load STATIC ${bench_sources} ${CMAKE_CURRENT_BINARY_DIR}/pod_template.cpp)
keelson_own(keelson_load)
target_include_directories(keelson_load PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(keelson_load PUBLIC keelson_testkit)

add_executable(keelson-bench main.cpp)
keelson_own(keelson-bench)
target_link_libraries(keelson-bench PRIVATE keelson_load CLI11::CLI11)
set_target_properties(keelson-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
