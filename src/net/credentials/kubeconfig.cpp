#include "net/credentials/kubeconfig.hpp"
#include <keelson/text.hpp>
#include <keelson/url.hpp>
#include <keelson/yaml.hpp>
#include "net/credentials/credentials.hpp"
#include "net/http/address.hpp"
#include "net/http/message.hpp"
#include "net/http/url_spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>
#include <set>

namespace keelson::wire {
namespace {

namespace fs = std::filesystem;

/// Reads typed members of a mapping. A member of the wrong type reads as empty and is noted in
/// `fault`, so that a run of reads needs one check. Values are never quoted: they may be secrets.
class Fields {
 public:
  Fields(const Json* mapping, std::string path, std::optional<Error>& fault)
      : mapping_(mapping), path_(std::move(path)), fault_(&fault) {}

  void refuse(std::string_view name, std::string_view why) const {
    if (!*fault_) *fault_ = Error{Errc::bad_input, fmt::format("{}{} {}", path_, name, why)};
  }

  [[nodiscard]] const Json* any(std::string_view name) const {
    const Json* member = mapping_ != nullptr && mapping_->is_object()
                             ? mapping_->get_object().if_contains(name)
                             : nullptr;
    return member != nullptr && !member->is_null() ? member : nullptr;
  }

  [[nodiscard]] std::string text(std::string_view name) const {
    const Json* member = typed(name, Kind::string, "text: put it in quotes");
    return member != nullptr ? std::string{member->get_string()} : "";
  }

  [[nodiscard]] bool flag(std::string_view name) const {
    const Json* member = typed(name, Kind::bool_, "true or false");
    return member != nullptr && member->get_bool();
  }

  [[nodiscard]] Fields mapping(std::string_view name) const {
    return {typed(name, Kind::object, "a mapping"), fmt::format("{}{}.", path_, name), *fault_};
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names;
    if (mapping_ == nullptr) return names;
    for (const auto& member : mapping_->get_object()) names.emplace_back(member.key());
    return names;
  }

  [[nodiscard]] std::vector<std::string> texts(std::string_view name) const {
    std::vector<std::string> texts;
    for (const Json* item : items(name, Kind::string, "must hold only text: use quotes")) {
      texts.emplace_back(string_at(*item, ""));
    }
    return texts;
  }

  [[nodiscard]] std::vector<Fields> mappings(std::string_view name) const {
    std::vector<Fields> mappings;
    for (const Json* item : items(name, Kind::object, "must hold only mappings")) {
      mappings.emplace_back(item, fmt::format("{}{}[{}].", path_, name, mappings.size()), *fault_);
    }
    return mappings;
  }

 private:
  using Kind = boost::json::kind;

  [[nodiscard]] const Json* typed(std::string_view name, Kind kind, std::string_view wanted) const {
    const Json* member = any(name);
    if (member == nullptr || member->kind() == kind) return member;
    refuse(name, fmt::format("must be {}", wanted));
    return nullptr;
  }

  [[nodiscard]] std::vector<const Json*> items(std::string_view name, Kind kind,
                                               std::string_view complaint) const {
    std::vector<const Json*> items;
    const Json* list = typed(name, Kind::array, "a list");
    if (list == nullptr) return items;
    for (const Json& item : list->get_array()) {
      if (item.kind() != kind && !item.is_null()) refuse(name, complaint);
      items.push_back(&item);
    }
    return items;
  }

