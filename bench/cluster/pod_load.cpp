#include "bench/cluster/pod_load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

/// The field manager of all but the status, so that `managedFields` are as in a real Pod.
constexpr const char* creator = "kube-controller-manager";

/// A Pod as its controller would create it.
Object without_servers_part(Json pod) {
  for (const char* servers_own : {"uid", "resourceVersion", "creationTimestamp", "managedFields"})
    pod.at("metadata").as_object().erase(servers_own);
  pod.as_object().erase("status");
  return {std::move(pod)};
}

bool server_accepts(Driver& driver, Json json) {
  json.at("metadata").as_object().erase("namespace");
  const Object pod = without_servers_part(std::move(json));
  const auto tried = driver.runner().run(
      driver.client().request({.method = Method::post,
                               .target = "/api/v1/namespaces/default/pods?dryRun=All",
                               .headers = {{"Content-Type", "application/json"}},
                               .body = to_text(pod.json)}));
  if (!tried) note("leaving out a workload: " + tried.error().text());
  return tried.has_value();
}

Task<Result<std::uint64_t>> read_events(std::shared_ptr<Transport> transport, HttpRequest request,
                                        std::size_t events, Encoding format) {
  const auto stream = co_await transport->open(std::move(request));
  if (!stream) co_return stream.error();
  std::uint64_t total = 0;
  for (std::string pending; events > 0;) {
    const auto chunk = co_await (*stream)->read();
    if (!chunk) co_return chunk.error();
    if (chunk->empty()) co_return Error{Errc::failed, "the server would not replay the changes"};
    std::string_view rest = pending.append(*chunk);
    for (std::size_t size = 0; events > 0 && (size = first_event_size(rest, format)) > 0; --events)
      rest.remove_prefix(size);
    total += pending.size() - rest.size();
    pending.erase(0, pending.size() - rest.size());
  }
  co_return total;
}

/// The sum of the samples of a metric that have all these labels.
std::uint64_t metric_sum(const std::string& metrics, std::string_view name,
                         const std::vector<std::string_view>& labels) {
  double sum = 0;
  std::istringstream lines{metrics};
  for (std::string line; std::getline(lines, line);) {
    const auto has = [&](std::string_view label) { return line.find(label) != std::string::npos; };
    if (line.starts_with(name) && std::ranges::all_of(labels, has)) {
      sum += std::stod(line.substr(line.rfind(' ')));
    }
  }
  return static_cast<std::uint64_t>(sum);
}

}  // namespace

PodLoad::PodLoad(Driver& driver, const ClusterConfig& cluster, const Population& population)
    : driver_(&driver),
      transport_(or_throw(Transport::create(driver.runner().executor(), cluster))),
      count_(population.count),
      maker_(population, [&](const Json& pod) { return server_accepts(driver, pod); }) {
  std::set<std::string> namespaces;
  for (std::size_t index = 0; index < count_; ++index) namespaces.insert(maker_.key(index).ns);
  for (const std::string& name : namespaces) {
    driver.call(driver.client().create(Object{to_json(PartialObject{"v1", "Namespace", {name}})}));
  }
  driver.each(fmt::format("creating {} Pods", count_), {.events = count_},
              [this](std::size_t index) { return create(index); });
}

Task<Result<void>> PodLoad::create(std::size_t index) {
  Json whole = maker_.json(index);
  JsonObject status;
  status["status"] = whole.at("status");
  // The server works it out, and refuses another.
  status["status"].as_object().erase("qosClass");
  const Object pod = without_servers_part(std::move(whole));

  const Client& client = driver_->client();
  auto created = co_await outcome_of(client.create(pod, {.field_manager = creator}));
  if (!created) co_return created;
  co_return co_await outcome_of(
      client.patch<Ignored>(pod.kind(), pod.key(), Patch::merge(std::move(status)),
                            {.subresource = "status", .field_manager = "kubelet"}));
}

void PodLoad::change(std::size_t count) {
  const Schedule schedule{.first = std::exchange(next_event_, next_event_ + count),
                          .events = count};
  driver_->each("", schedule, [this](std::uint64_t event) {
    return outcome_of(driver_->client().patch<Ignored>(
        Kind{"v1", "Pod"}, maker_.key(pod_changed_by(event, count_)),
        Patch::labels({{std::string{revision_label}, std::to_string(event)}}),
        {.field_manager = creator}));
  });
}

std::string PodLoad::version() const {
  const std::string list =
      driver_->call(driver_->client().request({.target = "/api/v1/pods?limit=1"}));
  return std::string{string_at(or_throw(parse_json(list)), "/metadata/resourceVersion")};
}

std::uint64_t PodLoad::replay(const std::string& since, std::size_t changes,
                              Encoding format) const {
  const char* media_type =
      format == Encoding::json ? "application/json" : "application/vnd.kubernetes.protobuf";
  return driver_->call(read_events(transport_,
                                   {.target = "/api/v1/pods?watch=true&resourceVersion=" + since,
                                    .headers = {{"Accept", media_type}}},
                                   changes, format));
}

PodLoad::Watches PodLoad::watches() const {
  const std::string metrics = driver_->call(
      driver_->client().request({.target = "/metrics", .headers = {{"Accept", "text/plain"}}}));
  const std::string_view pods = R"(resource="pods")";
  return {metric_sum(metrics, "apiserver_longrunning_requests{", {pods, R"(verb="WATCH")"}),
          metric_sum(metrics, "apiserver_watch_events_total{", {pods})};
}

}  // namespace keelson::bench
