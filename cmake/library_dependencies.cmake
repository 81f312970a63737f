# What the libraries link. This file is installed too, so that the build and find_package(keelson)
# read one list; each defines keelson_find and keelson_find_module in its own way.

keelson_find(Threads)
keelson_find(Boost 1.81 CONFIG COMPONENTS json url)
keelson_find(OpenSSL 3)
keelson_find(ZLIB)
keelson_find(fmt CONFIG)
keelson_find(spdlog CONFIG)

keelson_find(PkgConfig)
keelson_find_module(keelson_lz4 liblz4)
keelson_find_module(keelson_yaml yaml-0.1)
# prometheus-cpp's CMake package would pull in curl.
keelson_find_module(keelson_prometheus prometheus-cpp-core)
