# A user's project. `./dev package` copies it out of the checkout, beside the readiness example.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(keelson GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(keelson)
else()
  find_package(keelson 0.1 REQUIRED)
endif()

add_executable(readiness readiness.cpp)
target_link_libraries(readiness PRIVATE keelson::keelson)

add_executable(uses_kit uses_kit.cpp)
target_link_libraries(uses_kit PRIVATE keelson::testkit)

if(HEADERS)
  file(GLOB_RECURSE headers RELATIVE ${HEADERS} ${HEADERS}/*.hpp)
  add_library(headers OBJECT)
  target_link_libraries(headers PRIVATE keelson::keelson)
  target_compile_options(headers PRIVATE -Wall -Wextra -Werror)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/alone/${header}.cpp)
  endforeach()
endif()
