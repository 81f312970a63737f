#include "pki/request.hpp"
#include <keelson/text.hpp>
#include "pki/openssl.hpp"

#include <openssl/provider.h>

namespace keelson::pki {
namespace {

/// A library context with no algorithms. OpenSSL decodes a request's key as it parses it, at ten
/// times the cost of all the rest; in this context it finds no decoder and keeps just the bytes.
OSSL_LIB_CTX* keyless_context() {
  static OSSL_LIB_CTX* const context = [] {
    OSSL_LIB_CTX* made = OSSL_LIB_CTX_new();
    if (made != nullptr) OSSL_PROVIDER_load(made, "null");
    return made;
  }();
  return context;
}

Owned<X509_REQ> decode_request(std::string_view der) {
  const unsigned char* next = octets(der);
  void* const decoded = ASN1_item_d2i_ex(nullptr, &next, static_cast<long>(der.size()),
                                         ASN1_ITEM_rptr(X509_REQ), keyless_context(), nullptr);
  Owned<X509_REQ> request{static_cast<X509_REQ*>(decoded)};
  if (next != octets(der) + der.size()) return nullptr;
  return request;
}

Result<std::string> attribute_text(const ASN1_STRING* value) {
  constexpr unsigned long usual_types = B_ASN1_PRINTABLESTRING | B_ASN1_UTF8STRING |
                                        B_ASN1_IA5STRING | B_ASN1_T61STRING | B_ASN1_BMPSTRING |
                                        B_ASN1_NUMERICSTRING;
  unsigned char* converted = nullptr;
  const int size = ASN1_STRING_to_UTF8(&converted, value);
  const Owned<unsigned char> owner{converted};
  const std::string_view text = view_of(converted, size);
  if (size < 0 || (ASN1_tag2bit(ASN1_STRING_type(value)) & usual_types) == 0 ||
      text.find('\0') != std::string_view::npos) {
    return failure(Errc::malformed, "the request's subject is not plain text");
  }
  return std::string{text};
}

/// Where an attribute's value goes, or null for one that is dropped.
std::string* place_in(Subject& subject, int attribute) {
  switch (attribute) {
    case NID_countryName: return &subject.countries.emplace_back();
    case NID_stateOrProvinceName: return &subject.provinces.emplace_back();
    case NID_localityName: return &subject.localities.emplace_back();
    case NID_streetAddress: return &subject.streets.emplace_back();
    case NID_postalCode: return &subject.postal_codes.emplace_back();
    case NID_organizationName: return &subject.organizations.emplace_back();
    case NID_organizationalUnitName: return &subject.units.emplace_back();
    case NID_commonName: return &subject.common_name;
    case NID_serialNumber: return &subject.serial_number;
    default: return nullptr;
  }
}

Result<Subject> read_subject(const X509_NAME* name) {
  Subject subject;
  for (int index = 0; index < X509_NAME_entry_count(name); ++index) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(name, index);
    std::string* place = place_in(subject, OBJ_obj2nid(X509_NAME_ENTRY_get_object(entry)));
    if (place == nullptr) continue;
    auto text = attribute_text(X509_NAME_ENTRY_get_data(entry));
    if (!text) return text.error();
    *place = std::move(*text);
  }
  return subject;
}

bool add_alt_name(AltNames& names, const GENERAL_NAME* name) {
  int type = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &type));
  if (type == GEN_DNS) names.dns.emplace_back(view_of(value));
  if (type == GEN_EMAIL) names.emails.emplace_back(view_of(value));
  if (type == GEN_URI) names.uris.emplace_back(view_of(value));
  if (type != GEN_IPADD) return true;
  const auto address = IpAddress::from_bytes(view_of(value));
  if (address) names.addresses.push_back(*address);
  return address.has_value();
}

Result<AltNames> read_alt_names(X509_REQ* request) {
  const auto unreadable = [] {
    return failure(Errc::malformed, "the request's alternative names are damaged or repeated");
  };
  const int place = X509_REQ_get_attr_by_NID(request, NID_ext_req, -1);
  if (place < 0) return AltNames{};
  if (X509_REQ_get_attr_by_NID(request, NID_ext_req, place) >= 0 ||
      X509_ATTRIBUTE_count(X509_REQ_get_attr(request, place)) != 1) {
    return unreadable();
  }
  const Owned<X509_EXTENSIONS> extensions{X509_REQ_get_extensions(request)};
  if (!extensions) return unreadable();

  constexpr int absent = -1;
  int state = absent;
  const Owned<GENERAL_NAMES> listed{static_cast<GENERAL_NAMES*>(
      X509V3_get_d2i(extensions.get(), NID_subject_alt_name, &state, nullptr))};
  if (!listed && state != absent) return unreadable();
  AltNames names;
  for (int index = 0; index < sk_GENERAL_NAME_num(listed.get()); ++index) {
    if (!add_alt_name(names, sk_GENERAL_NAME_value(listed.get(), index))) return unreadable();
  }
  return names;
}

}  // namespace

Result<Request> parse_request(std::string_view text) {
  if (text.size() > limits::certificate_request_bytes) {
    return Error{Errc::malformed,
                 "the request is " + larger_than(limits::certificate_request_bytes)};
  }
  PemText pem = read_pem(text);
  if (pem.blocks.empty() || pem.blocks.front().type != "CERTIFICATE REQUEST") {
    return Error{Errc::malformed, "the first PEM block is not a CERTIFICATE REQUEST"};
  }
  Owned<X509_REQ> encoded = decode_request(pem.blocks.front().bytes);
  if (!encoded) return failure(Errc::malformed, "the request is not valid PKCS#10");
  auto subject = read_subject(X509_REQ_get_subject_name(encoded.get()));
  if (!subject) return subject.error();
  auto names = read_alt_names(encoded.get());
  if (!names) return names.error();
  return Request{.subject = std::move(*subject),
                 .names = std::move(*names),
                 .pem = std::move(pem),
                 .encoded = std::move(encoded)};
}

Result<KeyHandle> public_key_of(const Request& request) {
  return decode_public_key(X509_REQ_get_X509_PUBKEY(request.encoded.get()));
}

Result<void> verify_signature(const Request& request) {
  const auto key = public_key_of(request);
  if (!key) return key.error();
  if (X509_REQ_verify_ex(request.encoded.get(), key->get(), nullptr, nullptr) != 1) {
    return failure(Errc::malformed, "the request is not signed by its own key");
  }
  return {};
}

}  // namespace keelson::pki
