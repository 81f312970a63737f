# Commands and loops register themselves and nothing names them, so a static library would drop them.
file(GLOB_RECURSE app_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM app_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(keelson_app OBJECT ${app_sources})
keelson_own(keelson_app)
target_link_libraries(keelson_app PUBLIC keelson_loops
                      PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)

add_executable(keelson_cli main.cpp)
keelson_own(keelson_cli)
target_link_libraries(keelson_cli PRIVATE keelson_app)
set_target_properties(keelson_cli PROPERTIES OUTPUT_NAME keelson
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
