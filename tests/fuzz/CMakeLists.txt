# A libFuzzer program for each *_fuzz.cpp here. They need Clang; `./dev fuzz` builds and runs them.

# The parsers are compiled again, once, so that the fuzzer and the sanitizers see inside them.
add_compile_options(-O1 -g1 -D_GLIBCXX_ASSERTIONS -ffunction-sections
                    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
                    # Checking virtual calls would tie each program to code that it never runs.
                    -fno-sanitize=vptr)
add_link_options(-fsanitize=fuzzer,address,undefined -Wl,--gc-sections)
include_directories(../../include ../../src ..)

keelson_precompile(keelson_fuzz_pch ${PROJECT_SOURCE_DIR}/cmake/pch.hpp)

add_library(keelson_fuzzed STATIC target.cpp)
keelson_reuse_pch(keelson_fuzzed keelson_fuzz_pch)
target_link_libraries(keelson_fuzzed PUBLIC Boost::json fmt::fmt Threads::Threads
                      PRIVATE Boost::url OpenSSL::SSL PkgConfig::keelson_lz4 PkgConfig::keelson_yaml
                              PkgConfig::keelson_prometheus spdlog::spdlog tomlplusplus::tomlplusplus
                              ZLIB::ZLIB)
set_target_properties(keelson_fuzzed PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# Adds sources under src/<layer>/ as one unit, which compiles in half the time.
function(keelson_fuzz_sources unit layer)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/${layer}/\\0.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(keelson_fuzzed PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
endfunction()

keelson_fuzz_sources(basics model base/result base/text base/time base/url base/ip_address base/dns_names
                     object/key object/object)
keelson_fuzz_sources(json model json/* entry/*)
keelson_fuzz_sources(protobuf model protobuf/* schema/*)
keelson_fuzz_sources(kinds model kinds/* object/condition object/int_or_string)
keelson_fuzz_sources(yaml model yaml/* status/rules_file)
keelson_fuzz_sources(values model object/quantity object/selector patch/patch patch/carry)
keelson_fuzz_sources(http net http/* stream/websocket server/server_message server/server_request_reader)
keelson_fuzz_sources(async net async/*)
keelson_fuzz_sources(credentials net credentials/* client/status telemetry/*)
keelson_fuzz_sources(ports actors webhook/review admin/*)
keelson_fuzz_sources(pki pki der key openssl pem request tpm*)
keelson_fuzz_sources(cloud cloud gce_conf endpoint)
keelson_fuzz_sources(words operator cli/*)
keelson_fuzz_sources(app app cli/words config/setting config/toml* gcp/flags)
# Tracing each comparison of an edit distance would take most of a run.
set_source_files_properties(${PROJECT_SOURCE_DIR}/src/operator/cli/words.cpp PROPERTIES
                            COMPILE_OPTIONS "-O2;-fno-sanitize-coverage=trace-cmp")

file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_fuzz.cpp)
list(TRANSFORM targets REPLACE "_fuzz.cpp" "")
foreach(target IN LISTS targets)
  add_executable(fuzz_${target} ${target}_fuzz.cpp)
  keelson_reuse_pch(fuzz_${target} keelson_fuzz_pch)
  target_link_libraries(fuzz_${target} PRIVATE keelson_fuzzed)
endforeach()
