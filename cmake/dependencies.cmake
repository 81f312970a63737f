macro(keelson_find)
  find_package(${ARGN} REQUIRED)
endmacro()

macro(keelson_find_module name module)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${module})
endmacro()

include(${CMAKE_CURRENT_LIST_DIR}/library_dependencies.cmake)

if(KEELSON_BUILD_PROGRAMS)
  keelson_find(CLI11 CONFIG)
  keelson_find(tomlplusplus CONFIG)
  keelson_find_module(keelson_re2 re2)
  # Its -pthread would not match the precompiled header; Threads::Threads adds that where needed.
  set_property(TARGET PkgConfig::keelson_re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
endif()
