#include "site.hpp"
#include <keelson/testkit/control_plane.hpp>
#include <keelson/testkit/runner.hpp>

#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

using namespace keelson;
using testkit::eventually;

TEST_CASE("a Site is deployed, reported on, repaired and withdrawn") {
  const testkit::ControlPlane cluster;
  cluster.kubectl({"apply", "-f", SITE_CRD});
  cluster.kubectl({"wait", "--for=condition=Established", "-f", SITE_CRD});
  const auto field = [&](std::string object, std::string_view pointer) {
    return std::string{string_at(cluster.get({std::move(object)}), pointer)};
  };

  const testkit::Runner runner;
  Manager manager{cluster.config()};
  sites::add_controller(manager);
  const auto running = runner.start(manager.run());

  for (const std::string name : {"blog", "shop"}) {
    const sites::Site site{.metadata = {.name = name}, .spec = {.image = "web:1", .host = name}};
    cluster.apply(to_text(to_json(site)));
    REQUIRE(eventually(
        [&] { return field("site/" + name, "/status/conditions/0/reason") == "RollingOut"; }));
  }
  CHECK(field("deployment/blog", "/metadata/ownerReferences/0/kind") == "Site");
  CHECK(field("configmap/site-directory", "/data/blog") == "blog");

  // The control plane has no controllers or nodes, so the test plays their part.
  cluster.kubectl({"patch", "deployment/blog", "--subresource=status", "--type=merge", "-p",
                   R"({"status": {"observedGeneration": 1, "replicas": 1,
                                  "updatedReplicas": 1, "readyReplicas": 1}})"});
  CHECK(eventually([&] { return field("site/blog", "/status/conditions/0/status") == "True"; }));

  cluster.kubectl({"set", "image", "deployment/blog", "web=drifted"});
  CHECK(eventually([&] {
    return field("deployment/blog", "/spec/template/spec/containers/0/image") == "web:1";
  }));

  cluster.kubectl({"delete", "site/blog"});  // This waits for the finalizer.
  CHECK(field("configmap/site-directory", "/data/blog").empty());
  CHECK(field("configmap/site-directory", "/data/shop") == "shop");
}
