#include "net/credentials/credentials.hpp"
#include <keelson/clock.hpp>
#include <keelson/text.hpp>
#include "net/credentials/subprocess.hpp"
#include "net/http/address.hpp"
#include "net/http/message.hpp"

namespace keelson::wire {
namespace {

/// Long enough for a person to sign in through a browser.
constexpr Duration plugin_time_limit = std::chrono::minutes{2};
constexpr Duration plugin_poll_interval = std::chrono::milliseconds{10};

Result<std::string> clean_token(std::string_view text) {
  text = trim(text);
  if (!is_header_value(text)) {
    return Error{Errc::bad_input, "the token holds a line break or control character"};
  }
  return std::string{text};
}

/// Drops what will not be used, so that nothing later has to ask whether it applies.
Result<void> keep_what_applies(ClusterConfig& config) {
  const auto server = parse_server_url(config.server);
  if (!server) return server.error();
  if (!server->tls) {
    config.token = config.client_certificate = config.client_key = {};
    config.username = config.password = {};
  }
  if (!server->tls || !config.token.empty() || !config.client_certificate.empty() ||
      !config.username.empty()) {
    config.exec.reset();
  }
  // Loading the system's roots is slow, and plain HTTP needs them only to reach a proxy.
  if (!server->tls && config.proxy_url.empty()) {
    config.certificate_authority = {};
    config.insecure_skip_tls_verify = true;
  }
  return {};
}

}  // namespace

Result<void> check_credentials(const ClusterConfig& config) {
  const auto refuse = [](const char* why) { return Error{Errc::bad_input, why}; };
  if (config.insecure_skip_tls_verify && !config.certificate_authority.empty()) {
    return refuse("a certificate authority and insecure-skip-tls-verify cannot both be set");
  }
  if (config.client_certificate.empty() != config.client_key.empty()) {
    return refuse("a client certificate and its key must be set together");
  }
  if (!config.token.empty() && !(config.username.empty() && config.password.empty())) {
    return refuse("a token and a username or password cannot both be set");
  }
  return config.exec ? check_plugin(*config.exec) : Result<void>{};
}

struct Credentials::Run {
  std::unique_ptr<Subprocess> process;
  TimePoint limit;
  std::optional<Result<void>> outcome;
};

Result<std::unique_ptr<Credentials>> Credentials::create(ClusterConfig config, Logger log) {
  if (auto checked = check_credentials(config); !checked) return checked.error();
  if (auto kept = keep_what_applies(config); !kept) return kept.error();
  auto made = std::make_unique<Credentials>(std::move(config), std::move(log));

  auto given = clean_token(made->config_.token.data);
  if (!given) return given.error();
  made->token_ = std::move(*given);
  if (auto read = made->read_token(); !read && made->token_.empty()) return read.error();
  if (auto read = made->read_tls(); !read) return read.error();
  made->publish();
  made->reread_at_ = std::chrono::steady_clock::now() + reread_interval;
  made->plugin_due_ = made->config_.exec.has_value();
  return made;
}

Result<void> Credentials::read_token() {
  const auto& file = config_.token.file;
  if (file.empty()) return {};
  const auto text = read_text_file(file);
  if (!text) return text.error().during("token");
  auto token = clean_token(*text);
  if (token && token->empty()) token = Error{Errc::bad_input, "the file is empty"};
  if (!token) return token.error().during("token " + file.string());
  token_ = std::move(*token);
  return {};
}

Result<void> Credentials::read_tls() {
  auto material = read_tls_material(config_.certificate_authority, config_.client_certificate,
                                    config_.client_key);
  if (!material) return material.error();
  if (config_.exec) {
    material->certificate = material_.certificate;
    material->key = material_.key;
  }
  if (auto used = use_tls(std::move(*material)); !used) return used;
  // What was given in place serves only until its file has been read.
  for (auto [source, read] : {std::pair{&config_.certificate_authority, &material_.authority},
                              std::pair{&config_.client_certificate, &material_.certificate},
                              std::pair{&config_.client_key, &material_.key}}) {
    if (!source->file.empty() && source->data != read->text) source->data.clear();
  }
  return {};
}

Result<void> Credentials::use_tls(TlsMaterial material) {
  if (tls_ && material == material_) return {};
  auto context = make_client_context(material, !config_.insecure_skip_tls_verify);
  if (!context) return context.error();
  tls_ = std::move(*context);
  material_ = std::move(material);
  return {};
}

void Credentials::publish() {
  Identity identity{.tls = tls_};
  if (!token_.empty()) {
    identity.authorization = "Bearer " + token_;
  } else if (!config_.username.empty()) {
    identity.authorization = "Basic " + encode_base64(config_.username + ':' + config_.password);
  }
  identity_ = std::make_shared<const Identity>(std::move(identity));
}

std::shared_ptr<const Identity> Credentials::at(TimePoint now) {
  const std::scoped_lock lock{mutex_};
  if (now >= reread_at_) {
    reread_at_ = now + reread_interval;
    for (const auto& read : {read_token(), read_tls()}) {
      if (read) continue;
      log_.warning("keeping the last good credentials", {{"error", read.error().text()}});
    }
    publish();
  }
  if (plugin_expiry_ && real_clock()->wall_time() >= *plugin_expiry_) plugin_due_ = true;
  return plugin_due_ ? nullptr : identity_;
}

void Credentials::doubt(const std::shared_ptr<const Identity>& used, Doubt doubt) {
  const std::scoped_lock lock{mutex_};
  if (used != identity_) return;
  reread_at_ = TimePoint::min();
  if (doubt == Doubt::all && config_.exec) plugin_due_ = true;
}

/// Starts the plugin or looks in on it, without blocking, and takes up its answer once it ends.
void Credentials::advance(Run& run) {
  if (run.outcome || !config_.exec) return;
  const ExecPlugin& plugin = *config_.exec;
  const auto end = [&](Result<void> outcome) {
    if (!outcome) {
      outcome = Error{Errc::unauthorized, outcome.error().text()}.during("credential plugin " +
                                                                         plugin.command);
    }
    run.outcome = std::move(outcome);
    run.process.reset();
    run_.reset();
  };

  const TimePoint now = std::chrono::steady_clock::now();
  if (!run.process) {
    auto environment = plugin.env;
    environment["KUBERNETES_EXEC_INFO"] = exec_info(plugin, config_, material_.authority.text);
    auto started = Subprocess::start(plugin.command, plugin.args, environment);
    if (started.is(Errc::not_found) && !plugin.install_hint.empty()) {
      return end(Error{Errc::failed, started.error().message + ". " + plugin.install_hint});
    }
    if (!started) return end(started.error());
    run.process = std::move(*started);
    run.limit = now + plugin_time_limit;
  }
  const auto output = run.process->poll();
  if (!output) {
    if (now < run.limit) return;
    return end(Error{Errc::failed, "gave no answer in " + format_duration(plugin_time_limit)});
  }
  if (!*output) return end(output->error());
  auto answer = parse_exec_credential(**output, plugin.api_version);
  if (!answer) return end(answer.error());
  auto token = clean_token(answer->token);
  if (!token) return end(token.error());
  auto used = use_tls({.authority = material_.authority,
                       .certificate = {std::move(answer->certificate), "clientCertificateData"},
                       .key = {std::move(answer->key), "clientKeyData"}});
  if (used) {
    token_ = std::move(*token);
    plugin_expiry_ = answer->expiry;
    plugin_due_ = false;
    publish();
  }
  end(std::move(used));
}

Task<Result<std::shared_ptr<const Identity>>> Credentials::obtain(Duration timeout) {
  const TimePoint started = std::chrono::steady_clock::now();
  if (auto ready = at(started)) co_return ready;
  if (co_await is_cancelled()) co_return cancelled_error();
  std::shared_ptr<Run> run;
  for (;;) {
    {
      const std::scoped_lock lock{mutex_};
      if (!run && !plugin_due_) co_return identity_;
      if (!run && !run_) run_ = std::make_shared<Run>();
      if (!run) run = run_;
      advance(*run);
      if (run->outcome && !*run->outcome) co_return run->outcome->error();
      if (run->outcome) co_return identity_;
    }
    if (std::chrono::steady_clock::now() - started >= timeout) {
      co_return Error{Errc::timed_out, "timed out"}.during("waiting for the credential plugin");
    }
    if (auto slept = co_await sleep_for(plugin_poll_interval); !slept) co_return slept.error();
  }
}

}  // namespace keelson::wire
