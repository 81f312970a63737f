#include "net/credentials/saved_login.hpp"
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <thread>

namespace keelson::wire {
namespace {

/// A whole kubeconfig, and where in its first document a login's settings are.
struct LoginFile {
  std::vector<YamlDocument> documents;
  std::string pointer;

  [[nodiscard]] JsonObject& settings() {
    return documents.front().value.at_pointer(pointer).get_object();
  }
};

Result<LoginFile> read_login_file(const OidcLogin& login) {
  const auto text = read_text_file(login.kubeconfig);
  if (!text) return text.error();
  auto documents = parse_yaml_documents(*text, login.kubeconfig.string());
  if (!documents) return documents.error();
  for (std::size_t index = 0; !documents->empty(); ++index) {
    const Json& root = documents->front().value;
    const Json* user = find_at(root, fmt::format("/users/{}", index));
    if (user == nullptr) break;
    std::string pointer = fmt::format("/users/{}/user/auth-provider/config", index);
    const Json* settings = find_at(root, pointer);
    if (string_at(*user, "/name") == login.user && settings != nullptr && settings->is_object() &&
        string_at(*settings, "/idp-issuer-url") == login.issuer_url &&
        string_at(*settings, "/client-id") == login.client_id) {
      return LoginFile{std::move(*documents), std::move(pointer)};
    }
  }
  return Error{Errc::not_found, "it no longer holds this login"}.during(login.kubeconfig.string());
}

Error file_failure(const std::filesystem::path& file) {
  return Error{Errc::failed, std::generic_category().message(errno)}.during(file.string());
}

Result<void> take_lock_file(const std::filesystem::path& lock) {
  constexpr int attempts = 20;
  for (int attempt = 1;; ++attempt) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> made{std::fopen(lock.c_str(), "wxe"),
                                                               &std::fclose};
    if (made) return {};
    if (errno != EEXIST || attempt == attempts) return file_failure(lock);
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
}

Result<void> rewrite_login_file(const OidcLogin& login) {
  auto file = read_login_file(login);
  if (!file) return file.error();
  file->settings()["id-token"] = login.id_token;
  file->settings()["refresh-token"] = login.refresh_token;
  std::string text;
  for (const YamlDocument& document : file->documents) {
    text += (text.empty() ? "" : "---\n") + to_yaml(document.value);
  }
  // In place, so that its owner, mode, links and any bind mount stay, and it is never empty.
  std::ofstream out{login.kubeconfig, std::ios::in | std::ios::binary};
  if (!(out << text << std::flush)) return file_failure(login.kubeconfig);
  std::error_code failed;
  std::filesystem::resize_file(login.kubeconfig, text.size(), failed);
  if (failed) return Error{Errc::failed, failed.message()}.during(login.kubeconfig.string());
  return {};
}

}  // namespace

Result<OidcLogin> read_saved_login(OidcLogin login) {
  auto file = read_login_file(login);
  if (!file) return file.error();
  const Json settings = file->settings();
  login.id_token = string_at(settings, "/id-token");
  login.refresh_token = string_at(settings, "/refresh-token");
  return login;
}

Result<void> save_login(const OidcLogin& login) {
  if (login.kubeconfig.empty()) return {};
  const std::filesystem::path lock = login.kubeconfig.string() + ".lock";
  if (auto taken = take_lock_file(lock); !taken) return taken;
  auto rewritten = rewrite_login_file(login);
  std::error_code ignored;
  std::filesystem::remove(lock, ignored);
  return rewritten;
}

}  // namespace keelson::wire
