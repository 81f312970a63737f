#include "pki/certificate_fields.hpp"
#include "pki/openssl.hpp"

#include <algorithm>
#include <span>

namespace keelson::pki {
namespace {

bool add_extension(X509* certificate, int type, void* value, bool critical) {
  return value != nullptr &&
         X509_add1_ext_i2d(certificate, type, value, critical ? 1 : 0, X509V3_ADD_APPEND) == 1;
}

/// Adds the values as one relative name. Naming the string type also lifts OpenSSL's limit of 64
/// characters, which the name of a node may pass.
bool add_attribute(X509_NAME* name, int attribute, std::span<const std::string> values) {
  constexpr int own_set = 0;
  constexpr int previous_set = -1;
  int set = own_set;
  for (const std::string& value : values) {
    const int size = static_cast<int>(value.size());
    const bool printable = ASN1_PRINTABLE_type(octets(value), size) == V_ASN1_PRINTABLESTRING;
    const int type = printable ? V_ASN1_PRINTABLESTRING : V_ASN1_UTF8STRING;
    if (X509_NAME_add_entry_by_NID(name, attribute, type, octets(value), size, -1, set) != 1) {
      return false;
    }
    set = previous_set;
  }
  return true;
}

std::span<const std::string> unless_empty(const std::string& value) {
  return {&value, value.empty() ? 0U : 1U};
}

bool append_name(GENERAL_NAMES* names, int type, std::string_view bytes) {
  Owned<GENERAL_NAME> name{GENERAL_NAME_new()};
  Owned<ASN1_STRING> value{
      ASN1_STRING_type_new(type == GEN_IPADD ? V_ASN1_OCTET_STRING : V_ASN1_IA5STRING)};
  if (!name || !value ||
      ASN1_STRING_set(value.get(), bytes.data(), static_cast<int>(bytes.size())) != 1) {
    return false;
  }
  GENERAL_NAME_set0_value(name.get(), type, value.release());
  GENERAL_NAME* const added = name.release();
  if (sk_GENERAL_NAME_push(names, added) > 0) return true;
  GENERAL_NAME_free(added);
  return false;
}

bool set_time(ASN1_TIME* field, WallTime time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch();
  return ASN1_TIME_set(field, seconds.count()) != nullptr;
}

bool set_key_usage(X509* certificate, const Terms& terms) {
  if (!terms.digital_signature && !terms.key_encipherment) return true;
  const Owned<ASN1_BIT_STRING> bits{ASN1_BIT_STRING_new()};
  return bits && ASN1_BIT_STRING_set_bit(bits.get(), 0, terms.digital_signature ? 1 : 0) == 1 &&
         ASN1_BIT_STRING_set_bit(bits.get(), 2, terms.key_encipherment ? 1 : 0) == 1 &&
         add_extension(certificate, NID_key_usage, bits.get(), true);
}

bool set_extended_key_usage(X509* certificate, const Terms& terms) {
  if (!terms.server_auth && !terms.client_auth) return true;
  const Owned<EXTENDED_KEY_USAGE> purposes{EXTENDED_KEY_USAGE_new()};
  const auto add = [&](bool wanted, int purpose) {
    return !wanted || sk_ASN1_OBJECT_push(purposes.get(), OBJ_nid2obj(purpose)) > 0;
  };
  return purposes && add(terms.server_auth, NID_server_auth) &&
         add(terms.client_auth, NID_client_auth) &&
         add_extension(certificate, NID_ext_key_usage, purposes.get(), false);
}

}  // namespace

bool set_random_serial(X509* certificate) {
  constexpr int serial_bits = 128;
  const Owned<BIGNUM> serial{BN_new()};
  return serial && BN_rand(serial.get(), serial_bits, BN_RAND_TOP_ANY, BN_RAND_BOTTOM_ANY) == 1 &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr;
}

bool set_validity(X509* certificate, WallTime not_before, WallTime not_after) {
  return set_time(X509_getm_notBefore(certificate), not_before) &&
         set_time(X509_getm_notAfter(certificate), not_after);
}

bool set_subject(X509* certificate, const Subject& subject) {
  const Owned<X509_NAME> owner{X509_NAME_new()};
  X509_NAME* const name = owner.get();
  return name != nullptr && add_attribute(name, NID_countryName, subject.countries) &&
         add_attribute(name, NID_stateOrProvinceName, subject.provinces) &&
         add_attribute(name, NID_localityName, subject.localities) &&
         add_attribute(name, NID_streetAddress, subject.streets) &&
         add_attribute(name, NID_postalCode, subject.postal_codes) &&
         add_attribute(name, NID_organizationName, subject.organizations) &&
         add_attribute(name, NID_organizationalUnitName, subject.units) &&
         add_attribute(name, NID_commonName, unless_empty(subject.common_name)) &&
         add_attribute(name, NID_serialNumber, unless_empty(subject.serial_number)) &&
         X509_set_subject_name(certificate, name) == 1;
}

bool set_issuer(X509* certificate, X509* issuer) {
  if (X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) != 1) return false;
  const ASN1_OCTET_STRING* key_id = X509_get0_subject_key_id(issuer);
  if (key_id == nullptr) return true;
  const Owned<AUTHORITY_KEYID> identifier{AUTHORITY_KEYID_new()};
  if (!identifier) return false;
  identifier->keyid = ASN1_OCTET_STRING_dup(key_id);
  return identifier->keyid != nullptr &&
         add_extension(certificate, NID_authority_key_identifier, identifier.get(), false);
}

