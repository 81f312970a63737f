#include "bench/cluster/pod_load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace keelson::bench {
namespace {

/// The field manager of all but the status, so that `managedFields` are as in a real Pod.
constexpr const char* creator = "kube-controller-manager";

/// Takes one whole event off the front of a watch's bytes, if there is one.
bool take_event(std::string_view& bytes, WireFormat format) {
  std::size_t size = 0;
  if (format == WireFormat::json) {
    size = bytes.find('\n') + 1;
  } else {
    constexpr std::size_t prefix = 4;
    for (const char byte : bytes.substr(0, prefix)) {
      size = size << 8U | static_cast<unsigned char>(byte);
    }
    size += prefix;
  }
  if (size == 0 || size > bytes.size()) return false;
  bytes.remove_prefix(size);
  return true;
}

Task<Result<std::uint64_t>> read_events(std::shared_ptr<Transport> transport, HttpRequest request,
                                        std::size_t events, WireFormat format) {
  const auto stream = co_await transport->open(std::move(request));
  if (!stream) co_return stream.error();
  std::uint64_t total = 0;
  for (std::string pending; events > 0;) {
    const auto chunk = co_await (*stream)->read();
    if (!chunk) co_return chunk.error();
    if (chunk->empty()) co_return Error{Errc::failed, "the server would not replay the changes"};
    std::string_view rest = pending.append(*chunk);
    while (events > 0 && take_event(rest, format)) --events;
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
      maker_(population) {
  std::set<std::string> namespaces;
  for (std::size_t index = 0; index < count_; ++index) namespaces.insert(maker_.key(index).ns);
  for (const std::string& name : namespaces) {
    driver.call(driver.client().create(Object{to_json(PartialObject{"v1", "Namespace", {name}})}));
  }
  driver.each(fmt::format("creating {} Pods", count_), {.events = count_},
              [this](std::size_t index) { return create(index); });
}

Task<Result<void>> PodLoad::create(std::size_t index) {
  Object pod{maker_.json(index)};
  JsonObject& members = pod.json.as_object();
  for (const char* servers_own : {"uid", "resourceVersion", "creationTimestamp", "managedFields"}) {
    members["metadata"].as_object().erase(servers_own);
  }
  JsonObject status;
  status["status"] = members["status"];
  members.erase("status");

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
                              WireFormat format) const {
  const char* media_type =
      format == WireFormat::json ? "application/json" : "application/vnd.kubernetes.protobuf";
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
