#include <keelson/api/admissionregistration_v1.hpp>
#include <keelson/api/apiextensions_v1.hpp>
#include <keelson/api/apiregistration_v1.hpp>
#include <keelson/api/apps_v1.hpp>
#include <keelson/api/authentication_v1.hpp>
#include <keelson/api/authorization_v1.hpp>
#include <keelson/api/autoscaling_v1.hpp>
#include <keelson/api/autoscaling_v2.hpp>
#include <keelson/api/batch_v1.hpp>
#include <keelson/api/certificates_v1.hpp>
#include <keelson/api/coordination_v1.hpp>
#include <keelson/api/core_v1.hpp>
#include <keelson/api/discovery_v1.hpp>
#include <keelson/api/events_v1.hpp>
#include <keelson/api/flowcontrol_v1.hpp>
#include <keelson/api/flowcontrol_v1beta3.hpp>
#include <keelson/api/networking_v1.hpp>
#include <keelson/api/node_v1.hpp>
#include <keelson/api/policy_v1.hpp>
#include <keelson/api/rbac_v1.hpp>
#include <keelson/api/resource_v1.hpp>
#include <keelson/api/scheduling_v1.hpp>
#include <keelson/api/storage_v1.hpp>
#include <keelson/cache.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/text.hpp>
#include "e2e/protobuf/full_cluster.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>

#include <set>
#include <sstream>

