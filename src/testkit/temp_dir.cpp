#include <keelson/testkit/temp_dir.hpp>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

namespace keelson::testkit {

namespace fs = std::filesystem;

TempDir::TempDir() {
  std::string pattern = fs::temp_directory_path() / "keelson-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error{errno, std::generic_category(), "making " + pattern};
  }
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempDir::write(const fs::path& name, std::string_view bytes) const {
  fs::path target = path_ / name;
  const fs::path draft = target.string() + ".draft";
  fs::create_directories(target.parent_path());
  std::ofstream file{draft, std::ios::binary};
  file << bytes;
  file.close();
  if (!file) throw std::system_error{errno, std::generic_category(), "writing " + target.string()};
  fs::rename(draft, target);
  return target;
}

fs::path TempDir::write_program(const fs::path& name, std::string_view script) const {
  fs::path target = write(name, script);
  fs::permissions(target, fs::perms::owner_all);
  return target;
}

}  // namespace keelson::testkit
