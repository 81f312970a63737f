#include <keelson/kinds/core.hpp>

#include <fmt/format.h>

#include <array>
#include "loops/node_annotator/annotator.hpp"
#include "simulation/workload.hpp"

namespace keelson::simulation {
namespace {

class NodeWorkload final : public Workload {
 public:
  explicit NodeWorkload(World& world) : Workload(world) {
    world.fakes["/compute/"] = [this](std::string_view path, const Json&) {
      return describe_vm({"", std::string{path.substr(path.rfind('/') + 1)}});
    };
  }

  void install(const Host& host) override {
    loops::annotator::install(host.manager, host.options, host.compute());
  }

  void act() override {
    const Key key{"", world_.users.pick(std::array{"vm-a", "vm-b"})};
    const std::string serial = std::to_string(++acts_);
    if (!vms_.contains(key)) return boot(key, serial);
    Vm& vm = vms_[key];
    switch (world_.users.below(5)) {
      case 0:
        world_.remove(kind_of<Node>(), key);
        vms_.erase(key);
        if (world_.users.percent(70)) boot(key, serial);
        return;
      case 1:
        vm.users_label = serial;
        return world_.change(kind_of<Node>(), key, {{label_at("user"), Json(serial)}});
      case 2: return world_.change(kind_of<Node>(), key, {{"/status/heartbeat", Json(serial)}});
      default:
        vm.label = "boot-" + serial;
        return world_.change(kind_of<Node>(), key, {{"/status/nodeInfo/bootID", Json(serial)}});
    }
  }

  void audit(const Write& write) override {
    if (!write.to("/nodes/")) return;
    const Key key = write.result.key();
    const Vm& vm = vms_.at(key);
    world_.require(id_on(write.result) == vm.id, "a Node never gets another VM's id", key);
    world_.require(string_at(write.result.json, label_at("user")) == vm.users_label,
                   "a user's label is never undone", key);
  }

  void check_converged() override {
    for (const auto& [key, vm] : vms_) {
      const Object node = *world_.find(kind_of<Node>(), key);
      Labels wanted{{vm.label, "yes"}};
      if (!vm.users_label.empty()) wanted["user"] = vm.users_label;
      world_.require(id_on(node) == vm.id && node.metadata()->labels == wanted,
                     "a Node ends with its VM's id and labels", key);
    }
  }

 private:
  struct Vm {
    std::string id;
    std::string label;  ///< The one key in its kube-labels.
    std::string users_label;
  };

  static std::string_view id_on(const Object& node) {
    return string_at(node.json, annotation_at(cloud::instance_id_annotation));
  }

  void boot(const Key& key, const std::string& id) {
    vms_[key] = {.id = id, .label = "boot-" + id};
    world_.create(kind_of<Node>(), key, {{"/spec/providerID", Json("gce://p/z/" + key.name)}});
  }

  [[nodiscard]] Answer describe_vm(const Key& key) const {
    const auto found = vms_.find(key);
    if (found == vms_.end()) return {.body = JsonObject{}, .status = 404};
    const Vm& vm = found->second;
    const std::string text = fmt::format(
        R"({{"id":"{}","metadata":{{"items":[{{"key":"kube-labels","value":"{}=yes"}}]}}}})", vm.id,
        vm.label);
    return {.body = parse_json(text).value()};
  }

  std::map<Key, Vm> vms_;
  int acts_ = 0;
};

}  // namespace

std::unique_ptr<Workload> node_workload(World& world) {
  return std::make_unique<NodeWorkload>(world);
}

}  // namespace keelson::simulation
