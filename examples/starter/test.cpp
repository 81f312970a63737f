#include <keelson/testkit/control_plane.hpp>
#include <keelson/testkit/running_operator.hpp>
#include <keelson/testkit/simulated_server.hpp>
#include "operator.hpp"

#include <iostream>

using namespace keelson;

namespace {

void require(const std::string& what, const std::function<bool()>& condition) {
  if (!testkit::eventually(condition)) throw std::runtime_error{"it never happened that " + what};
}

Object sample() { return {parse_yaml(read_text_file("sample.yaml").value()).value()}; }

bool is_ready(Json object) {
  return !object.is_null() &&
         is_condition_true(conditions_of({std::move(object)}).value(), "Ready");
}

// The simulated server starts at once, and fails on cue.
void rides_out_failures() {
  testkit::SimulatedServer server;
  const testkit::RunningOperator running{make_operator(), server};
  server.fail({.verb = "apply", .resource = "configmaps"}, 500, 2);
  server.put(sample());
  require("it is Ready", [&] { return is_ready(server.get(sample().kind(), sample().key())); });
}

// A real etcd and kube-apiserver, on which the operator has only its ServiceAccount's rights.
void publishes_and_repairs() {
  const testkit::ControlPlane cluster;
  const testkit::RunningOperator running{make_operator(), cluster};
  cluster.kubectl({"apply", "-f", "sample.yaml"});
  require("it is Ready", [&] { return is_ready(cluster.get({"-f", "sample.yaml"})); });
  cluster.kubectl({"delete", "configmap/sample-greeting"});
  require("the ConfigMap is back", [&] {
    return string_at(cluster.get({"configmap/sample-greeting"}), "/data/text") == "Hello, world";
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || std::string_view{argv[1]} != "real") {
    rides_out_failures();
  } else if (testkit::ControlPlane::installed()) {
    publishes_and_repairs();
  } else {
    std::cerr
        << "skipped: etcd, kube-apiserver and kubectl are not in KUBEBUILDER_ASSETS or PATH\n";
    return 77;
  }
  return 0;
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
