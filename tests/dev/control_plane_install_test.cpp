#include <keelson/http_server.hpp>
#include <keelson/testkit/process.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/testkit/temp_dir.hpp>

#include "support/check.hpp"
#include "support/paths.hpp"

namespace keelson::test {
namespace {

namespace fs = std::filesystem;
using testkit::Exit;
using testkit::run_command;

/// A machine with no control plane and no conda, and a mirror of the envtest archive on loopback.
class BareMachine {
 public:
  BareMachine() {
    fs::create_directory(dir / "path");
    for (const char* tool : {"bash", "curl", "dirname", "gzip", "mkdir", "mv", "realpath", "rm",
                             "sha512sum", "tar", "uname"}) {
      fs::create_symlink(testkit::find_program(tool).value(), dir / "path" / tool);
    }
    add_control_plane("controller-tools/envtest");
    archive_ =
        run_command({.args = {"tar", "-cz", "controller-tools"}, .directory = dir.path()}).out;
    env = {{"PATH", dir / "path"},
           {"KUBEBUILDER_ASSETS", std::nullopt},
           {"KEELSON_CACHE", dir / "cache"},
           {"KEELSON_ENVTEST_URL", mirror_.url() + "/envtest.tar.gz"},
           {"KEELSON_ENVTEST_SHA512",
            run_command({.args = {"sha512sum"}, .input = archive_}).out.substr(0, 128)}};
  }

  void add_control_plane(const fs::path& folder, const std::string& etcd = "3.6.4") const {
    dir.write_program(folder / "etcd", "#!/bin/sh\necho 'etcd Version: " + etcd + "'\n");
    for (const char* program : {"kube-apiserver", "kubectl"}) {
      dir.write_program(folder / program, "#!/bin/sh\n");
    }
  }

  /// What a verb's etcd says of itself, and then its KUBEBUILDER_ASSETS.
  [[nodiscard]] std::string etcd_in_use() const {
    return run_command({.args = {"bash", "-c",
                                 "source scripts/lib/all.sh; need_control_plane; etcd --version; "
                                 "printf %s \"${KUBEBUILDER_ASSETS:-}\""},
                        .env = env,
                        .directory = source_root()})
        .out;
  }

  [[nodiscard]] Exit install() const {
    return run_command({.args = {source_root() / "dev", "control-plane"}, .env = env});
  }
  [[nodiscard]] std::string line_for(const char* folder) const {
    return (dir / folder).string() + "\n";
  }

  testkit::TempDir dir;
  std::map<std::string, std::optional<std::string>> env;
  std::atomic<int> downloads = 0;

 private:
  Task<Result<ServerResponse>> serve(ServerRequest request) {
    if (request.path() != "/envtest.tar.gz") co_return ServerResponse::text(404, "no such file");
    ++downloads;
    co_return ServerResponse{.body = archive_};
  }

  std::string archive_;
  testkit::Runner runner_;
  HttpServer mirror_ = must(HttpServer::listen(runner_.executor()));
  testkit::Background serving_ = runner_.start(
      mirror_.run([this](ServerRequest request) { return serve(std::move(request)); }));
};

}  // namespace

TEST_CASE("with no conda, the envtest archive is downloaded once", "[dev]") {
  BareMachine machine;
  CHECK(machine.install().out == machine.line_for("cache/control-plane/bin"));
  CHECK(machine.install().out == machine.line_for("cache/control-plane/bin"));
  CHECK(machine.downloads == 1);
}

TEST_CASE("an archive that is missing or has another digest installs nothing", "[dev]") {
  BareMachine machine;
  std::string complaint;
  SECTION("not the pinned digest") {
    machine.env["KEELSON_ENVTEST_SHA512"] = std::nullopt;
    complaint = "does not have the expected SHA-512";
  }
  SECTION("missing") {
    *machine.env["KEELSON_ENVTEST_URL"] += ".gone";
    complaint = "could not download it; set KUBEBUILDER_ASSETS";
  }
  const Exit exit = machine.install();
  CHECK(exit.code == 1);
  CHECK(contains(exit.err, complaint));
  CHECK_FALSE(fs::exists(machine.dir / "cache/control-plane/bin"));
}

TEST_CASE("a conda that fails is followed by the archive", "[dev]") {
  BareMachine machine;
  machine.dir.write_program("path/mamba", "#!/bin/sh\necho \"mamba $*\"; exit 1\n");
  const Exit exit = machine.install();
  CHECK(contains(exit.err, "-c conda-forge kubernetes-server=1.34"));
  CHECK(exit.out == machine.line_for("cache/control-plane/bin"));
}

TEST_CASE("an etcd that is too old for streaming lists gives way, wherever it is", "[dev]") {
  const std::string folder = GENERATE("assets", "path", "cache/control-plane/bin");
  const std::string old = GENERATE("3.4.16", "3.5.12");
  CAPTURE(folder, old);
  BareMachine machine;
  machine.add_control_plane(folder, old);
  if (folder == "assets") machine.env["KUBEBUILDER_ASSETS"] = machine.dir / folder;
  CHECK(machine.etcd_in_use() == "etcd Version: 3.6.4\n");
  CHECK(machine.etcd_in_use() == "etcd Version: 3.6.4\n");
  CHECK(machine.downloads == 1);
  // Only what is in the cache is ours to replace.
  CHECK(contains(run_command({.args = {machine.dir / folder / "etcd"}}).out, old) !=
        folder.starts_with("cache"));
}

TEST_CASE("etcd 3.5.13 is kept", "[dev]") {
  BareMachine machine;
  machine.add_control_plane("path", "3.5.13");
  CHECK(machine.etcd_in_use() == "etcd Version: 3.5.13\n");
  CHECK(machine.downloads == 0);
}

TEST_CASE("KUBEBUILDER_ASSETS comes before PATH, and both before any download", "[dev]") {
  BareMachine machine;
  machine.add_control_plane("path");
  CHECK(machine.install().out == machine.line_for("path"));
  machine.add_control_plane("assets");
  machine.env["KUBEBUILDER_ASSETS"] = machine.dir / "assets";
  CHECK(machine.install().out == machine.line_for("assets"));
  CHECK(machine.downloads == 0);
}

}  // namespace keelson::test
