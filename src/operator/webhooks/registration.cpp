#include "operator/webhooks/registration.hpp"

#include <keelson/api/admissionregistration_v1.hpp>
#include "actors/manager/manager_state.hpp"
#include "actors/webhook/managed.hpp"
#include "model/object/discovery_documents.hpp"
#include "model/schema/resource_names.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::program {
namespace {

namespace admission = api::admissionregistration_v1;
using detail::WebhookAccess;

constexpr std::int32_t service_port = 443;

bool has_route(const Operator& program, bool mutates) {
  return std::ranges::any_of(WebhookAccess::routes(program.webhooks),
                             [&](const auto& route) { return route.second.mutates == mutates; });
}

admission::WebhookClientConfig client_config(const std::string& path, const Names& names,
                                             const Settings& settings) {
  admission::WebhookClientConfig config;
  if (settings.webhook_url.empty()) {
    config.service = {.ns = names.ns, .name = names.webhook(), .path = path, .port = service_port};
  } else {
    config.url = settings.webhook_url + path;
  }
  return config;
}

Annotations injection_request(const Names& names, const Settings& settings) {
  if (!settings.cert_manager) return {};
  return {{"cert-manager.io/inject-ca-from", names.ns + '/' + names.webhook()}};
}

/// It starts "a.b" for the path "/a/b".
std::string webhook_name(std::string path, const Names& names) {
  std::ranges::replace(path, '/', '.');
  while (path.ends_with('.')) path.pop_back();
  return fmt::format("{}.{}", path.empty() ? "root" : path.substr(1), names.webhook_host());
}

admission::RuleWithOperations rule_of(const WebhookRegistration& when, const Resource& resource) {
  static constexpr std::array spellings{"CREATE", "UPDATE", "DELETE", "CONNECT"};
  admission::RuleWithOperations rule{
      .api_groups = {when.kind.group},
      .api_versions = detail::version_choices(when.kind),
      .resources = {when.subresource.empty() ? resource.plural
                                             : resource.plural + '/' + when.subresource}};
  for (const AdmissionOperation operation : when.operations)
    rule.operations.emplace_back(spellings.at(static_cast<std::size_t>(operation)));
  if (std::ranges::count(rule.api_versions, "*") > 0) rule.api_versions = {"*"};
  return rule;
}

/// Else a hook for Pods, say, would keep out the very Pods that are to serve it.
admission::MatchCondition not_its_own_objects(const Names& names) {
  return {
      "not-the-operator-itself",
      fmt::format("!has(request.namespace) || request.namespace != '{0}' || "
                  "!([object, oldObject].exists(o, o != null && has(o.metadata) && "
                  "(has(o.metadata.name) && o.metadata.name.startsWith('{1}') || "
                  "has(o.metadata.generateName) && o.metadata.generateName.startsWith('{1}'))))",
                  names.ns, names.name)};
}

template <class Configuration>
Json configuration_of(const Operator& program, const Settings& settings, const Manager& manager) {
  const Names names{program.name, settings.ns};
  Configuration configuration{.metadata = {.name = names.cluster_wide(),
                                           .labels = names.labels(),
                                           .annotations = injection_request(names, settings)}};
  for (const auto& [path, route] : WebhookAccess::routes(program.webhooks)) {
    if (route.mutates != std::same_as<Configuration, admission::MutatingWebhookConfiguration>)
      continue;
    const WebhookRegistration& when = route.when;
    auto& hook = configuration.webhooks.emplace_back();
    hook.name = webhook_name(path, names);
    hook.client_config = client_config(path, names, settings);
    hook.rules = {rule_of(
        when, detail::ManagerAccess::state(manager).rights->resource_of(when.kind).value())};
    hook.failure_policy = when.ignore_failure ? "Ignore" : "Fail";
    hook.side_effects = "NoneOnDryRun";
    hook.timeout_seconds =
        static_cast<std::int32_t>(std::chrono::ceil<std::chrono::seconds>(when.timeout).count());
    hook.admission_review_versions = {"v1"};
    LabelSelector namespaces = when.namespaces;
    if (const auto& watched = manager.options().namespaces; !watched.empty())
      namespaces.match_expressions.push_back(
          {"kubernetes.io/metadata.name", SelectorOperator::In, watched});
    const LabelSelector selected =
        LabelSelector::parse(manager.options().namespace_selector).value();
    for (const auto& [label, value] : selected.match_labels)
      namespaces.match_expressions.push_back({label, SelectorOperator::In, {value}});
    std::ranges::copy(selected.match_expressions, std::back_inserter(namespaces.match_expressions));
    if (namespaces != LabelSelector{}) hook.namespace_selector = std::move(namespaces);
    if (when.objects != LabelSelector{}) hook.object_selector = when.objects;
    if (detail::built_in_resource(when.kind)) hook.match_conditions = {not_its_own_objects(names)};
  }
  return to_json(configuration);
}

std::vector<Json> cert_manager_objects(const Names& names, const ObjectMeta& metadata) {
  const auto object = [&](const char* kind, JsonObject spec) {
    return Json(JsonObject{{"apiVersion", "cert-manager.io/v1"},
                           {"kind", kind},
                           {"metadata", to_json(metadata)},
                           {"spec", std::move(spec)}});
  };
  return {object("Issuer", {{"selfSigned", JsonObject{}}}),
          object("Certificate",
                 {{"secretName", names.webhook()},
                  {"dnsNames", to_json(std::vector{names.webhook_host()})},
                  {"issuerRef", JsonObject{{"kind", "Issuer"}, {"name", metadata.name}}}})};
}

}  // namespace

