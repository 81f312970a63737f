#pragma once
#include <keelson/entry.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace keelson::detail {

/// What a cache must show before a key may read an object that it has written.
struct OwnWrite {
  enum class Fate : std::uint8_t {
    stored,   ///< It exists at `version`.
    gone,     ///< The object with `uid` no longer exists.
    doomed,   ///< That one is gone or being deleted.
    unknown,  ///< Only the server can say.
  };
  Fate fate = Fate::unknown;
  std::string uid;
  std::string version;

  /// Whether a cache that holds `entry` (or nothing), and has seen all up to `cache_version`, has
  /// caught up with this write.
  [[nodiscard]] bool shown_by(const Entry* entry, std::uint64_t cache_version) const;
};

/// From the server's reply to a create, update or patch.
[[nodiscard]] OwnWrite after_change(std::string_view reply);
/// From its reply to a delete.
[[nodiscard]] OwnWrite after_removal(std::string_view reply);

}  // namespace keelson::detail
