#pragma once
#include <keelson/detail/compiler.hpp>

#include <filesystem>
#include <string_view>

namespace keelson::testkit {

/// A new, private directory that is removed, with all it holds, when this is destroyed.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const {
    return path_ / name;
  }

  /// Makes or replaces a file in one step, with any folders above it, and returns its full path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;
  /// The same, for a script that can be run.
  std::filesystem::path write_program(const std::filesystem::path& name,
                                      std::string_view script) const;

 private:
  std::filesystem::path path_;
};

}  // namespace keelson::testkit
