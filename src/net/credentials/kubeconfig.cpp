#include "net/credentials/kubeconfig.hpp"
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "net/credentials/credentials.hpp"
#include "net/http/address.hpp"
#include "net/http/message.hpp"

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
      texts.emplace_back(item->get_string());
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
      if (item.kind() == kind) items.push_back(&item);
      if (item.kind() != kind) refuse(name, complaint);
    }
    return items;
  }

  const Json* mapping_;
  std::string path_;
  std::optional<Error>* fault_;
};

fs::path beside(const fs::path& folder, const std::string& file) {
  return file.empty() ? fs::path{} : folder / file;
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
  if (!mode.empty() && mode != "Never" && mode != "IfAvailable") {
    exec.refuse("interactiveMode", "must be Never or IfAvailable: the plugin gets no terminal");
  }
  return plugin;
}

Result<void> read_user(const Kubeconfig::Entry& entry, ClusterConfig& config) {
  std::optional<Error> fault;
  const Fields user{&entry.fields, "", fault};
  if (user.any("auth-provider") != nullptr) {
    user.refuse("auth-provider", "is not supported: use an exec credential plugin");
  }
  config.client_certificate = read_material(user, "client-certificate", entry.folder);
  config.client_key = read_material(user, "client-key", entry.folder);
  config.token = {.file = beside(entry.folder, user.text("tokenFile")), .data = user.text("token")};
  config.username = user.text("username");
  config.password = user.text("password");
  if (user.any("exec") != nullptr) config.exec = read_exec(user.mapping("exec"), entry.folder);
  config.impersonate = {
      .user = user.text("as"), .uid = user.text("as-uid"), .groups = user.texts("as-groups")};
  const Fields extra = user.mapping("as-user-extra");
  for (const auto& key : extra.names()) config.impersonate.extra[key] = extra.texts(key);
  if (fault) return *fault;

  if (auto lines = impersonation_lines(config.impersonate); !lines) return lines.error();
  if (auto checked = check_credentials(config); !checked) return checked;
  if (config.client_certificate.empty() && config.token.empty()) return {};
  // Loaded here as well as by the transport, because only here can an error name the entry.
  ClusterConfig alone = config;
  alone.server = "https://localhost";
  alone.insecure_skip_tls_verify = true;
  if (auto loaded = Credentials::create(std::move(alone), {}); !loaded) return loaded.error();
  return {};
}

Result<void> read_cluster(const Kubeconfig::Entry& entry, ClusterConfig& config) {
  std::optional<Error> fault;
  const Fields cluster{&entry.fields, "", fault};
  config.server = cluster.text("server");
  config.certificate_authority = read_material(cluster, "certificate-authority", entry.folder);
  config.tls_server_name = cluster.text("tls-server-name");
  config.insecure_skip_tls_verify = cluster.flag("insecure-skip-tls-verify");
  config.proxy_url = cluster.text("proxy-url");
  config.disable_compression = cluster.flag("disable-compression");
  for (const Fields& extension : cluster.mappings("extensions")) {
    const Json* value = extension.any("extension");
    if (config.exec && value != nullptr &&
        extension.text("name") == "client.authentication.k8s.io/exec") {
      config.exec->cluster_extension = *value;
    }
  }
  if (fault) return *fault;

  const auto server = parse_server_url(config.server);
  if (!server) return server.error();
  if (auto proxy = choose_proxy(*server, config.proxy_url, {}); !proxy) return proxy.error();
  if (auto checked = check_credentials(config); !checked) return checked;
  const auto authority = read_tls_material(config.certificate_authority, {}, {});
  if (!authority) return authority.error();
  if (auto context = make_client_context(*authority, false); !context) return context.error();
  return {};
}

}  // namespace

Result<void> Kubeconfig::add(const fs::path& file) {
  const auto text = read_text_file(file);
  if (!text) return text.error().during("kubeconfig");
  return add(file, *text);
}

Result<void> Kubeconfig::add(const fs::path& file, std::string_view text) {
  const std::string name = file.string();
  const auto document = parse_yaml(text, name);
  if (!document) return document.error();
  if (!document->is_object() && !document->is_null()) {
    return Error{Errc::bad_input, "not a kubeconfig, which is a YAML mapping"}.during(name);
  }
  std::error_code no_working_folder;
  const fs::path folder = fs::absolute(file, no_working_folder).parent_path();

  std::optional<Error> fault;
  const Fields root{&*document, "", fault};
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
                                       .folder = folder,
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

std::string Kubeconfig::file_names() const { return fmt::format("{}", fmt::join(files_, ", ")); }

Result<const Kubeconfig::Entry*> Kubeconfig::find(const Entries& entries, std::string_view kind,
                                                  const std::string& name) const {
  if (const auto found = entries.find(name); found != entries.end()) return &found->second;
  constexpr std::size_t most_names = 8;
  std::vector<std::string> names;
  for (const auto& [known, entry] : entries) {
    if (names.size() < most_names) names.push_back(fmt::format("\"{}\"", known));
  }
  if (entries.size() > most_names) names.emplace_back("and others");
  std::string why = name.empty() ? fmt::format("no {} is chosen", kind)
                                 : fmt::format("there is no {} named \"{}\"", kind, name);
  why += names.empty() ? "; none is defined" : fmt::format("; it has {}", fmt::join(names, ", "));
  return Error{Errc::bad_input, std::move(why)}.during(file_names());
}

Result<ClusterConfig> Kubeconfig::resolve(std::string context) const {
  if (context.empty()) context = current_context_;
  const auto chosen = find(contexts_, "context", context);
  if (!chosen) return chosen.error();
  std::optional<Error> fault;
  const Fields fields{&(*chosen)->fields, "", fault};
  const std::string user_name = fields.text("user");
  const auto cluster = find(clusters_, "cluster", fields.text("cluster"));
  ClusterConfig config;
  if (std::string space = fields.text("namespace"); !space.empty()) {
    config.default_namespace = std::move(space);
  }
  if (fault) return fault->during((*chosen)->place);
  if (!cluster) return cluster.error();

  if (!user_name.empty()) {
    const auto user = find(users_, "user", user_name);
    if (!user) return user.error();
    if (auto read = read_user(**user, config); !read) return read.error().during((*user)->place);
  }
  if (auto read = read_cluster(**cluster, config); !read) {
    return read.error().during((*cluster)->place);
  }
  return config;
}

}  // namespace keelson::wire
