#include <fmt/format.h>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>

#include <algorithm>
#include <span>

#include "bench/common/dice.hpp"
#include "bench/common/pods.hpp"
#include "bench/common/workloads.hpp"

/// \file
/// Does to a Pod template what its controller, the API server, the scheduler and a kubelet would.

namespace keelson::bench {
namespace {

constexpr std::size_t namespaces = 40;
constexpr std::string_view account_volume = "kube-api-access-";

std::span<Json> list_in(JsonObject& holder, std::string_view name) {
  Json* list = holder.if_contains(name);
  if (list == nullptr || !list->is_array()) return {};
  return {list->get_array().data(), list->get_array().size()};
}

JsonObject& object_in(JsonObject& holder, std::string_view name) {
  Json& member = holder[name];
  return member.is_object() ? member.get_object() : member.emplace_object();
}

void add_defaults(Json& holder, const JsonObject& defaults) {
  if (!holder.is_object()) return;
  for (const auto& [name, value] : defaults) holder.get_object().emplace(name, value);
}

/// In place of any that a Pod had already.
void add_account_item(JsonObject& holder, std::string_view list, JsonObject item) {
  JsonArray items;
  for (const Json& each : list_in(holder, list)) {
    if (!string_at(each, "/name").starts_with(account_volume)) items.push_back(each);
  }
  item["name"] = fmt::format("{}{}", account_volume, placeholder(Slot::volume));
  items.push_back(std::move(item));
  holder[list] = std::move(items);
}

void default_container(Json& json) {
  add_defaults(json, {{"terminationMessagePath", "/dev/termination-log"},
                      {"terminationMessagePolicy", "File"},
                      {"imagePullPolicy", "IfNotPresent"}});
  JsonObject& container = json.as_object();
  for (Json& port : list_in(container, "ports")) add_defaults(port, {{"protocol", "TCP"}});
  for (const char* name : {"livenessProbe", "readinessProbe", "startupProbe"}) {
    if (Json* probe = container.if_contains(name)) {
      add_defaults(*probe, {{"timeoutSeconds", 1},
                            {"periodSeconds", 10},
                            {"successThreshold", 1},
                            {"failureThreshold", 3}});
    }
  }
  for (auto& amounts : object_in(container, "resources")) {
    if (!amounts.value().is_object()) continue;
    for (auto& amount : amounts.value().get_object()) {
      if (amount.value().is_number()) amount.value() = to_text(amount.value());
    }
  }
  add_account_item(
      container, "volumeMounts",
      {{"readOnly", true}, {"mountPath", "/var/run/secrets/kubernetes.io/serviceaccount"}});
}

Json scheduled_spec(Json json) {
  add_defaults(json, {{"restartPolicy", "Always"},
                      {"terminationGracePeriodSeconds", 30},
                      {"dnsPolicy", "ClusterFirst"},
                      {"serviceAccountName", "default"},
                      {"securityContext", JsonObject{}},
                      {"schedulerName", "default-scheduler"},
                      {"enableServiceLinks", true},
                      {"tolerations", JsonArray{}}});
  JsonObject& spec = json.as_object();
  // A server works these out from a PriorityClass, and refuses a Pod that names one it lacks.
  for (const char* name : {"priorityClassName", "priority", "preemptionPolicy"}) spec.erase(name);
  spec["serviceAccount"] = Json(spec["serviceAccountName"]);
  spec["nodeName"] = placeholder(Slot::node) + ".eu-west-1.compute.internal";
  for (const char* list : {"initContainers", "containers"}) {
    for (Json& container : list_in(spec, list)) {
      if (container.is_object()) default_container(container);
    }
  }
  add_account_item(spec, "volumes",
                   parse_yaml(R"(
projected:
  defaultMode: 420
  sources:
  - serviceAccountToken: {expirationSeconds: 3607, path: token}
  - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
  - downwardAPI:
      items: [{path: namespace, fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}}])")
                       ->as_object());
  JsonArray* tolerations = spec["tolerations"].if_array();
  for (const char* taint : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    if (tolerations == nullptr || to_text(*tolerations).find(taint) != std::string::npos) continue;
    tolerations->push_back(JsonObject{{"key", taint},
                                      {"operator", "Exists"},
                                      {"effect", "NoExecute"},
                                      {"tolerationSeconds", 300}});
  }
  return json;
}

JsonObject container_status(JsonObject& container, bool init, Dice& dice) {
  const std::string image{string_at(container["image"], "")};
  const std::string id = "containerd://" + placeholder(Slot::container_id);
  JsonObject state{{"startedAt", placeholder(Slot::started)}};
  if (init) {
    state.insert(
        {{"exitCode", 0}, {"reason", "Completed"}, {"finishedAt", placeholder(Slot::started)}});
  }
  JsonArray mounts;
  for (const Json& mount : list_in(container, "volumeMounts")) {
    mounts.push_back(JsonObject{{"name", string_at(mount, "/name")},
                                {"mountPath", string_at(mount, "/mountPath")}});
  }
  JsonObject status{
      {"name", container["name"]},
      {"lastState", JsonObject{}},
      {"ready", true},
      {"restartCount", 0},
      {"image", image},
      {"imageID", fmt::format("{}@sha256:{}", image.substr(0, image.rfind(':')), dice.hex(64))},
      {"containerID", id},
      {"started", !init},
      {"resources", container["resources"]}};
  object_in(status, "state")[init ? "terminated" : "running"] = std::move(state);
  status["volumeMounts"] = std::move(mounts);
  return status;
}

JsonObject running_status(JsonObject& spec, Dice& dice) {
  JsonObject status{{"observedGeneration", 1},
                    {"phase", "Running"},
                    {"hostIP", placeholder(Slot::host_ip)},
                    {"podIP", placeholder(Slot::pod_ip)},
                    {"startTime", placeholder(Slot::created)},
                    {"qosClass", "Burstable"}};
  for (const auto& [list, slot] : {std::pair{"hostIPs", Slot::host_ip}, {"podIPs", Slot::pod_ip}})
    status[list].emplace_array().emplace_back(JsonObject{}).as_object()["ip"] = placeholder(slot);
  JsonArray conditions;
  for (const auto& [type, since] : {std::pair{"PodReadyToStartContainers", Slot::started},
                                    {"Initialized", Slot::created},
                                    {"Ready", Slot::ready},
                                    {"ContainersReady", Slot::ready},
                                    {"PodScheduled", Slot::created}}) {
    conditions.push_back(JsonObject{{"type", type},
                                    {"observedGeneration", 1},
                                    {"status", "True"},
                                    {"lastProbeTime", nullptr},
                                    {"lastTransitionTime", placeholder(since)}});
  }
  status["conditions"] = std::move(conditions);
  // In the order of protobuf, so that either encoding gives a container the same id.
  for (const bool init : {false, true}) {
    JsonArray all;
    for (Json& container : list_in(spec, init ? "initContainers" : "containers")) {
      if (container.is_object())
        all.push_back(container_status(container.get_object(), init, dice));
    }
    if (!all.empty()) status[init ? "initContainerStatuses" : "containerStatuses"] = std::move(all);
  }
  return status;
}

/// Much as the server records them. It takes lists with no key of these few for atomic.
JsonObject field_set(const Json& value) {
  JsonObject set;
  if (const JsonObject* members = value.if_object()) {
    for (const auto& [name, member] : *members) {
      set[fmt::format("f:{}", std::string_view{name})] =
          name.ends_with("Statuses") ? JsonObject{} : field_set(member);
    }
  } else if (const JsonArray* items = value.if_array()) {
    for (const Json& item : *items) {
      for (const char* key : {"mountPath", "containerPort", "name", "type", "ip"}) {
        const Json* found = item.is_object() ? item.get_object().if_contains(key) : nullptr;
        if (found == nullptr) continue;
        JsonObject inner = field_set(item);
        inner["."].emplace_object();
        set[fmt::format(R"(k:{{"{}":{}}})", key, to_text(*found))] = std::move(inner);
        break;
      }
    }
  }
  return set;
}

JsonObject managed_by(const char* manager, const JsonObject& fields) {
  return {{"manager", manager},       {"operation", "Update"},
          {"apiVersion", "v1"},       {"time", placeholder(Slot::created)},
          {"fieldsType", "FieldsV1"}, {"fieldsV1", field_set(fields)}};
}

}  // namespace