bool has_webhooks(const Operator& program) {
  return !WebhookAccess::routes(program.webhooks).empty() ||
         std::ranges::any_of(program.definitions, &AnyCrd::converts);
}

std::vector<ObjectRef> webhook_callers(const Operator& program, const Names& names) {
  std::vector<ObjectRef> callers;
  const Key key{.name = names.cluster_wide()};
  if (has_route(program, true))
    callers.push_back({kind_of<admission::MutatingWebhookConfiguration>(), key});
  if (has_route(program, false))
    callers.push_back({kind_of<admission::ValidatingWebhookConfiguration>(), key});
  for (const AnyCrd& crd : program.definitions) {
    if (crd.converts()) {
      callers.push_back({{"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
                         {.name = definition_name(crd)}});
    }
  }
  return callers;
}

Json definition_with_conversion(const AnyCrd& crd, const Names& names, const Settings& settings) {
  Json definition = crd.manifest().value();
  if (!crd.converts()) return definition;
  const JsonObject webhook{
      {"clientConfig", to_json(client_config(conversion_path(crd), names, settings))},
      {"conversionReviewVersions", to_json(std::vector<std::string>{"v1"})}};
  definition.at("spec").as_object()["conversion"] =
      JsonObject{{"strategy", "Webhook"}, {"webhook", webhook}};
  merge_into(definition.at("metadata"),
             to_json(ObjectMeta{.annotations = injection_request(names, settings)}));
  return definition;
}

std::vector<Json> webhook_objects(const Operator& program, const Settings& settings,
                                  const Manager& manager) {
  const Names names{program.name, settings.ns};
  const ObjectMeta metadata{.name = names.webhook(), .ns = names.ns, .labels = names.labels()};
  std::vector<Json> objects;
  if (settings.cert_manager) objects = cert_manager_objects(names, metadata);
  if (settings.webhook_url.empty()) {
    objects.push_back(to_json(Service{
        .metadata = metadata,
        .spec = {.selector = names.labels(),
                 .ports = {{.name = "https", .port = service_port, .target_port = "webhook"}}}}));
  }
  if (has_route(program, true))
    objects.push_back(
        configuration_of<admission::MutatingWebhookConfiguration>(program, settings, manager));
  if (has_route(program, false))
    objects.push_back(
        configuration_of<admission::ValidatingWebhookConfiguration>(program, settings, manager));
  return objects;
}

}  // namespace keelson::program
