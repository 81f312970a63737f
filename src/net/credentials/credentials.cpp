#include "net/credentials/credentials.hpp"
#include <keelson/clock.hpp>
#include <keelson/sync.hpp>
#include <keelson/text.hpp>
#include "net/credentials/oidc.hpp"
#include "net/http/address.hpp"
#include "net/http/message.hpp"

namespace keelson::wire {
namespace {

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
    if (!config.password_over_http) config.username = config.password = {};
  }
  if (!server->tls || has_fixed_credentials(config)) config.exec.reset();
  if (!server->tls || !config.token.empty() || !config.username.empty()) config.oidc.reset();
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
  if ((!config.token.empty() && !config.username.empty()) ||
      (!config.token.data.empty() && !config.password.empty())) {
    return refuse("a token and a username or password cannot both be set");
  }
  if (config.exec && config.oidc) return refuse("exec and auth-provider cannot both be set");
  return config.exec ? check_plugin(*config.exec) : Result<void>{};
}

bool has_fixed_credentials(const ClusterConfig& config) {
  return !config.token.empty() || !config.client_certificate.empty() || !config.username.empty();
}

struct Credentials::Renewal {
  Gate done;
  Result<void> outcome;
};

Result<std::unique_ptr<Credentials>> Credentials::create(ClusterConfig config, Logger log) {
  if (auto checked = check_credentials(config); !checked) return checked.error();
  if (auto kept = keep_what_applies(config); !kept) return kept.error();
  auto made = std::make_unique<Credentials>(std::move(config), std::move(log));

  const auto& login = made->config_.oidc;
  if (login) made->renew_at_ = renewal_time(login->id_token);
  auto given = clean_token(login ? login->id_token : made->config_.token.data);
  if (!given) return given.error();
  made->token_ = std::move(*given);
  if (auto read = made->read_token(); !read && made->token_.empty()) return read.error();
  if (auto read = made->read_tls(); !read) return read.error();
  made->publish();
  made->reread_at_ = std::chrono::steady_clock::now() + reread_interval;
  made->renewal_due_ = made->config_.exec.has_value();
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
  if (renew_at_ && real_clock()->wall_time() >= *renew_at_) renewal_due_ = true;
  return renewal_due_ ? nullptr : identity_;
}

void Credentials::doubt(const std::shared_ptr<const Identity>& used, Doubt doubt) {
  const std::scoped_lock lock{mutex_};
  if (used != identity_) return;
  reread_at_ = TimePoint::min();
  if (doubt == Doubt::all && config_.exec) renewal_due_ = true;
}

Result<void> Credentials::adopt(Result<IssuedCredential> issued) {
  if (!issued) return issued.error();
  auto token = clean_token(issued->token);
  if (!token) return token.error();
  if (config_.oidc) {
    config_.oidc->id_token = *token;
    config_.oidc->refresh_token = std::move(issued->refresh_token);
  } else if (auto used =
                 use_tls({.authority = material_.authority,
                          .certificate = {std::move(issued->certificate), "clientCertificateData"},
                          .key = {std::move(issued->key), "clientKeyData"}});
             !used) {
    return used;
  }
  token_ = std::move(*token);
  renew_at_ = issued->expiry;
  renewal_due_ = false;
  publish();
  return {};
}

void Credentials::start_renewal() {
  const auto renewal = std::make_shared<Renewal>();
  const auto& plugin = config_.exec;
  const std::string info = plugin ? exec_info(*plugin, config_, material_.authority.text) : "";
  // The thread reads only what nothing else changes. The last one no longer needs the mutex.
  renewing_ = std::jthread{[this, renewal, info, &plugin](const std::stop_token& stop) {
    auto issued =
        plugin ? run_plugin(*plugin, info, stop) : renew_login(config_.oidc.value(), log_, stop);
    {
      const std::scoped_lock lock{mutex_};
      if (const auto adopted = adopt(std::move(issued)); !adopted) {
        renewal->outcome = Error{Errc::unauthorized, adopted.error().text()}.during(
            plugin ? "credential plugin " + plugin->command : "renewing the OIDC id-token");
      }
      renewal_.reset();
    }
    renewal->done.open();
  }};
  renewal_ = renewal;
}

Task<Result<std::shared_ptr<const Identity>>> Credentials::obtain(Duration timeout) {
  if (auto ready = at(std::chrono::steady_clock::now())) co_return ready;
  if (co_await is_cancelled()) co_return cancelled_error();
  std::shared_ptr<Renewal> renewal;
  {
    const std::scoped_lock lock{mutex_};
    if (!renewal_due_) co_return identity_;
    if (!renewal_) start_renewal();
    renewal = renewal_;
  }
  const auto waited = co_await renewal->done.wait_for(timeout);
  if (waited.is(Errc::timed_out)) {
    co_return waited.error().during(config_.exec ? "waiting for the credential plugin"
                                                 : "waiting for the OIDC issuer");
  }
  if (!waited) co_return waited.error();
  if (!renewal->outcome) co_return renewal->outcome.error();
  const std::scoped_lock lock{mutex_};
  co_return identity_;
}

}  // namespace keelson::wire
