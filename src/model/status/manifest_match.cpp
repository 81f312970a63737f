#include "model/status/manifest_match.hpp"

#include <keelson/quantity.hpp>
#include <keelson/text.hpp>
#include "model/status/json_path.hpp"
#include "model/status/subject.hpp"
#include "model/status/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::judging {
namespace {

/// The server keeps an empty value in these maps, and a zero in these fields. Elsewhere it drops
/// them, so that their absence shows nothing.
constexpr std::string_view exact_maps =
    "annotations binaryData data labels matchLabels nodeSelector";
constexpr std::string_view kept_zeros =
    "allowPrivilegeEscalation automountServiceAccountToken fsGroup hostUsers maxSurge "
    "maxUnavailable minAvailable privileged readOnlyRootFilesystem runAsGroup runAsNonRoot "
    "runAsUser ttlSecondsAfterFinished";
/// In these, "" and 0 ask for a default.
constexpr std::string_view defaulted_zeros =
    "apiGroup apiVersion caBundle clusterIP concurrencyPolicy dnsPolicy externalTrafficPolicy "
    "failureThreshold healthCheckNodePort imagePullPolicy nodeName nodePort periodSeconds "
    "podManagementPolicy priorityClassName protocol restartPolicy schedulerName scheme "
    "serviceAccount serviceAccountName sessionAffinity successThreshold targetPort "
    "terminationMessagePath terminationMessagePolicy timeoutSeconds type volumeName";
constexpr std::string_view quantity_maps =
    "capacity default defaultRequest hard limits max maxLimitRequestRatio min overhead podFixed "
    "requests target";
constexpr std::string_view quantity_fields = "divisor sizeLimit";
/// Lists of words to which the cluster adds.
constexpr std::string_view open_lists = "clusterIPs finalizers ipFamilies";
/// An exported manifest may carry these, which are no part of what it asks for.
constexpr std::string_view bookkeeping =
    "deployment.kubernetes.io/revision deprecated.daemonset.template.generation "
    "kubectl.kubernetes.io/last-applied-configuration";

struct Place {
  std::string path;
  std::string_view parent;
  std::string_view name;
};

struct Difference {
  std::string path;
  const Json* wanted = nullptr;
  const Json* found = nullptr;
};

std::optional<Difference> compare(const Place& place, const Json& wanted, const Json* found);

bool same_scalar(const Place& place, const Json& wanted, const Json* found) {
  const bool zero = wanted == Json("") || wanted == Json(false) || same_value(wanted, Json(0));
  const bool in_exact_map = is_among(place.parent, exact_maps);
  if (found == nullptr) return zero && !in_exact_map && !is_among(place.name, kept_zeros);
  if (same_value(wanted, *found)) return true;
  if (in_exact_map) return false;
  if (zero && is_among(place.name, defaulted_zeros)) return true;
  if (!is_among(place.parent, quantity_maps) && !is_among(place.name, quantity_fields))
    return false;
  const auto left = Quantity::parse(plain_text(wanted));
  const auto right = Quantity::parse(plain_text(*found));
  return left && right && *left == *right;
}

/// An item may be anywhere in the list, since admission adds others.
std::optional<Difference> compare_item(const Place& list, std::size_t index, const Json& wanted,
                                       std::span<const Json> found) {
  const std::string_view name = string_at(wanted, "/name");
  const Place place{name.empty() ? fmt::format("{}[{}]", list.path, index)
                                 : fmt::format("{}[{}]", list.path, name),
                    list.parent, list.name};
  std::optional<Difference> nearest;
  for (std::size_t step = 0; step < found.size(); ++step) {
    const Json& candidate = found[(index + step) % found.size()];
    if (!name.empty() && string_at(candidate, "/name") != name) continue;
    auto difference = compare(place, wanted, &candidate);
    if (!difference) return std::nullopt;
    if (!nearest) nearest = std::move(difference);
  }
  return nearest.value_or(Difference{place.path, &wanted});
}

std::optional<Difference> compare_list(const Place& place, const Json& wanted, const Json* found) {
  const JsonArray& items = wanted.get_array();
  if (items.empty()) return std::nullopt;
  if (found == nullptr) return Difference{place.path, &wanted};
  if (items.front().is_primitive() && !is_among(place.name, open_lists)) {
    return same_value(wanted, *found) ? std::nullopt
                                      : std::optional{Difference{place.path, &wanted, found}};
  }
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (auto difference = compare_item(place, index, items[index], items_at(*found, ""))) {
      return difference;
    }
  }
  return std::nullopt;
}

std::optional<Difference> compare(const Place& place, const Json& wanted, const Json* found) {
  if (found != nullptr && found->is_null()) found = nullptr;
  if (wanted.is_array()) return compare_list(place, wanted, found);
  if (!wanted.is_object()) {
    if (wanted.is_null() || same_scalar(place, wanted, found)) return std::nullopt;
    return Difference{place.path, &wanted, found};
  }
  const JsonObject* members = found == nullptr ? nullptr : found->if_object();
  for (const auto& member : wanted.get_object()) {
    const std::string_view key = member.key();
    if (place.name == "annotations" && is_among(key, bookkeeping)) continue;
    const Place inner{fmt::format("{}{}{}", place.path, place.path.empty() ? "" : ".", key),
                      place.name, key};
    auto difference =
        compare(inner, member.value(), members == nullptr ? nullptr : members->if_contains(key));
    if (difference) return difference;
  }
  return std::nullopt;
}

/// A Secret's `data` as the server would store it.
JsonObject stored_data(const Json& secret) {
  JsonObject data;
  for (const std::string_view field : {"/data", "/stringData"}) {
    const Json* given = find_at(secret, field);
    if (given == nullptr || !given->is_object()) continue;
    for (const auto& member : given->get_object()) {
      const std::string text = member.value().is_null() ? "" : plain_text(member.value());
      const auto decoded = decode_base64(text);
      data[member.key()] = encode_base64(field == "/data" && decoded ? *decoded : text);
    }
  }
  return data;
}

/// The part of a manifest that an apply stores.
Json applied_part(const Json& manifest, bool is_secret) {
  JsonObject part;
  for (const auto& member : manifest.get_object()) {
    if (!is_among(member.key(), "apiVersion kind metadata status"))
      part[member.key()] = member.value();
  }
  if (is_secret) {
    part.erase("stringData");
    part["data"] = stored_data(manifest);
  }
  JsonObject& metadata = part["metadata"].emplace_object();
  for (const std::string name : {"labels", "annotations", "finalizers"}) {
    if (const Json* value = find_at(manifest, "/metadata/" + name)) metadata[name] = *value;
  }
  return part;
}

std::string shown(const Json* value) {
  constexpr std::size_t longest = 120;
  if (value == nullptr) return "not set";
  const std::string text = to_text(*value);
  return text.size() <= longest ? text : fmt::format("{}...", truncate_utf8(text, longest));
}

}  // namespace

std::optional<std::string> first_difference(const Json& manifest, const Json& live) {
  if (!manifest.is_object()) return std::nullopt;
  const bool is_secret = string_at(manifest, "/kind") == "Secret";
  const Json wanted = applied_part(manifest, is_secret);
  const auto difference = compare({}, wanted, &live);
  if (!difference) return std::nullopt;
  if (is_secret) return difference->path + " differs from the manifest";
  return fmt::format("{} is {}, but the manifest has {}", difference->path,
                     shown(difference->found), shown(difference->wanted));
}

}  // namespace keelson::judging
