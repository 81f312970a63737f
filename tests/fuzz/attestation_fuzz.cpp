#include <cstdint>
#include <cstdlib>
#include <string_view>
#include "pki/tpm.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input{reinterpret_cast<const char*>(data), size};
  const auto name = keelson::pki::certified_name(input);
  if (!name) return 0;

  // Whatever is accepted has the right type, room for every fixed field, and the name inside it.
  constexpr std::size_t fixed_size = 4 + 2 + 2 + 2 + 25 + 2 + 2;
  if (!input.starts_with("\xFF\x54\x43\x47\x80\x17") || size < fixed_size + name->size() ||
      input.find(*name) == std::string_view::npos) {
    std::abort();
  }
  return 0;
}
