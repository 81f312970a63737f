#include "net/http/url_spelling.hpp"
#include <keelson/text.hpp>

#include <algorithm>
#include <filesystem>

namespace keelson::wire {
namespace {

std::string escaped_but_for(std::string_view text, std::string_view kept) {
  std::string escaped;
  for (const char& c : text) {
    escaped += kept.find(c) == std::string_view::npos ? escape_url({&c, 1}) : std::string(1, c);
  }
  return escaped;
}

}  // namespace

UrlSpelling UrlSpelling::of(std::string_view text) {
  text = trim(text);
  const auto take = [&text](std::size_t count) {
    const std::string_view taken = text.substr(0, count);
    text.remove_prefix(taken.size());
    return taken;
  };
  UrlSpelling url;
  if (const auto slashes = text.find("://"); slashes != std::string_view::npos) {
    url.scheme = take(slashes + 3);
  }
  if (const auto at = text.rfind('@', text.find_first_of("/?#")); at != std::string_view::npos) {
    url.userinfo = escaped_but_for(take(at), "%:");
    url.userinfo += take(1);
  }
  url.host = take(text.find_first_of("/?#"));
  const std::filesystem::path path =
      escaped_but_for(take(text.find_first_of("?#")), "%/:@!$&'()*+,;=");
  url.path = path.lexically_normal().string();
  return url;
}

}  // namespace keelson::wire
