#include "app/config/runtime_keys.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

namespace keelson::app {
namespace {

constexpr std::int64_t most_threads = 1024;
constexpr std::chrono::milliseconds shortest_period{1};

Result<std::string> lease_name(const std::string& name) {
  constexpr std::size_t longest = 253;
  if (name.size() <= longest &&
      RE2::FullMatch(name,
                     R"([a-z0-9](?:[-a-z0-9]*[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]*[a-z0-9])?)*)")) {
    return name;
  }
  return bad_input(fmt::format(
      R"("{}" cannot name a Lease: use lower-case letters, digits, dashes and dots)", name));
}

Result<std::string> listen_address(const std::string& address) {
  std::uint16_t port = 0;
  if (address.empty() || RE2::FullMatch(address, R"((?:\[.+\]|[^:/]*):(\d+))", &port))
    return address;
  return bad_input(
      fmt::format(R"(expected HOST:PORT, such as "127.0.0.1:8080", found "{}")", address));
}

Result<std::string> label_selector(const std::string& text) {
  const auto selector = LabelSelector::parse(text);
  return selector ? Result<std::string>{selector->text()} : bad_input(selector.error().text());
}

Keys runtime_table(RuntimeSettings& settings) {
  ManagerOptions& manager = settings.manager;
  Keys keys{"runtime"};
  keys.integer("threads", settings.threads, 0, most_threads);
  keys.parsed_list("namespaces", manager.namespaces, parse_namespace);
  keys.parsed("namespace_selector", manager.namespace_selector, label_selector);
  keys.integer("offload_threads", manager.offload_threads, 0, most_threads);
  keys.duration("grace_period", manager.grace_period);
  keys.duration("request_timeout", manager.request_timeout, shortest_period);
  keys.boolean("streaming_lists", manager.watch_tuning.streaming_lists);
  keys.boolean("protobuf", manager.protobuf);
  keys.integer("page_size", manager.watch_tuning.page_size, 1);
  return keys;
}

Keys election_table(RuntimeSettings& settings) {
  ElectionOptions& election = settings.election;
  Keys keys{"election"};
  keys.boolean("enabled", settings.elect);
  keys.parsed("namespace", election.ns, parse_namespace);
  keys.parsed("name", election.name, lease_name);
  keys.text("identity", election.identity);
  keys.duration("lease_duration", election.lease_duration, std::chrono::seconds{1});
  keys.duration("renew_deadline", election.renew_deadline, shortest_period);
  keys.duration("retry_period", election.retry_period, shortest_period);
  keys.integer("shards", election.shards, 1, max_shards);
  keys.choice("shard_by", election.shard_by, {{"key", ShardBy::key}, {"namespace", ShardBy::ns}});
  keys.integer("max_held_shards", election.max_held_shards, 1, max_shards);
  return keys;
}

}  // namespace

std::deque<Keys> runtime_keys(RuntimeSettings& settings) {
  std::deque<Keys> tables;
  tables.push_back(runtime_table(settings));
  Keys& http = tables.emplace_back("http");
  http.parsed("listen", settings.manager.listen, listen_address);
  http.parsed("metrics_listen", settings.metrics_listen, listen_address);
  http.boolean("metrics_secure", settings.metrics_secure);
  http.path("metrics_cert", settings.metrics_cert);
  http.path("metrics_key", settings.metrics_key);
  tables.push_back(election_table(settings));
  Keys& log = tables.emplace_back("log");
  log.choice("level", settings.log_level, log_levels());
  log.choice("format", settings.log_format, log_formats());
  return tables;
}

Result<void> check_secure_metrics(const RuntimeSettings& settings, const Keys& http) {
  const char* const given = settings.metrics_cert.empty() ? "metrics_key" : "metrics_cert";
  if (settings.metrics_cert.empty() != settings.metrics_key.empty())
    return http.invalid(given, "metrics_cert and metrics_key go together");
  if (!settings.metrics_cert.empty() && !settings.metrics_secure)
    return http.invalid(given, "it is used only with metrics_secure = true");
  if (settings.metrics_secure && settings.metrics_listen.empty()) {
    return http.invalid("metrics_secure",
                        R"(set metrics_listen too, such as ":8443": probes stay plain HTTP)");
  }
  return {};
}

Result<void> check_election_timing(const ElectionOptions& election, const Keys& keys) {
  if (election.lease_duration <= election.renew_deadline) {
    return keys.invalid(keys.given("lease_duration") ? "lease_duration" : "renew_deadline",
                        fmt::format("lease_duration ({}) must be longer than renew_deadline ({})",
                                    format_duration(election.lease_duration),
                                    format_duration(election.renew_deadline)));
  }
  if (election.renew_deadline - election.retry_period <= election.retry_period / 5) {
    return keys.invalid(keys.given("renew_deadline") ? "renew_deadline" : "retry_period",
                        fmt::format("renew_deadline ({}) must be over 1.2 times retry_period ({})",
                                    format_duration(election.renew_deadline),
                                    format_duration(election.retry_period)));
  }
  return {};
}

}  // namespace keelson::app
