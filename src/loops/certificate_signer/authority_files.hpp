#pragma once
#include <keelson/log.hpp>
#include "pki/authority.hpp"

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

namespace keelson::loops::signer {

struct AuthorityPaths {
  std::filesystem::path certificate;
  std::filesystem::path key;
};

/// A certificate authority that follows its two files. Any thread may use it, and calls may block.
class AuthorityFiles {
 public:
  /// Errors: `bad_input`, naming the file.
  [[nodiscard]] static Result<std::shared_ptr<AuthorityFiles>> open(AuthorityPaths paths,
                                                                    WallTime now, Logger log);
  AuthorityFiles(AuthorityPaths paths, pki::Authority first, Logger log);

  /// What the files hold now. While they hold no usable pair, as in the middle of a rotation, it is
  /// the last pair that they did.
  [[nodiscard]] pki::Authority current(WallTime now);

 private:
  /// Differs once a file has been written or replaced.
  using Stamp = std::array<std::int64_t, 4>;
  [[nodiscard]] static Stamp stamp_of(const std::filesystem::path& file);

  AuthorityPaths paths_;
  Logger log_;
  std::mutex mutex_;
  pki::Authority authority_;
  std::optional<std::pair<Stamp, Stamp>> loaded_;
  std::string reported_problem_;
};

}  // namespace keelson::loops::signer
