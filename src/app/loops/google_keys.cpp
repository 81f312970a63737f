#include "app/loops/google_keys.hpp"

#include <fmt/format.h>

#include "cloud/tokens.hpp"

namespace keelson::app {

cloud::Environment cloud_environment(const LoopSetup& setup, Duration timeout) {
  const ManagerOptions& manager = setup.manager.options();
  return {
      .timeout = timeout, .log = manager.log, .metrics = manager.metrics, .clock = manager.clock};
}

void ComputeKeys::declare(Keys& keys) {
  keys.path("gce_config", gce_config_);
  keys.text("metadata_host", metadata_host_);
  keys.parsed("compute_url", compute_, cloud::Endpoint::parse);
  keys.parsed("token_url", token_url_, cloud::Endpoint::parse);
  keys.text("token_body", token_body_);
  keys.duration("cloud_timeout", timeout_, std::chrono::milliseconds{1});
}

Result<ComputeKeys::Clients> ComputeKeys::open(const LoopSetup& setup) const {
  const bool has_conf = setup.will_run && !gce_config_.empty();
  const auto conf = has_conf ? cloud::read_gce_conf(gce_config_) : cloud::GceConf{};
  if (!conf) return setup.keys.invalid("gce_config", conf.error().text());
  std::optional<cloud::Endpoint> exchange = token_url_;
  // GCE's own start-up scripts write "nil" for none.
  if (!exchange && !conf->token_url.empty() && conf->token_url != "nil") {
    if (auto parsed = store(exchange, cloud::Endpoint::parse(conf->token_url)); !parsed) {
      return setup.keys.invalid(
          "gce_config", parsed.error().during("token-url").during(gce_config_.string()).text());
    }
  }
  const std::string body = token_body_.value_or(conf->token_body);
  const std::string host = cloud::metadata_host(metadata_host_);
  const cloud::Environment environment = cloud_environment(setup, timeout_);
  const cloud::Metadata metadata{host, environment};

  const std::string source =
      exchange ? fmt::format("{} {}{} {}", host, exchange->origin, exchange->target(), body) : host;
  const auto tokens = setup.shared.get<cloud::Tokens::element_type>(source, [&] {
    const cloud::Tokens own = cloud::metadata_tokens(metadata, environment);
    return exchange ? cloud::exchanged_tokens(own, *exchange, body, environment) : own;
  });
  if (!tokens) return tokens.error();
  return Clients{.project = conf->project_id,
                 .environment = environment,
                 .metadata = metadata,
                 .tokens = *tokens,
                 .compute = {compute_, *tokens, environment}};
}

void HmsKeys::declare(Keys& keys) {
  const auto checked = [](const std::string& url) -> Result<std::string> {
    if (const auto endpoint = cloud::Endpoint::parse(url); !endpoint) return endpoint.error();
    return url;
  };
  keys.parsed("hms_url", url_, checked).required();
  keys.number("hms_qps", rate_.per_second);
  keys.integer("hms_burst", rate_.burst, 1);
  keys.path("credentials", credentials_);
  keys.text("metadata_host", metadata_host_);
  keys.duration("cloud_timeout", timeout_, std::chrono::milliseconds{1});
}

Result<cloud::Webhook> HmsKeys::open(const LoopSetup& setup) const {
  const cloud::Environment environment = cloud_environment(setup, timeout_);
  if (!setup.will_run) return cloud::Webhook::unreachable(environment);
  auto tokens = cloud::default_tokens(
      credentials_, {cloud::metadata_host(metadata_host_), environment}, environment);
  if (!tokens) return setup.keys.invalid("credentials", tokens.error().text());
  return cloud::Webhook::create({.server = url_}, std::move(*tokens),
                                rate_.per_second > 0 ? std::optional{rate_} : std::nullopt,
                                environment);
}

}  // namespace keelson::app
