#include "net/http/message.hpp"
#include <keelson/text.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace keelson {
namespace {

constexpr std::array<std::string_view, 7> method_names{"GET",   "HEAD",   "POST",   "PUT",
                                                       "PATCH", "DELETE", "OPTIONS"};

constexpr std::size_t largest_copied_body = std::size_t{64} << 10U;

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view{"-!#$%&'*+.^_`|~"}.find(c) != std::string_view::npos;
  });
}

bool is_request_target(std::string_view target) {
  return (target.empty() || target.front() == '/' || target.front() == '?') &&
         std::ranges::all_of(target, [](char c) { return c > ' ' && c < 0x7f && c != '#'; });
}

void append_header_line(std::string& out, std::string_view name, std::string_view value) {
  out.append(name).append(": ").append(value).append("\r\n");
}

}  // namespace

std::string_view to_string(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

std::optional<std::string_view> find_header(const Headers& headers, std::string_view name) {
  for (const Header& header : headers) {
    if (wire::same_ignoring_case(header.name, name)) return header.value;
  }
  return std::nullopt;
}

bool wire::same_ignoring_case(std::string_view left, std::string_view right) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::optional<Method> wire::parse_method(std::string_view text) {
  const auto* found = std::ranges::find(method_names, text);
  if (found == method_names.end()) return std::nullopt;
  return static_cast<Method>(found - method_names.begin());
}

bool wire::is_header_value(std::string_view text) {
  return std::ranges::all_of(text,
                             [](unsigned char c) { return (c >= ' ' && c != 0x7f) || c == '\t'; });
}

Result<void> wire::append_headers(std::string& out, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (!is_header_name(name)) {
      return Error{Errc::bad_input, "a header's name is empty or holds a forbidden character"};
    }
    if (!is_header_value(value)) {
      return Error{Errc::bad_input, fmt::format("header {} holds a control character", name)};
    }
    if (same_ignoring_case(name, "Content-Length") ||
        same_ignoring_case(name, "Transfer-Encoding")) {
      return Error{Errc::bad_input, fmt::format("header {} is worked out from the body", name)};
    }
    append_header_line(out, name, value);
  }
  return {};
}

Result<wire::RequestBytes> wire::format_request(const HttpRequest& request,
                                                const RequestDefaults& defaults,
                                                std::string_view authorization) {
  if (!is_request_target(request.target)) {
    return Error{Errc::bad_input, "the request's target must start with / and be percent-encoded"};
  }
  const bool one_write = request.body.size() <= largest_copied_body;
  std::string out;
  out.reserve(512 + request.target.size() + authorization.size() +
              (one_write ? request.body.size() : 0));
  out.append(to_string(request.method)).append(" ").append(defaults.path_prefix);
  if (defaults.path_prefix.empty() && !request.target.starts_with('/')) out += '/';
  out.append(request.target).append(" HTTP/1.1\r\n");

  const auto offer = [&](std::string_view name, std::string_view value) {
    if (!value.empty() && !find_header(request.headers, name)) append_header_line(out, name, value);
  };
  offer("Host", defaults.host);
  offer("User-Agent", defaults.user_agent);
  offer("Authorization", authorization);
  offer("Proxy-Authorization", defaults.proxy_authorization);
  if (defaults.gzip && request.method == Method::get) offer("Accept-Encoding", "gzip");
  out += defaults.impersonation;
  if (auto added = append_headers(out, request.headers); !added) return added.error();

  if (!request.body.empty() || request.method == Method::post || request.method == Method::put ||
      request.method == Method::patch) {
    append_header_line(out, "Content-Length", fmt::format_int{request.body.size()}.c_str());
  }
  out += "\r\n";
  if (!one_write) return RequestBytes{std::move(out), request.body};
  out += request.body;
  return RequestBytes{std::move(out), {}};
}

Result<std::string> wire::impersonation_lines(const Impersonation& as) {
  if (as.user.empty()) {
    if (as.uid.empty() && as.groups.empty() && as.extra.empty()) return std::string{};
    return Error{Errc::bad_input, "as-uid, as-groups and as-user-extra need a user, given by as"};
  }
  Headers headers{{"Impersonate-User", as.user}};
  if (!as.uid.empty()) headers.push_back({"Impersonate-Uid", as.uid});
  for (const auto& group : as.groups) headers.push_back({"Impersonate-Group", group});
  for (const auto& [key, values] : as.extra) {
    for (const auto& value : values) {
      headers.push_back({"Impersonate-Extra-" + escape_url(key), value});
    }
  }
  std::string lines;
  if (auto added = append_headers(lines, headers); !added) return added.error();
  return lines;
}

}  // namespace keelson
