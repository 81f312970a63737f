# libFuzzer programs for the parsers that read what a stranger sent. They need Clang:
#
#   cmake -B build -DKEELSON_FUZZ=ON && cmake --build build --target fuzz_attestation
#   build/tests/fuzz/fuzz_attestation -max_total_time=60

# Each parser is compiled again here, so that the fuzzer and the sanitizers see inside it.
function(keelson_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/pki/)
  add_executable(fuzz_${name} ${name}_fuzz.cpp ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set(instrument -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz_${name} PRIVATE -g -O1 ${instrument})
  target_link_options(fuzz_${name} PRIVATE ${instrument})
  target_link_libraries(fuzz_${name} PRIVATE keelson_model OpenSSL::Crypto fmt::fmt)
endfunction()

keelson_fuzzer(attestation tpm_attestation.cpp)
