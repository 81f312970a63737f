# find_package(keelson) gives keelson::keelson and, for tests, keelson::testkit.

include(CMakeFindDependencyMacro)

macro(keelson_find)
  find_dependency(${ARGN})
endmacro()

macro(keelson_find_module name module)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
  if(NOT ${name}_FOUND)
    set(keelson_NOT_FOUND_MESSAGE "keelson needs ${module}, which pkg-config does not find.")
    set(keelson_FOUND FALSE)
    return()
  endif()
endmacro()

set(keelson_FOUND TRUE)
include(${CMAKE_CURRENT_LIST_DIR}/library_dependencies.cmake)
if(keelson_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/keelson-targets.cmake)
endif()
