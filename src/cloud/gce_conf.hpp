#pragma once
#include <keelson/result.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace keelson::cloud {

/// What keelson uses of a gce.conf's [global] section. What the file does not set is empty.
struct GceConf {
  std::string project_id;
  std::string token_url;
  std::string token_body;
  bool operator==(const GceConf&) const = default;
};

/// Reads git-config's dialect of INI, passing over other keys and sections.
/// Errors: `bad_input`, as "name:line: cause".
[[nodiscard]] Result<GceConf> parse_gce_conf(std::string_view text, std::string_view name);
[[nodiscard]] Result<GceConf> read_gce_conf(const std::filesystem::path& file);

}  // namespace keelson::cloud
