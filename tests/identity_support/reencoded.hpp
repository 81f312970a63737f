#pragma once
#include "pki/openssl.hpp"

#include <openssl/err.h>

namespace keelson::test {

/// A request as OpenSSL writes it afresh from what it read, with none of the bytes that it caches:
/// those of the subject, of the extensions, of the alternative names and of the signed part.
inline std::string reencoded(std::string_view der) {
  const unsigned char* next = pki::octets(der);
  const pki::Owned<X509_REQ> request{d2i_X509_REQ(nullptr, &next, std::ssize(der))};
  if (!request) return ERR_clear_error(), "";

  const X509_NAME* old_subject = X509_REQ_get_subject_name(request.get());
  const pki::Owned<X509_NAME> subject{X509_NAME_new()};
  for (int index = 0, last_set = -1; index < X509_NAME_entry_count(old_subject); ++index) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(old_subject, index);
    const int set = X509_NAME_ENTRY_set(entry);
    X509_NAME_add_entry(subject.get(), entry, -1, std::exchange(last_set, set) == set ? -1 : 0);
  }
  X509_REQ_set_subject_name(request.get(), subject.get());

  if (const int place = X509_REQ_get_attr_by_NID(request.get(), NID_ext_req, -1); place >= 0) {
    const pki::Owned<X509_EXTENSIONS> extensions{X509_REQ_get_extensions(request.get())};
    const int names_place = X509v3_get_ext_by_NID(extensions.get(), NID_subject_alt_name, -1);
    if (X509_EXTENSION* extension = X509v3_get_ext(extensions.get(), names_place)) {
      const pki::Owned<GENERAL_NAMES> names{static_cast<GENERAL_NAMES*>(X509V3_EXT_d2i(extension))};
      const std::string bytes = pki::der_of(names.get(), i2d_GENERAL_NAMES);
      ASN1_STRING_set(X509_EXTENSION_get_data(extension), bytes.data(),
                      static_cast<int>(bytes.size()));
    }
    X509_ATTRIBUTE_free(X509_REQ_delete_attr(request.get(), place));
    X509_REQ_add_extensions(request.get(), extensions.get());
  }
  i2d_re_X509_REQ_tbs(request.get(), nullptr);
  std::string bytes = pki::der_of(request.get(), i2d_X509_REQ);
  ERR_clear_error();
  return bytes;
}

}  // namespace keelson::test
