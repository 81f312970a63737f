#include "pki/request.hpp"
#include <keelson/text.hpp>
#include "pki/der.hpp"
#include "pki/openssl.hpp"

#include <openssl/provider.h>

#include <set>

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
  return Owned<X509_REQ>{static_cast<X509_REQ*>(decoded)};
}

/// Go shifts a bit string that ends in mid-byte, where OpenSSL masks it.
bool is_whole_bytes(const ASN1_BIT_STRING* bits) { return (bits->flags & 0x07) == 0; }

Result<void> check_key_and_signature(X509_REQ* request) {
  const X509_PUBKEY* key = X509_REQ_get_X509_PUBKEY(request);
  ASN1_OBJECT* type = nullptr;
  const unsigned char* bytes = nullptr;
  int size = 0;
  X509_PUBKEY_get0_param(&type, &bytes, &size, nullptr, key);
  // The key's bits end its encoding, and follow the count of those unused.
  const bool key_is_whole =
      der_of(key, i2d_X509_PUBKEY).ends_with('\0' + std::string{view_of(bytes, size)});
  const ASN1_BIT_STRING* signature = nullptr;
  X509_REQ_get0_signature(request, &signature, nullptr);
  if (!key_is_whole || !is_whole_bytes(signature)) {
    return failure(Errc::malformed, "the request's key or signature ends in mid-byte");
  }
  if (OBJ_obj2nid(type) != NID_rsaEncryption) return {};
  const auto strict = check_der(view_of(bytes, size));
  return strict ? strict : strict.error().during("reading the request's key");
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
  if (type == GEN_DNS) return is_plain_ascii(names.dns.emplace_back(view_of(value)));
  if (type == GEN_EMAIL) return is_plain_ascii(names.emails.emplace_back(view_of(value)));
  if (type == GEN_URI) return is_plain_ascii(names.uris.emplace_back(view_of(value)));
  if (type != GEN_IPADD) return true;
  const auto address = IpAddress::from_bytes(view_of(value));
  if (address) names.addresses.push_back(*address);
  return address.has_value();
}

Result<AltNames> read_alt_names(std::string_view der) {
  const auto unreadable = [] {
    return failure(Errc::malformed, "the request's alternative names are damaged");
  };
  const unsigned char* next = octets(der);
  const Owned<GENERAL_NAMES> listed{d2i_GENERAL_NAMES(nullptr, &next, std::ssize(der))};
  // Their tags are implicit, so `check_der` cannot tell a name that is in pieces.
  if (!listed || der_of(listed.get(), i2d_GENERAL_NAMES) != der) return unreadable();
  AltNames names;
  for (int index = 0; index < sk_GENERAL_NAME_num(listed.get()); ++index) {
    if (!add_alt_name(names, sk_GENERAL_NAME_value(listed.get(), index))) return unreadable();
  }
  return names;
}

/// Checks every extension, and gives the only one that is used.
Result<AltNames> read_extensions(X509_REQ* request) {
  const auto unreadable = [] {
    return failure(Errc::malformed, "the request's extensions are damaged or repeated");
  };
  if (X509_REQ_get_attr_by_NID(request, NID_ms_ext_req, -1) >= 0) {
    return failure(Errc::malformed, "the request has extensions in Microsoft's old attribute");
  }
  const int place = X509_REQ_get_attr_by_NID(request, NID_ext_req, -1);
  if (place < 0) return AltNames{};
  if (X509_REQ_get_attr_by_NID(request, NID_ext_req, place) >= 0 ||
      X509_ATTRIBUTE_count(X509_REQ_get_attr(request, place)) != 1) {
    return unreadable();
  }
  const Owned<X509_EXTENSIONS> extensions{X509_REQ_get_extensions(request)};
  if (!extensions) return unreadable();

  Result<AltNames> names;
  std::set<std::string_view> seen;
  for (int index = 0; names && index < sk_X509_EXTENSION_num(extensions.get()); ++index) {
    X509_EXTENSION* extension = sk_X509_EXTENSION_value(extensions.get(), index);
    const ASN1_OBJECT* type = X509_EXTENSION_get_object(extension);
    if (!seen.insert(view_of(OBJ_get0_data(type), static_cast<int>(OBJ_length(type)))).second) {
      return unreadable();
    }
    const std::string_view value = view_of(X509_EXTENSION_get_data(extension));
    if (const auto strict = check_der(value); !strict) {
      return strict.error().during("reading an extension of the request");
    }
    if (OBJ_obj2nid(type) == NID_subject_alt_name) names = read_alt_names(value);
  }
  return names;
}

/// Whether the attributes, a set whose tag is implicit, are in DER's order.
bool has_ordered_attributes(const X509_REQ* request) {
  std::string previous;
  for (int index = 0, count = X509_REQ_get_attr_count(request); count > 1 && index < count;
       ++index) {
    std::string attribute = der_of(X509_REQ_get_attr(request, index), i2d_X509_ATTRIBUTE);
    if (attribute < previous) return false;
    previous = std::move(attribute);
  }
  return true;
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
  const std::string_view der = pem.blocks.front().bytes;
  if (auto strict = check_der(der); !strict) return strict.error().during("reading the request");
  Owned<X509_REQ> encoded = decode_request(der);
  if (!encoded || !has_ordered_attributes(encoded.get())) {
    return failure(Errc::malformed, "the request is not valid PKCS#10");
  }
  if (auto plain = check_key_and_signature(encoded.get()); !plain) return plain.error();
  auto subject = read_subject(X509_REQ_get_subject_name(encoded.get()));
  if (!subject) return subject.error();
  auto names = read_extensions(encoded.get());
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
