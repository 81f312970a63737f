#include "testkit/simulated/call.hpp"

#include <boost/url/parse.hpp>

#include <array>
#include <charconv>
#include <span>

#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {
namespace {

std::string_view verb_name(Verb verb) {
  static constexpr auto names =
      std::to_array<std::string_view>({"discovery", "get", "list", "watch", "create", "update",
                                       "patch", "apply", "delete", "deletecollection"});
  return names.at(static_cast<std::size_t>(verb));
}

/// Fills in what the path names, if it is a resource's.
void locate(Call& call) {
  std::span<const std::string> rest{call.path};
  if (rest.size() > 2 && rest[0] == "api") {
    rest = rest.subspan(1);
  } else if (rest.size() > 3 && rest[0] == "apis") {
    call.group = rest[1];
    rest = rest.subspan(2);
  } else {
    return;
  }
  call.version = rest[0];
  rest = rest.subspan(1);
  // "namespaces/a/status" is the one longer path that is still about the Namespace.
  if (rest.size() > 2 && rest[0] == "namespaces" && rest[2] != "status") {
    call.key.ns = rest[1];
    rest = rest.subspan(2);
  }
  call.plural = rest[0];
  if (rest.size() > 1) call.key.name = rest[1];
  if (rest.size() > 2) call.subresource = rest[2];
}

Verb verb_of(const Call& call) {
  if (call.plural.empty()) return Verb::discovery;
  const bool named = !call.key.name.empty();
  switch (call.request.method) {
    case Method::post: return Verb::create;
    case Method::put: return Verb::update;
    case Method::patch: return call.header_has("Content-Type", "apply") ? Verb::apply : Verb::patch;
    case Method::delete_: return named ? Verb::delete_ : Verb::deletecollection;
    default: break;
  }
  if (named) return Verb::get;
  return call.flag("watch") ? Verb::watch : Verb::list;
}

bool is_write_verb(std::string_view verb) {
  return verb != "discovery" && verb != "get" && verb != "list" && verb != "watch";
}

}  // namespace

std::string_view Call::parameter(std::string_view name) const {
  const auto found = query.find(name);
  return found == query.end() ? std::string_view{} : found->second;
}

bool Call::flag(std::string_view name) const {
  return parameter(name) == "true" || parameter(name) == "1";
}

std::uint64_t Call::number(std::string_view name) const {
  const std::string_view text = parameter(name);
  std::uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

bool Call::header_has(std::string_view name, std::string_view part) const {
  return find_header(request.headers, name).value_or("").find(part) != std::string_view::npos;
}

SeenRequest Call::seen() const {
  return {.verb = std::string{verb_name(verb)},
          .resource = subresource.empty() ? plural : plural + "/" + subresource,
          .key = key,
          .target = request.target,
          .query = query,
          .headers = request.headers,
          .body = request.body};
}

Result<Call> read_call(HttpRequest request) {
  Call call{.request = std::move(request)};
  const auto url = boost::urls::parse_origin_form(call.request.target);
  if (!url) return refusal(400, "the target is not a valid path and query");
  for (std::string segment : url->segments()) call.path.push_back(std::move(segment));
  for (const auto& parameter : url->params()) call.query.emplace(parameter.key, parameter.value);
  locate(call);
  call.verb = verb_of(call);
  return call;
}

bool matches(const RequestMatch& match, const SeenRequest& request) {
  const auto allows = [](const std::string& wanted, const std::string& actual) {
    return wanted.empty() || wanted == actual;
  };
  return (match.verb == "write" ? is_write_verb(request.verb) : allows(match.verb, request.verb)) &&
         allows(match.resource, request.resource) && allows(match.name, request.key.name) &&
         request.target.find(match.target_contains) != std::string::npos;
}

}  // namespace keelson::testkit::simulated
