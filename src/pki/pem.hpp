#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace keelson::pki {

struct PemBlock {
  std::string type;
  std::string bytes;
  bool operator==(const PemBlock&) const = default;
};

struct PemText {
  std::vector<PemBlock> blocks;
  bool ends_cleanly = true;  ///< Only white space follows the last of `blocks`.

  /// The last block of this type, or null.
  [[nodiscard]] const std::string* last(std::string_view type) const;
};

/// Reads blocks up to the first that is damaged, and passes over the text between them.
///
/// OpenSSL's reader forgives damage that makes Go's skip to the next block, so an approver built
/// on it could judge one request while a signer written in Go signs another. This one is stricter
/// than both.
[[nodiscard]] PemText read_pem(std::string_view text);

[[nodiscard]] std::string write_pem(std::string_view type, std::string_view bytes);

}  // namespace keelson::pki