namespace keelson::test {
namespace {

using namespace api;
using EveryKind = boost::mp11::mp_list<
    core_v1::Binding, core_v1::ComponentStatus, core_v1::ConfigMap, core_v1::Endpoints,
    core_v1::Event, core_v1::LimitRange, core_v1::Namespace, core_v1::Node,
    core_v1::PersistentVolume, core_v1::PersistentVolumeClaim, core_v1::Pod, core_v1::PodTemplate,
    core_v1::ReplicationController, core_v1::ResourceQuota, core_v1::Secret, core_v1::Service,
    core_v1::ServiceAccount, admissionregistration_v1::MutatingAdmissionPolicy,
    admissionregistration_v1::MutatingAdmissionPolicyBinding,
    admissionregistration_v1::MutatingWebhookConfiguration,
    admissionregistration_v1::ValidatingAdmissionPolicy,
    admissionregistration_v1::ValidatingAdmissionPolicyBinding,
    admissionregistration_v1::ValidatingWebhookConfiguration,
    apiextensions_v1::CustomResourceDefinition, apiregistration_v1::APIService,
    apps_v1::ControllerRevision, apps_v1::DaemonSet, apps_v1::Deployment, apps_v1::ReplicaSet,
    apps_v1::StatefulSet, authentication_v1::SelfSubjectReview, authentication_v1::TokenRequest,
    authentication_v1::TokenReview, authorization_v1::LocalSubjectAccessReview,
    authorization_v1::SelfSubjectAccessReview, authorization_v1::SelfSubjectRulesReview,
    authorization_v1::SubjectAccessReview, autoscaling_v1::HorizontalPodAutoscaler,
    autoscaling_v1::Scale, autoscaling_v2::HorizontalPodAutoscaler, batch_v1::CronJob,
    batch_v1::Job, certificates_v1::CertificateSigningRequest, coordination_v1::Lease,
    discovery_v1::EndpointSlice, events_v1::Event, flowcontrol_v1::FlowSchema,
    flowcontrol_v1::PriorityLevelConfiguration, flowcontrol_v1beta3::FlowSchema,
    flowcontrol_v1beta3::PriorityLevelConfiguration, networking_v1::IPAddress,
    networking_v1::Ingress, networking_v1::IngressClass, networking_v1::NetworkPolicy,
    networking_v1::ServiceCIDR, node_v1::RuntimeClass, policy_v1::Eviction,
    policy_v1::PodDisruptionBudget, rbac_v1::ClusterRole, rbac_v1::ClusterRoleBinding,
    rbac_v1::Role, rbac_v1::RoleBinding, resource_v1::DeviceClass, resource_v1::ResourceClaim,
    resource_v1::ResourceClaimTemplate, resource_v1::ResourceSlice, scheduling_v1::PriorityClass,
    storage_v1::CSIDriver, storage_v1::CSINode, storage_v1::CSIStorageCapacity,
    storage_v1::StorageClass, storage_v1::VolumeAttachment, storage_v1::VolumeAttributesClass>;

struct TypedKind {
  Result<Json> (*round_trip)(const Json&);
  Result<Json> (*from_entry)(const Entry&);
};

template <class T>
Result<Json> through_struct(const Entry& entry) {
  const auto object = entry.as<T>();
  if (!object) return object.error();
  return to_json(*object);
}

template <class... T>
std::map<Kind, TypedKind> typed_kinds(boost::mp11::mp_list<T...> /*kinds*/) {
  return {{kind_of<T>(), {detail::view_as<T>, through_struct<T>}}...};
}

const std::map<Kind, TypedKind> typed = typed_kinds(EveryKind{});

/// Each value that is not empty, by its place.
void gather_leaves(const Json& value, const std::string& at, std::set<std::string>& leaves) {
  if (const JsonObject* members = value.if_object()) {
    for (const auto& [name, held] : *members) {
      if (name != "managedFields") gather_leaves(held, at + '/' + std::string{name}, leaves);
    }
  } else if (const JsonArray* elements = value.if_array()) {
    for (std::size_t index = 0; index < elements->size(); ++index)
      gather_leaves((*elements)[index], fmt::format("{}/{}", at, index), leaves);
  } else if (!detail::is_empty_value(value)) {
    leaves.insert(at + '=' + to_text(value));
  }
}

std::set<std::string> lost_from(const Json& before, const Json& after) {
  std::set<std::string> lost;
  std::set<std::string> kept;
  gather_leaves(before, "", lost);
  gather_leaves(after, "", kept);
  for (const std::string& leaf : kept) lost.erase(leaf);
  return lost;
}

TEST_CASE("every resource of a stable version has a struct", "[types]") {
  const auto file = upstream_data("wire/kinds.tsv");
  if (!file) return;
  std::istringstream lines{must(read_text_file(*file))};
  std::size_t resources = 0;
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string> cells;
    boost::algorithm::split(cells, line, [](char letter) { return letter == '\t'; });
    if (cells[4].empty() || cells[1].size() > 2) continue;
    INFO(line);
    CHECK(typed.contains({cells[0] + (cells[0].empty() ? "" : "/") + cells[1], cells[2]}));
    ++resources;
  }
  CHECK(resources > 60);
}

TEST_CASE("a struct keeps every field of upstream's filled-in objects", "[types]") {
  const auto folder = upstream_data("wire/pairs");
  if (!folder) return;
  std::size_t tried = 0;
  for (const std::filesystem::path path : std::filesystem::directory_iterator{*folder}) {
    if (path.extension() != ".json") continue;
    std::string text = must(read_text_file(path));
    // These two members are enums.
    boost::algorithm::replace_all(text, R"("operatorValue")", R"("NotIn")");
    boost::algorithm::replace_all(text, R"("statusValue")", R"("False")");
    const Object whole{json(text)};
    const auto kind = typed.find(whole.kind());
    if (kind == typed.end()) continue;
    INFO(path);
    CHECK(lost_from(whole.json, must(kind->second.round_trip(whole.json))).empty());
    ++tried;
  }
  CHECK(tried + 1 == typed.size());  // There is none of an APIService.
}

TEST_CASE("a struct holds all of a stored object, from JSON and from the cache", "[types]") {
  const testkit::Runner runner;
  const Client client = must(Client::create(runner.executor(), full_cluster().config(),
                                            {.log = Logger{LogFormat::text, LogLevel::error}}));
  std::size_t filled = 0;
  for (const auto& [kind, codec] : typed) {
    const auto resource = runner.run(client.resolve(kind));
    if (!resource || std::ranges::count((*resource)->verbs, "watch") == 0) continue;
    INFO(kind);
    Cache cache;
    const auto store = cache.watch(kind);
    const auto running = runner.start(cache.run(client));
    must(runner.run(store.wait_for_sync()));
    const auto entries = must(store.entries());
    filled += entries.empty() ? 0 : 1;
    for (const Ref<Entry>& entry : entries) {
      const Json whole = json(must(entry->json()));
      const Json again = must(codec.round_trip(whole));
      CHECK(lost_from(whole, again).empty());
      CHECK(must(codec.from_entry(*entry)) == again);
    }
  }
  CHECK(filled >= 50);
}

TEST_CASE("public projects' Pod templates mean the same after a round trip", "[types]") {
  const auto file = upstream_data("workloads/templates.jsonl");
  if (!file) return;
  const testkit::Runner runner;
  const Client client = must(Client::create(runner.executor(), full_cluster().config(),
                                            {.log = Logger{LogFormat::text, LogLevel::error}}));
  std::istringstream lines{must(read_text_file(*file))};
  std::size_t stored = 0;
  for (std::string line; std::getline(lines, line);) {
    const Json pod = json(line).at("template");
    const std::string name = fmt::format("whole-{}", stored);
    const auto whole = runner.run(client.create(Object{{{"apiVersion", "v1"},
                                                        {"kind", "PodTemplate"},
                                                        {"metadata", JsonObject{{"name", name}}},
                                                        {"template", pod}}}));
    if (!whole) continue;  // It holds a placeholder.
    const core_v1::PodTemplate copy{.metadata = {.name = fmt::format("copy-{}", stored++)},
                                    .template_ = must(from_json<PodTemplateSpec>(pod))};
    const Json copied = must(runner.run(client.create(Object{to_json(copy)}))).json;
    // Go has a pointer for these, and an empty one means the same as none.
    const auto meaning = [](const Json& object) {
      std::string text = to_text(object.at("template"));
      for (const char* empty : {R"(,"securityContext":{})", R"("capabilities":{},)"})
        boost::algorithm::erase_all(text, empty);
      return text;
    };
    CHECK(meaning(copied) == meaning(whole->json));
  }
  CHECK(stored > 100);
}

}  // namespace
}  // namespace keelson::test
