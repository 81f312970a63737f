#include "loops/certificate_signer/authority_files.hpp"

#include <keelson/text.hpp>

#include <sys/stat.h>

namespace keelson::loops::signer {
namespace {

Result<pki::Authority> read_authority(const AuthorityPaths& paths, WallTime now) {
  auto certificate = read_text_file(paths.certificate);
  if (!certificate) return certificate.error();
  auto key = read_text_file(paths.key);
  if (!key) return key.error();
  return pki::Authority::load({.name = paths.certificate.string(), .text = std::move(*certificate)},
                              {.name = paths.key.string(), .text = std::move(*key)}, now);
}

}  // namespace

Result<std::shared_ptr<AuthorityFiles>> AuthorityFiles::open(AuthorityPaths paths, WallTime now,
                                                             Logger log) {
  const std::pair stamps{stamp_of(paths.certificate), stamp_of(paths.key)};
  auto authority = read_authority(paths, now);
  if (!authority) return authority.error();
  auto files =
      std::make_shared<AuthorityFiles>(std::move(paths), std::move(*authority), std::move(log));
  files->loaded_ = stamps;
  return files;
}

AuthorityFiles::AuthorityFiles(AuthorityPaths paths, pki::Authority first, Logger log)
    : paths_(std::move(paths)), log_(std::move(log)), authority_(std::move(first)) {}

pki::Authority AuthorityFiles::current(WallTime now) {
  // Stamped before they are read, so a write in between is seen by the next call.
  const std::pair stamps{stamp_of(paths_.certificate), stamp_of(paths_.key)};
  const std::scoped_lock lock{mutex_};
  if (loaded_ == stamps) return authority_;
  if (auto fresh = read_authority(paths_, now)) {
    authority_ = std::move(*fresh);
    loaded_ = stamps;
    reported_problem_.clear();
    log_.info("reloaded the CA", {{"file", paths_.certificate.string()},
                                  {"expires", format_time(authority_.not_after())}});
  } else if (reported_problem_ != fresh.error().text()) {
    reported_problem_ = fresh.error().text();
    log_.warning("keeping the previous CA", {{"error", reported_problem_}});
  }
  return authority_;
}

AuthorityFiles::Stamp AuthorityFiles::stamp_of(const std::filesystem::path& file) {
  struct stat facts{};
  if (::stat(file.c_str(), &facts) != 0) return {};
  return {static_cast<std::int64_t>(facts.st_ino), facts.st_size, facts.st_ctim.tv_sec,
          facts.st_ctim.tv_nsec};
}

}  // namespace keelson::loops::signer
