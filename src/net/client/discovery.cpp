#include "net/client/discovery.hpp"

#include <keelson/detail/steady_now.hpp>
#include <keelson/text.hpp>
#include "net/client/url.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::chrono::milliseconds refresh_interval{500};
constexpr std::string_view aggregated_or_legacy =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

Error not_served(const Kind& kind) {
  return {Errc::unknown_kind,
          fmt::format("the cluster does not serve {} in {}", kind.name, kind.api_version())};
}

}  // namespace

Ref<Resource> Discovery::known(const Kind& kind) {
  const std::scoped_lock lock{mutex_};
  const auto found = known_.find(kind);
  return found == known_.end() ? nullptr : found->second;
}

void Discovery::forget(const Kind& kind) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(known_, [&](const auto& entry) { return entry.first.same_objects(kind); });
}

Task<Result<Json>> Discovery::fetch(const ApiChannel* channel, std::string path) {
  while (true) {
    std::shared_ptr<Fetch> shared;
    bool mine = false;
    {
      const std::scoped_lock lock{mutex_};
      const TimePoint now = steady_now();
      std::erase_if(fetches_, [&](const auto& entry) {
        return entry.second->done.is_open() && now - entry.second->finished >= refresh_interval;
      });
      auto& slot = fetches_[path];
      mine = !slot;
      if (mine) slot = std::make_shared<Fetch>();
      shared = slot;
    }
    if (mine) {
      const bool root = path == "/api" || path == "/apis";
      auto request = root ? api_get(path, timeout_, std::string{aggregated_or_legacy})
                          : api_get(path, timeout_);
      shared->document = cancelled_error();
      const std::shared_ptr<void> wake_others{nullptr, [shared](void*) { shared->done.open(); }};
      const auto text = co_await channel->send(std::move(request));
      shared->document = text ? parse_json(*text) : text.error();
      // Only an answer holds off the next attempt; the caller has its own back-off for a failure.
      if (text || text.is(Errc::not_found)) shared->finished = steady_now();
      co_return shared->document;
    }
    if (auto waited = co_await shared->done.wait(); !waited) co_return waited.error();
    // Another caller's cancellation is not ours.
    if (!shared->document.is(Errc::cancelled)) co_return shared->document;
  }
}

Task<Result<Ref<Resource>>> Discovery::resolve(const ApiChannel* channel, Kind kind) {
  const Ref<Resource> held = known(kind);
  if (held && (kind.version == "*" || kind.version == held->kind.version)) co_return held;
  const std::vector<std::string> choices = version_choices(kind);
  const auto is_version = [](const std::string& version) {
    return check_segment("version", version).has_value();
  };
  if (kind.name.empty() || !std::ranges::all_of(choices, is_version) ||
      (!kind.group.empty() && !check_segment("group", kind.group))) {
    co_return Error{Errc::bad_input, fmt::format(R"(kind "{}" and apiVersion "{}" name no kind)",
                                                 kind.name, kind.api_version())};
  }
  for (const std::string& version : choices) {
    if (held && (version == "*" || version == held->kind.version)) co_return held;
    Kind choice = kind;
    choice.version = version;
    const auto found = co_await find_served(channel, std::move(choice));
    if (!found && held && !found.is(Errc::cancelled)) co_return held;
    if (!found) co_return found.error().during("discovering " + kind.text());
    if (!*found) continue;
    const std::scoped_lock lock{mutex_};
    co_return known_[kind] = *found;
  }
  co_return not_served(kind);
}

Task<Result<bool>> Discovery::is_gone(const ApiChannel* channel, Kind kind) {
  forget(kind);
  kind.version = "*";
  // A list of versions that is out of date may lack the one that the kind has moved to.
  const auto found = co_await find_served(channel, std::move(kind), true);
  if (found.is(Errc::cancelled)) co_return found.error();
  co_return found.has_value() && *found == nullptr;
}

Task<Result<Ref<Resource>>> Discovery::find_served(const ApiChannel* channel, Kind kind,
                                                   bool exact) {
  std::vector<std::string> api_versions{kind.version == "*" ? "v1" : kind.api_version()};
  if (kind.version == "*" && !kind.group.empty()) {
    const auto group = co_await fetch(channel, "/apis/" + escape_url(kind.group));
    if (group.is(Errc::not_found)) co_return Ref<Resource>{};
    if (!group) co_return group.error();
    api_versions = api_versions_in(*group);
  }
  Ref<Resource> match;
  for (const std::string& api_version : api_versions) {
    const auto list = co_await fetch(channel, group_version_path({api_version, ""}));
    if (list.is(Errc::not_found) && !exact) continue;
    if (!list) co_return list.error();
    const std::scoped_lock lock{mutex_};
    for (Resource& resource : resources_in(*list)) {
      auto shared = std::make_shared<const Resource>(std::move(resource));
      if (!match && shared->kind.name == kind.name) match = shared;
      known_.try_emplace(shared->kind, shared);
    }
    if (match) break;
  }
  co_return match;
}

Task<Result<Served>> Discovery::fetch_all(const ApiChannel* channel) {
  Served served;
  for (const char* root : {"/api", "/apis"}) {
    const auto document = co_await fetch(channel, root);
    if (!document) co_return document.error();
    if (string_at(*document, "/kind") == "APIGroupDiscoveryList") {
      add_aggregated(*document, served);
      continue;
    }
    for (const std::string& api_version : api_versions_in(*document)) {
      const auto list = co_await fetch(channel, group_version_path({api_version, ""}));
      if (list.is(Errc::cancelled)) co_return list.error();
      if (list) {
        std::ranges::move(resources_in(*list), std::back_inserter(served.resources));
      } else {
        served.silent.push_back(api_version);
      }
    }
  }
  co_return served;
}

Task<Result<Ref<Resource>>> Discovery::resolve_name(const ApiChannel* channel,
                                                    std::string spelling) {
  const auto served = co_await fetch_all(channel);
  if (!served) co_return served.error().during("discovering resources");
  if (const Resource* found = find_spelled(served->resources, spelling)) {
    auto shared = std::make_shared<const Resource>(*found);
    const std::scoped_lock lock{mutex_};
    co_return known_[found->kind] = shared;
  }
  std::string words = fmt::format(R"(the cluster has no resource called "{}")", spelling);
  for (const std::string& api_version : served->silent) {
    if (spelling.ends_with('.' + Kind{api_version, ""}.group)) {
      co_return Error{Errc::server_error, api_version + " is not answering discovery"};
    }
    words += fmt::format("; {} did not answer", api_version);
  }
  co_return Error{Errc::unknown_kind, std::move(words)};
}

}  // namespace keelson::detail
