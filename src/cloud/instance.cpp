#include "cloud/instance.hpp"

#include <fmt/format.h>
#include <boost/algorithm/string/split.hpp>

#include <algorithm>
#include <charconv>

namespace keelson {

Json Codec<cloud::InstanceId>::encode(const cloud::InstanceId& id) { return to_json(id.text()); }

Result<void> Codec<cloud::InstanceId>::decode(const Json& json, cloud::InstanceId& out) {
  if (json.is_int64() || json.is_uint64()) return Codec<std::uint64_t>::decode(json, out.value);
  if (const auto* text = json.if_string()) {
    const auto [stop, problem] = std::from_chars(text->begin(), text->end(), out.value);
    if (problem == std::errc{} && stop == text->end()) return {};
  }
  return Error{Errc::malformed, "expected an unsigned 64-bit integer"};
}

namespace cloud {
namespace {

std::vector<std::string> path_parts(std::string_view path) {
  std::vector<std::string> parts;
  boost::algorithm::split(parts, path, [](char letter) { return letter == '/'; });
  return parts;
}

}  // namespace

std::optional<InstanceRef> InstanceRef::from_provider_id(std::string_view provider_id) {
  constexpr std::string_view scheme = "gce://";
  if (!provider_id.starts_with(scheme)) return std::nullopt;
  const auto parts = path_parts(provider_id.substr(scheme.size()));
  if (parts.size() != 3 || std::ranges::count(parts, "") > 0) return std::nullopt;
  return InstanceRef{.project = parts[0], .zone = parts[1], .name = parts[2]};
}

std::optional<std::string> Instance::item(std::string_view key) const {
  const auto& items = metadata.items;
  const auto found = std::ranges::find(items.rbegin(), items.rend(), key, &MetadataItem::key);
  return found == items.rend() ? std::nullopt : found->value;
}

Result<Group> Group::from_url(std::string_view url) {
  const auto parts = path_parts(url);
  const std::size_t count = parts.size();
  if (count < 4) return Error{Errc::malformed, fmt::format("{} names no instance group", url)};
  return Group{.regional = parts[count - 4] == "regions",
               .location = parts[count - 3],
               .name = parts[count - 1]};
}

bool lies_in(std::string_view zone, std::string_view location) {
  return zone == location || (zone.starts_with(location) && zone[location.size()] == '-');
}

Result<std::string> region_of(std::string_view location) {
  const auto dashes = std::ranges::count(location, '-');
  if (dashes == 1) return std::string{location};
  if (dashes == 2) return std::string{location.substr(0, location.rfind('-'))};
  return Error{Errc::bad_input, fmt::format(R"("{}" is neither a region nor a zone)", location)};
}

}  // namespace cloud
}  // namespace keelson
