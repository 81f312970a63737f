find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

# prometheus-cpp's CMake package would pull in curl.
find_package(PkgConfig REQUIRED)
pkg_check_modules(keelson_lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(keelson_yaml REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(keelson_prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

if(KEELSON_BUILD_PROGRAMS)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(tomlplusplus CONFIG REQUIRED)
  pkg_check_modules(keelson_re2 REQUIRED IMPORTED_TARGET re2)
  # Its -pthread would not match the precompiled header; Threads::Threads adds that where needed.
  set_property(TARGET PkgConfig::keelson_re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")
endif()
