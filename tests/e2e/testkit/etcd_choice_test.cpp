#include <keelson/testkit/control_plane.hpp>
#include <keelson/testkit/temp_dir.hpp>
#include "support/check.hpp"
#include "support/thrown.hpp"

#include <cstdlib>

namespace keelson::test {
namespace {

/// Sets variables for one test. No other thread reads them.
// NOLINTBEGIN(concurrency-mt-unsafe)
class ChangedEnvironment {
 public:
  explicit ChangedEnvironment(const std::map<std::string, std::string>& changes) {
    for (const auto& [name, value] : changes) {
      const char* old = std::getenv(name.c_str());
      former_[name] = old != nullptr ? old : "";
      ::setenv(name.c_str(), value.c_str(), 1);
    }
  }
  ChangedEnvironment(const ChangedEnvironment&) = delete;
  ~ChangedEnvironment() {
    for (const auto& [name, value] : former_) ::setenv(name.c_str(), value.c_str(), 1);
  }

 private:
  std::map<std::string, std::string> former_;
};
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

TEST_CASE("an old etcd serves only if it was chosen or there is no other", "[control-plane]") {
  const testkit::TempDir dir;
  // Each stand-in stops at once, and the control plane quotes its last words.
  const auto add_etcd = [&](const std::string& folder, const std::string& version) {
    dir.write_program(folder + "/etcd", "#!/bin/sh\necho 'etcd Version: " + version +
                                            "'\necho 'ran " + version + "' >&2\n");
  };
  const auto started = [&](const std::string& assets) {
    const ChangedEnvironment changed{
        {{"PATH", dir / "path"}, {"KEELSON_CACHE", dir / "cache"}, {"KUBEBUILDER_ASSETS", assets}}};
    return thrown_by([] { const testkit::ControlPlane stopped; });
  };
  const std::string sleep = testkit::find_program("sleep").value();
  dir.write_program("path/kube-apiserver", "#!/bin/sh\nexec " + sleep + " 60\n");
  dir.write_program("path/kubectl", "#!/bin/sh\n");
  add_etcd("path", "3.5.12");
  CHECK(contains(started(""), "ran 3.5.12"));
  add_etcd("cache/control-plane/bin", "3.6.0");
  CHECK(contains(started(""), "ran 3.6.0"));
  add_etcd("cache/etcd/bin", "3.5.13");
  CHECK(contains(started(""), "ran 3.5.13"));
  CHECK(contains(started(dir / "path"), "ran 3.5.12"));
}

}  // namespace keelson::test