Json running_sample(const Workload& workload, std::size_t number) {
  Dice dice{~number};
  std::string stem = lower_case(workload.name.substr(0, 30));
  std::erase_if(stem, [](char letter) { return letter < 'a' || letter > 'z'; });
  const std::string owner = fmt::format("{}{}-{}", stem, number, dice.letters(10));
  JsonObject metadata{{"generateName", owner + '-'}};
  for (const char* name : {"labels", "annotations"}) {
    const Json* given = find_at(workload.metadata, fmt::format("/{}", name));
    if (given != nullptr && given->is_object() && !given->get_object().empty())
      metadata[name] = *given;
  }
  JsonObject& labels = object_in(metadata, "labels");
  labels[index_label] = placeholder(Slot::index);
  labels[revision_label] = placeholder(Slot::revision);
  labels[answered_label] = placeholder(Slot::answered);
  if (!workload.owner.empty()) {
    metadata["ownerReferences"].emplace_array().push_back(
        JsonObject{{"apiVersion", workload.owner == "Job" ? "batch/v1" : "apps/v1"},
                   {"kind", workload.owner},
                   {"name", owner},
                   {"uid", dice.uid()},
                   {"controller", true},
                   {"blockOwnerDeletion", true}});
  }
  Json spec = scheduled_spec(workload.spec);
  const JsonObject status = running_status(spec.as_object(), dice);
  JsonObject reported;
  reported["status"] = status;
  JsonArray records{managed_by("kube-controller-manager", {{"metadata", metadata}, {"spec", spec}}),
                    managed_by("kubelet", reported)};
  metadata.insert({{"name", fmt::format("{}-{}", owner, placeholder(Slot::suffix))},
                   {"namespace", fmt::format("team-{}", number % namespaces)},
                   {"uid", placeholder(Slot::uid)},
                   {"resourceVersion", placeholder(Slot::version)},
                   {"generation", 1},
                   {"creationTimestamp", placeholder(Slot::created)}});
  metadata["managedFields"] = std::move(records);
  return JsonObject{{"kind", "Pod"},
                    {"apiVersion", "v1"},
                    {"metadata", metadata},
                    {"spec", spec},
                    {"status", status}};
}

}  // namespace keelson::bench
