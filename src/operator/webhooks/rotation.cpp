#include "operator/webhooks/rotation.hpp"

#include <keelson/text.hpp>
#include <keelson/url.hpp>
#include "model/base/dns_names.hpp"
#include "model/base/ip_address.hpp"

#include <fmt/format.h>

namespace keelson::program {
namespace {

/// Zero if it cannot serve these hosts.
Duration time_left(const wire::PemPair& pair, const Hosts& hosts, WallTime now) {
  const WallTime end = wire::serves_until(pair, hosts).value_or(now);
  return std::clamp<WallTime::duration>(end - now, {}, std::chrono::years{200});
}

/// JSON pointers to each `clientConfig`.
std::vector<std::string> client_configs_of(const Object& caller) {
  std::vector<std::string> pointers;
  if (constexpr const char* conversion = "/spec/conversion/webhook/clientConfig";
      find_at(caller.json, conversion) != nullptr)
    pointers.emplace_back(conversion);
  for (std::size_t index = 0;; ++index) {
    std::string pointer = fmt::format("/webhooks/{}/clientConfig", index);
    if (find_at(caller.json, pointer) == nullptr) return pointers;
    pointers.push_back(std::move(pointer));
  }
}

}  // namespace

Generations Generations::in(const Secret& secret) {
  const auto entry = [&](const char* name) {
    const auto found = secret.data.find(name);
    return found == secret.data.end() ? std::string{} : found->second.value;
  };
  return {{entry("tls.crt"), entry("tls.key")}, {entry("previous.crt"), entry("previous.key")}};
}

BytesMap Generations::secret_data() const {
  return {{"tls.crt", {newest.certificate}},
          {"tls.key", {newest.key}},
          {"previous.crt", {previous.certificate}},
          {"previous.key", {previous.key}}};
}

Duration RotationTerms::settling_time() const {
  return std::min<Duration>(lifetime / 10, std::chrono::minutes{1});
}

Generations rotated(Generations held, const RotationTerms& terms) {
  const auto is_valid = [&](const wire::PemPair& pair) {
    return time_left(pair, {}, terms.now) > Duration::zero();
  };
  if (time_left(held.newest, terms.hosts, terms.now) <= terms.lifetime / 3) {
    if (is_valid(held.newest)) held.previous = held.newest;
    held.newest = wire::make_key_pair(
        {.common_name = "webhook",
         .hosts = {terms.hosts.begin(), terms.hosts.end()},
         .not_before = terms.now - std::chrono::hours{1},  // The API server's clock may be behind.
         .not_after = terms.now + std::chrono::ceil<std::chrono::seconds>(terms.lifetime)});
  }
  if (!is_valid(held.previous)) held.previous = {};
  return held;
}

const wire::PemPair& pair_to_serve(const Generations& held, const RotationTerms& terms,
                                   std::optional<WallTime> trusted_since) {
  const bool settled = trusted_since && terms.now - *trusted_since >= terms.settling_time();
  const bool previous_serves = time_left(held.previous, terms.hosts, terms.now) > Duration::zero();
  return settled || !previous_serves ? held.newest : held.previous;
}

Duration time_to_next_step(const Generations& held, const RotationTerms& terms,
                           std::optional<WallTime> trusted_since) {
  Duration next = std::chrono::hours{1};
  const Duration settling =
      trusted_since ? *trusted_since - terms.now + terms.settling_time() : Duration{};
  for (const Duration step : {time_left(held.newest, {}, terms.now) - terms.lifetime / 3,
                              time_left(held.previous, {}, terms.now), settling}) {
    if (step > Duration::zero()) next = std::min(next, step);
  }
  return next;
}

Hosts hosts_called_by(const Object& caller) {
  Hosts hosts;
  for (const std::string& pointer : client_configs_of(caller)) {
    const auto text = [&](const char* member) { return string_at(caller.json, pointer + member); };
    const auto url = Url::parse(text("/url"));
    const std::string host =
        url ? lower_case(url->host)
            : fmt::format("{}.{}.svc", text("/service/name"), text("/service/namespace"));
    if (detail::is_dns_subdomain(host) || IpAddress::parse(host)) hosts.insert(host);
  }
  return hosts;
}

std::optional<Patch> bundle_patch(const Object& caller, const std::string& bundle) {
  const std::string encoded = encode_base64(bundle);
  JsonArray operations;
  for (const std::string& pointer : client_configs_of(caller)) {
    if (string_at(caller.json, pointer + "/caBundle") == encoded) continue;
    operations.emplace_back(
        JsonObject{{"op", "add"}, {"path", pointer + "/caBundle"}, {"value", encoded}});
  }
  if (operations.empty()) return std::nullopt;
  return Patch::json(std::move(operations)).if_version(caller.resource_version());
}

}  // namespace keelson::program
