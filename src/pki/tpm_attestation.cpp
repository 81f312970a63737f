#include "pki/tpm.hpp"

namespace keelson::pki {
namespace {

using namespace std::string_view_literals;

/// Takes fields off the front of a buffer. Once one does not fit, all later ones are empty.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view fixed(std::size_t size) {
    if (size > rest_.size()) cut_short_ = true;
    if (cut_short_) return {};
    const std::string_view field = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return field;
  }

  /// A big-endian 16-bit length, and then that many bytes.
  std::string_view sized() {
    std::size_t size = 0;
    for (const char byte : fixed(2)) size = size << 8U | static_cast<unsigned char>(byte);
    return fixed(size);
  }

  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  std::string_view rest_;
  bool cut_short_ = false;
};

}  // namespace

Result<std::string> certified_name(std::string_view attestation) {
  constexpr std::size_t clock_and_firmware_size = 8 + 4 + 4 + 1 + 8;
  FieldReader reader{attestation};
  if (reader.fixed(4) != "\xFF\x54\x43\x47"sv) {
    return Error{Errc::malformed, "the attestation was not made by a TPM"};
  }
  if (reader.fixed(2) != "\x80\x17"sv) {
    return Error{Errc::malformed, "the attestation does not certify a key"};
  }
  reader.sized();  // qualifiedSigner
  reader.sized();  // extraData
  reader.fixed(clock_and_firmware_size);
  const std::string_view name = reader.sized();
  reader.sized();  // qualifiedName
  if (reader.cut_short()) return Error{Errc::malformed, "the attestation is cut short"};
  return std::string{name};
}

}  // namespace keelson::pki
