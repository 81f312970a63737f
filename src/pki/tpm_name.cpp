#include "pki/openssl.hpp"
#include "pki/tpm.hpp"

#include <openssl/core_names.h>
#include <openssl/sha.h>

#include <array>
#include <cstdint>
#include <optional>

namespace keelson::pki {
namespace {

constexpr std::uint16_t tpm_ecc = 0x0023;
constexpr std::uint16_t tpm_sha256 = 0x000B;
constexpr std::uint16_t tpm_ecdsa = 0x0018;
constexpr std::uint16_t tpm_null = 0x0010;

std::string words(std::initializer_list<std::uint16_t> values) {
  std::string bytes;
  for (const unsigned value : values) {
    bytes += static_cast<char>(value >> 8U);
    bytes += static_cast<char>(value & 0xFFU);
  }
  return bytes;
}

std::optional<std::uint16_t> tpm_curve(const EVP_PKEY* key) {
  std::array<char, 64> group{};
  if (EVP_PKEY_get_group_name(key, group.data(), group.size(), nullptr) != 1) return std::nullopt;
  switch (OBJ_sn2nid(group.data())) {
    case NID_secp224r1: return std::uint16_t{2};
    case NID_X9_62_prime256v1: return std::uint16_t{3};
    case NID_secp384r1: return std::uint16_t{4};
    case NID_secp521r1: return std::uint16_t{5};
    default: return std::nullopt;
  }
}

/// A coordinate after its length. Nodes drop leading zero bytes; padding them back would give
/// about one P-256 key in 128 the wrong name.
std::optional<std::string> sized_coordinate(const EVP_PKEY* key, const char* which) {
  BIGNUM* number = nullptr;
  if (EVP_PKEY_get_bn_param(key, which, &number) != 1) return std::nullopt;
  const Owned<BIGNUM> owner{number};
  std::string bytes(static_cast<std::size_t>(BN_num_bytes(number)), '\0');
  BN_bn2bin(number, writable_octets(bytes));
  return words({static_cast<std::uint16_t>(bytes.size())}) + bytes;
}

}  // namespace

Result<std::string> tpm_public_area(const KeyHandle& key) {
  const auto curve = tpm_curve(key.get());
  const auto x = sized_coordinate(key.get(), OSSL_PKEY_PARAM_EC_PUB_X);
  const auto y = sized_coordinate(key.get(), OSSL_PKEY_PARAM_EC_PUB_Y);
  if (!curve || !x || !y) return failure(Errc::malformed, "the key is not ECDSA on a NIST curve");
  const std::string signs_with_user_auth = words({0x0004, 0x0040});
  const std::string no_policy = words({0});
  // The parameters are: no symmetric algorithm, the scheme and its digest, the curve, and no KDF.
  return words({tpm_ecc, tpm_sha256}) + signs_with_user_auth + no_policy +
         words({tpm_null, tpm_ecdsa, tpm_sha256, *curve, tpm_null}) + *x + *y;
}

Result<std::string> tpm_name(const KeyHandle& key) {
  const auto area = tpm_public_area(key);
  if (!area) return area.error();
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  if (SHA256(octets(*area), area->size(), writable_octets(digest)) == nullptr) {
    return failure(Errc::failed, "OpenSSL could not compute a digest");
  }
  return words({tpm_sha256}) + digest;
}

}  // namespace keelson::pki
