cmake_minimum_required(VERSION 3.25)
include(cmake/choose_compiler.cmake)
project(keelson VERSION 0.1.0 DESCRIPTION "A Kubernetes controller runtime" LANGUAGES CXX)

option(KEELSON_BUILD_PROGRAMS "Build keelson and keelson-bench" ${PROJECT_IS_TOP_LEVEL})
option(KEELSON_BUILD_TESTS "Build the tests and examples" OFF)
option(KEELSON_STRICT "Treat warnings in keelson's own source as errors" OFF)
option(KEELSON_PCH "Use precompiled headers" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

add_subdirectory(src)
if(KEELSON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