bool copy_public_key(X509* certificate, X509_REQ* request) {
  const unsigned char* bytes = nullptr;
  int size = 0;
  X509_ALGOR* algorithm = nullptr;
  X509_PUBKEY_get0_param(nullptr, &bytes, &size, &algorithm, X509_REQ_get_X509_PUBKEY(request));

  X509_PUBKEY* const key = X509_get_X509_PUBKEY(certificate);
  auto* const copy =
      static_cast<unsigned char*>(OPENSSL_memdup(bytes, static_cast<std::size_t>(size)));
  if (copy == nullptr) return false;
  if (X509_PUBKEY_set0_param(key, OBJ_nid2obj(NID_undef), V_ASN1_UNDEF, nullptr, copy, size) != 1) {
    OPENSSL_free(copy);
    return false;
  }
  X509_ALGOR* target = nullptr;
  X509_PUBKEY_get0_param(nullptr, nullptr, nullptr, &target, key);
  return X509_ALGOR_copy(target, algorithm) == 1;
}

bool set_usages(X509* certificate, const Terms& terms) {
  return set_key_usage(certificate, terms) && set_extended_key_usage(certificate, terms);
}

bool forbid_signing(X509* certificate) {
  const Owned<BASIC_CONSTRAINTS> constraints{BASIC_CONSTRAINTS_new()};
  return add_extension(certificate, NID_basic_constraints, constraints.get(), true);
}

bool set_alt_names(X509* certificate, const AltNames& names) {
  if (names.empty()) return true;
  const Owned<GENERAL_NAMES> list{GENERAL_NAMES_new()};
  const auto add_texts = [&](int type, const std::vector<std::string>& texts) {
    return std::ranges::all_of(
        texts, [&](const std::string& text) { return append_name(list.get(), type, text); });
  };
  const auto add_address = [&](const IpAddress& address) {
    return append_name(list.get(), GEN_IPADD, address.bytes());
  };
  const bool anonymous = X509_NAME_entry_count(X509_get_subject_name(certificate)) == 0;
  return list && add_texts(GEN_DNS, names.dns) && add_texts(GEN_EMAIL, names.emails) &&
         std::ranges::all_of(names.addresses, add_address) && add_texts(GEN_URI, names.uris) &&
         add_extension(certificate, NID_subject_alt_name, list.get(), anonymous);
}

}  // namespace keelson::pki
