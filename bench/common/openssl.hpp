#pragma once
#include <openssl/err.h>

#include <memory>
#include <string>

#include "bench/common/failure.hpp"

namespace keelson::bench {

inline void require_openssl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Failure{std::string{"OpenSSL: "} + (reason != nullptr ? reason : "a call failed")};
}

template <class T>
[[nodiscard]] std::unique_ptr<T, void (*)(T*)> own(T* made, void (*release)(T*)) {
  require_openssl(made != nullptr);
  return {made, release};
}

/// One object from PEM text, read by such as `PEM_read_bio_X509`.
template <class T, class Read>
[[nodiscard]] auto from_pem(std::string_view pem, Read read, void (*release)(T*)) {
  const auto text = own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  return own<T>(read(text.get(), nullptr, nullptr, nullptr), release);
}

}  // namespace keelson::bench