  const Json* mapping_;
  std::string path_;
  std::optional<Error>* fault_;
};

/// As in kubectl, ".." undoes the step before it even if that is a symbolic link.
fs::path beside(const fs::path& folder, const fs::path& file) {
  return file.empty() || file.is_absolute() ? file : (folder / file).lexically_normal();
}

/// A file under `name`, or base64 under its "-data" twin.
Material read_material(const Fields& fields, const std::string& name, const fs::path& folder) {
  const std::string twin = name + "-data";
  Material material{.file = beside(folder, fields.text(name))};
  auto data = decode_base64(fields.text(twin));
  if (!data) fields.refuse(twin, "is not base64");
  if (data) material.data = std::move(*data);
  if (!material.file.empty() && !material.data.empty()) {
    fields.refuse(name, fmt::format("and {} cannot both be set", twin));
  }
  return material;
}

ExecPlugin read_exec(const Fields& exec, const fs::path& folder) {
  ExecPlugin plugin{.api_version = exec.text("apiVersion"),
                    .command = exec.text("command"),
                    .args = exec.texts("args"),
                    .install_hint = std::string{trim(exec.text("installHint"))},
                    .provide_cluster_info = exec.flag("provideClusterInfo")};
  if (plugin.command.find('/') != std::string::npos) {
    plugin.command = beside(folder, plugin.command).string();
  }
  for (const Fields& variable : exec.mappings("env")) {
    plugin.env[variable.text("name")] = variable.text("value");
  }
  const std::string mode = exec.text("interactiveMode");
  if (mode.empty() || mode == "IfAvailable") {
    plugin.interactive_mode = InteractiveMode::if_available;
  } else if (mode == "Always") {
    plugin.interactive_mode = InteractiveMode::always;
  } else if (mode != "Never") {
    exec.refuse("interactiveMode", "must be Never, IfAvailable or Always");
  }
  return plugin;
}

OidcLogin read_auth_provider(const Fields& provider, const Kubeconfig::Entry& entry) {
  if (provider.text("name") != "oidc") {
    provider.refuse("name", "must be oidc: for any other provider, use its exec plugin");
  }
  const Fields settings = provider.mapping("config");
  // kubectl leaves this one path relative to the working directory, and lets the data win.
  Material authority{.file = settings.text("idp-certificate-authority")};
  const auto data = decode_base64(settings.text("idp-certificate-authority-data"));
  if (!data) settings.refuse("idp-certificate-authority-data", "is not base64");
  if (data && !data->empty()) authority = {.data = *data};
  return {.id_token = settings.text("id-token"),
          .refresh_token = settings.text("refresh-token"),
          .issuer_url = settings.text("idp-issuer-url"),
          .client_id = settings.text("client-id"),
          .client_secret = settings.text("client-secret"),
          .certificate_authority = std::move(authority),
          .kubeconfig = entry.file,
          .user = entry.name};
}

void read_credentials(const Fields& user, const Kubeconfig::Entry& entry, ClusterConfig& config) {
  const fs::path folder = entry.file.parent_path();
  config.client_certificate = read_material(user, "client-certificate", folder);
  if (!config.client_certificate.empty()) {
    config.client_key = read_material(user, "client-key", folder);
  }
  // A password in the server's URL takes the Authorization header first.
  if (config.username.empty()) {
    config.token = {.file = beside(folder, user.text("tokenFile")), .data = user.text("token")};
    config.username = user.text("username");
    config.password = user.text("password");
  }
  if (user.any("exec") != nullptr) config.exec = read_exec(user.mapping("exec"), folder);
  if (user.any("auth-provider") != nullptr) {
    config.oidc = read_auth_provider(user.mapping("auth-provider"), entry);
  }
}

Result<void> read_user(const Kubeconfig::Entry& entry, bool tls, ClusterConfig& config) {
  std::optional<Error> fault;
  const Fields user{&entry.fields, "", fault};
  if (tls) read_credentials(user, entry, config);
  config.impersonate = {
      .user = user.text("as"), .uid = user.text("as-uid"), .groups = user.texts("as-groups")};
  const Fields extra = user.mapping("as-user-extra");
  for (const auto& key : extra.names()) config.impersonate.extra[key] = extra.texts(key);
  if (fault) return *fault;

  if (auto lines = impersonation_lines(config.impersonate); !lines) return lines.error();
  // Loaded here as well as by the transport, because only here can an error name the entry.
  ClusterConfig alone = config;
  alone.certificate_authority = {};
  alone.insecure_skip_tls_verify = true;
  if (auto loaded = Credentials::create(std::move(alone), {}); !loaded) return loaded.error();
  return {};
}

/// kubectl speaks plain HTTP to any server that is given with no scheme. So do we, unless something
/// says that it has TLS: its settings, its port, or credentials that would cross a network.
bool means_plain_http(const std::string& host, const Fields& cluster, bool has_user) {
  const auto address = parse_host_port(host);
  return address && address->port != 443 && (!has_user || bypasses_proxy(*address, "")) &&
         cluster.text("certificate-authority").empty() &&
         cluster.text("certificate-authority-data").empty() &&
         cluster.text("tls-server-name").empty() && !cluster.flag("insecure-skip-tls-verify");
}

/// Sets the server, and takes a user name and password out of its URL.
Result<ServerUrl> read_server(const Fields& cluster, const std::string& default_server,
                              bool has_user, ClusterConfig& config) {
  std::string given = cluster.text("server");
  if (given.empty()) given = default_server;
  auto url = UrlSpelling::of(given);
  if (url.scheme.empty() && means_plain_http(url.host, cluster, has_user)) url.scheme = "http://";
  if (const auto login = Url::parse(fmt::format("http://{}host", url.userinfo))) {
    config.username = login->user;
    config.password = login->password;
    config.password_over_http = login->has_credentials();
    url.userinfo.clear();
  }
  config.server = url.text();
  auto server = parse_server_url(config.server);
  // What stands for the host may be part of a password.
  if (!server && given.find('@') != std::string::npos) {
    return Error{Errc::bad_input, "server is not a URL such as https://host:443/path"};
  }
  return server;
}

Result<void> read_trust(const Fields& cluster, const fs::path& folder, ClusterConfig& config) {
  Material& authority = config.certificate_authority;
  authority = read_material(cluster, "certificate-authority", folder);
  config.tls_server_name = cluster.text("tls-server-name");
  config.insecure_skip_tls_verify = cluster.flag("insecure-skip-tls-verify");
  if (auto checked = check_credentials(config); !checked) return checked;
  // For kubectl an empty file means the system's roots.
  if (std::error_code unknown; fs::file_size(authority.file, unknown) == 0) authority.file.clear();
  const auto material = read_tls_material(authority, {}, {});
  if (!material) return material.error();
  if (auto context = make_client_context(*material, false); !context) return context.error();
  return {};
}

/// Gives whether the server has TLS.
Result<bool> read_cluster(const Kubeconfig::Entry& entry, const std::string& default_server,
                          bool has_user, ClusterConfig& config) {
  std::optional<Error> fault;
  const Fields cluster{&entry.fields, "", fault};
  const auto server = read_server(cluster, default_server, has_user, config);
  config.proxy_url = cluster.text("proxy-url");
  config.disable_compression = cluster.flag("disable-compression");
  if (fault) return *fault;
  if (!server) return server.error();

  const auto proxy = choose_proxy(*server, UrlSpelling::of(config.proxy_url).text(), {});
  if (!proxy) return proxy.error();
  if (server->tls || (*proxy && (*proxy)->kind == Proxy::Kind::https)) {
    const auto trusted = read_trust(cluster, entry.file.parent_path(), config);
    if (fault) return *fault;
    if (!trusted) return trusted.error();
  }
  return server->tls;
}

Json exec_extension(const Kubeconfig::Entry& cluster) {
  std::optional<Error> ignored;
  for (const Fields& extension : Fields{&cluster.fields, "", ignored}.mappings("extensions")) {
    const Json* value = extension.any("extension");
    if (value != nullptr && extension.text("name") == "client.authentication.k8s.io/exec") {
      return *value;
    }
  }
  return nullptr;
}

/// Empty if there is no such entry or text.
std::string text_in(const Kubeconfig::Entry* entry, std::string_view pointer) {
  return entry != nullptr ? std::string{string_at(entry->fields, pointer)} : "";
}

}  // namespace

Result<void> Kubeconfig::add(const fs::path& file) {
  const auto text = read_text_file(file);
  if (!text) return text.error().during("kubeconfig");
  return add(file, *text);
}

Result<void> Kubeconfig::add(const fs::path& file, std::string_view text) {
  const std::string name = file.string();
  const auto documents = parse_yaml_documents(text, name);
  if (!documents) return documents.error();
  // kubectl reads only the first.
  const Json* document = documents->empty() ? nullptr : &documents->front().value;
  if (document != nullptr && !document->is_object()) {
    return Error{Errc::bad_input, "not a kubeconfig, which is a YAML mapping"}.during(name);
  }
  std::error_code no_working_folder;
  const fs::path absolute = fs::absolute(file, no_working_folder);

  std::optional<Error> fault;
  const Fields root{document, "", fault};
  if (const std::string kind = root.text("kind"); !kind.empty() && kind != "Config") {
    root.refuse("kind", fmt::format("is {}, so this is not a kubeconfig", kind));
  }
  const auto add_entries = [&](Entries& entries, const std::string& kind) {
    std::set<std::string> seen;
    for (const Fields& item : root.mappings(kind + "s")) {
      const std::string entry = item.text("name");
      if (!seen.insert(entry).second) item.refuse("name", fmt::format("repeats \"{}\"", entry));
      std::ignore = item.mapping(kind);
      const Json* fields = item.any(kind);
      entries.try_emplace(entry, Entry{.fields = fields != nullptr ? *fields : Json(),
                                       .name = entry,
                                       .file = absolute,
                                       .place = fmt::format("{}: {} \"{}\"", name, kind, entry)});
    }
  };
  add_entries(clusters_, "cluster");
  add_entries(users_, "user");
  add_entries(contexts_, "context");
  if (current_context_.empty()) current_context_ = root.text("current-context");
  if (fault) return fault->during(name);
  files_.push_back(name);
  return {};
}

Kubeconfig::Selection Kubeconfig::select(const std::string& context) const {
  const auto find = [](const Entries& entries, const std::string& name) {
    const auto found = entries.find(name);
    return found != entries.end() ? &found->second : nullptr;
  };
  // A name that is left out is the empty one, which an entry may have.
  Selection chosen{.name = context.empty() ? current_context_ : context};
  chosen.context = find(contexts_, chosen.name);
  chosen.cluster = find(clusters_, text_in(chosen.context, "/cluster"));
  chosen.user = find(users_, text_in(chosen.context, "/user"));
  return chosen;
}

bool Kubeconfig::is_blank(const std::string& context) const {
  const Selection chosen = select(context);
  const Json* server =
      chosen.cluster != nullptr ? find_at(chosen.cluster->fields, "/server") : nullptr;
  return (chosen.context != nullptr || chosen.name.empty()) &&
         (server == nullptr || server->is_null() || *server == "") &&
         text_in(chosen.cluster, "/proxy-url").empty() && text_in(chosen.user, "/as").empty();
}

std::string Kubeconfig::namespace_of(const std::string& context) const {
  return text_in(select(context).context, "/namespace");
}

Error Kubeconfig::missing(const Entries& entries, std::string_view kind,
                          const std::string& name) const {
  constexpr std::size_t most_names = 8;
  std::vector<std::string> names;
  for (const auto& [known, entry] : entries) {
    if (names.size() < most_names) names.push_back(fmt::format("\"{}\"", known));
  }
  if (entries.size() > most_names) names.emplace_back("and others");
  std::string why = name.empty() ? fmt::format("no {} is chosen", kind)
                                 : fmt::format("there is no {} named \"{}\"", kind, name);
  why += names.empty() ? "; none is defined" : fmt::format("; it has {}", fmt::join(names, ", "));
  return Error{Errc::bad_input, std::move(why)}.during(fmt::format("{}", fmt::join(files_, ", ")));
}

Result<ClusterConfig> Kubeconfig::resolve(const std::string& context,
                                          const std::string& default_server) const {
  const Selection chosen = select(context);
  const bool has_cluster = chosen.cluster != nullptr || !default_server.empty();
  if (chosen.context == nullptr && !(chosen.name.empty() && has_cluster)) {
    return missing(contexts_, "context", chosen.name);
  }
  std::optional<Error> fault;
  const Fields fields{chosen.context != nullptr ? &chosen.context->fields : nullptr, "", fault};
  const std::string cluster_name = fields.text("cluster");
  const std::string user_name = fields.text("user");
  ClusterConfig config;
  if (std::string space = fields.text("namespace"); !space.empty()) {
    config.default_namespace = std::move(space);
  }
  if (fault && chosen.context != nullptr) return fault->during(chosen.context->place);
  if (!has_cluster) return missing(clusters_, "cluster", cluster_name);

  const Entry cluster =
      chosen.cluster != nullptr ? *chosen.cluster : Entry{.place = "KUBERNETES_MASTER"};
  const JsonObject* user = chosen.user != nullptr ? chosen.user->fields.if_object() : nullptr;
  const auto tls = read_cluster(cluster, default_server, user != nullptr && !user->empty(), config);
  if (!tls) return tls.error().during(cluster.place);
  if (chosen.user != nullptr) {
    const auto read = read_user(*chosen.user, *tls, config);
    if (!read) return read.error().during(chosen.user->place);
  } else if (*tls && !user_name.empty()) {
    return missing(users_, "user", user_name);
  }
  if (config.exec) config.exec->cluster_extension = exec_extension(cluster);
  return config;
}

}  // namespace keelson::wire
