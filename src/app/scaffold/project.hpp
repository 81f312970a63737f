#pragma once
#include <keelson/result.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

/// \file
/// `keelson new`: examples/starter under other names.

namespace keelson::app::scaffold {

struct StarterFile {
  std::string_view name;
  std::string_view text;
};
/// As they are in the source tree. The build defines this.
[[nodiscard]] std::span<const StarterFile> starter_files();

struct Project {
  std::string program;  ///< Its folder's name.
  std::string group;
  std::string kind;
  std::string plural;  ///< Empty: by convention.
};

struct ProjectFile {
  std::string name;
  std::string text;
};

/// Errors: `bad_input` for a name with which it would not build, or that a cluster would refuse.
[[nodiscard]] Result<std::vector<ProjectFile>> files_of(const Project& project);

/// Makes the folder if need be. If any of the files exists it writes none, and if one cannot be
/// written it removes those that it wrote. Errors: `bad_input`, naming the file.
[[nodiscard]] Result<void> write_new_files(const std::filesystem::path& folder,
                                           const std::vector<ProjectFile>& files);

}  // namespace keelson::app::scaffold
