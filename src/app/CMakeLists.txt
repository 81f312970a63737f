# Commands and loops register themselves and nothing names them, so a static library would drop them.
file(GLOB_RECURSE app_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM app_sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)

# `keelson new` carries the files of examples/starter.
set(starter_rows "")
foreach(name .dockerignore .gitignore CMakeLists.txt Containerfile README.md api.hpp main.cpp
             operator.cpp operator.hpp sample.yaml test.cpp)
  set(path ${PROJECT_SOURCE_DIR}/examples/starter/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND starter_rows "{\"${name}\", R\"starter(${text})starter\"},\n")
endforeach()
configure_file(scaffold/starter_files.cpp.in starter_files.cpp @ONLY)

add_library(keelson_app OBJECT ${app_sources} ${CMAKE_CURRENT_BINARY_DIR}/starter_files.cpp)
keelson_own(keelson_app)
target_link_libraries(keelson_app PUBLIC keelson_loops keelson_operator
                      PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)

add_executable(keelson_cli main.cpp)
keelson_own(keelson_cli)
target_link_libraries(keelson_cli PRIVATE keelson_app)
set_target_properties(keelson_cli PROPERTIES OUTPUT_NAME keelson
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# For `./dev chart`.
add_executable(keelson_chart_data EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/scripts/chart/generate.cpp)
keelson_own(keelson_chart_data)
target_link_libraries(keelson_chart_data PRIVATE keelson_app)
