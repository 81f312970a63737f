#include "cloud/metadata.hpp"
#include <keelson/text.hpp>

#include <cstdlib>

namespace keelson::cloud {

std::string metadata_host(std::string configured) {
  if (!configured.empty()) return configured;
  const char* named = std::getenv("GCE_METADATA_HOST");
  return named != nullptr && *named != '\0' ? named : "169.254.169.254";
}

Metadata::Metadata(const std::string& host, const Environment& environment)
    : service_({.server = "http://" + host}, nullptr, environment) {}

Task<Result<std::string>> Metadata::get(std::string path) const {
  HttpRequest request{.target = "/computeMetadata/v1/" + path,
                      .headers = {{"Metadata-Flavor", "Google"}}};
  auto text = co_await service_.fetch_text(std::move(request));
  if (!text) co_return text.error().during("asking the metadata server for " + path);
  co_return text;
}

Task<Result<std::string>> Metadata::attribute(std::string name) const {
  const auto text = co_await get("instance/attributes/" + name);
  if (text.is(Errc::not_found)) co_return std::string{};
  if (!text) co_return text.error();
  co_return std::string{trim(*text)};
}

}  // namespace keelson::cloud
