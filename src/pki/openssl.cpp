#include "pki/openssl.hpp"

#include <openssl/err.h>

namespace keelson::pki {

const unsigned char* octets(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* writable_octets(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

std::string_view view_of(const unsigned char* bytes, int size) {
  if (size <= 0) return {};
  return {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)};
}

std::string_view view_of(const ASN1_STRING* text) {
  return view_of(ASN1_STRING_get0_data(text), ASN1_STRING_length(text));
}

Owned<BIO> reader_of(std::string_view text) {
  return Owned<BIO>{
      BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size()))};
}

Error failure(Errc code, std::string cause) {
  ERR_clear_error();
  return {code, std::move(cause)};
}

}  // namespace keelson::pki
