#include <keelson/text.hpp>
#include "net/transport/fixture.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace keelson::transport_test {
namespace {

constexpr const char* exec_version = "client.authentication.k8s.io/v1";

/// A TLS server that refuses the token "revoked", and a plugin that prints the file "answer".
struct PluginRig {
  explicit PluginRig(const std::string& script = "cat answer") {
    config.exec = ExecPlugin{
        .api_version = exec_version,
        .command = dir.write_program(
            "plugin", "#!/bin/sh\ncd \"$(dirname \"$0\")\"\nprintf x >>runs\n" + script + "\n")};
  }
  void answer(JsonObject status) const {
    dir.write("answer", to_text({{"apiVersion", exec_version},
                                 {"kind", "ExecCredential"},
                                 {"status", std::move(status)}}));
  }
  std::string file(const char* name) const {
    const auto text = read_text_file(dir / name);
    return text ? *text : "";
  }
  std::size_t runs() const { return file("runs").size(); }

  static Reply check_token(ServerRequest request) {
    const bool revoked = find_header(request.headers, "Authorization") == "Bearer revoked";
    co_return ServerResponse::text(revoked ? 401 : 200, request.client_name);
  }

  Runner runner{2};
  TempDir dir;
  CertificateAuthority ca;
  Site site{runner, check_token, with_tls(ca.server())};
  ClusterConfig config = site.config(ca);
};

/// Makes standard input a terminal for one test.
class TerminalOnStdin {
 public:
  TerminalOnStdin() {
    std::array<char, 64> name{};
    REQUIRE(::unlockpt(keyboard_) == 0);
    REQUIRE(::ptsname_r(keyboard_, name.data(), name.size()) == 0);
    const int terminal = ::open(name.data(), O_RDWR | O_NOCTTY);  // NOLINT(*-vararg)
    ::dup2(terminal, STDIN_FILENO);
    ::close(terminal);
  }
  TerminalOnStdin(const TerminalOnStdin&) = delete;
  ~TerminalOnStdin() {
    ::dup2(former_, STDIN_FILENO);
    ::close(former_);
    ::close(keyboard_);
  }
  void type(std::string_view keys) const {
    REQUIRE(::write(keyboard_, keys.data(), keys.size()) == std::ssize(keys));
  }

 private:
  int former_ = ::dup(STDIN_FILENO);
  int keyboard_ = ::posix_openpt(O_RDWR | O_NOCTTY);
};

}  // namespace

TEST_CASE("many requests share one run of the plugin", "[exec]") {
  const PluginRig rig;
  rig.answer({{"token", "one"}});
  const Caller caller{rig.runner, rig.config};
  CHECK(rig.runs() == 0);
  std::vector<Background> calls;
  calls.reserve(10);
  for (int i = 0; i < 10; ++i) calls.push_back(caller.start({.timeout = patience}));
  for (const auto& call : calls) must(call.join());
  must(rig.runner.run(caller.transport->fork(1)->send({})));
  CHECK(rig.runs() == 1);
  CHECK(rig.site.last_header("Authorization") == "Bearer one");
}

TEST_CASE("an expired exec token is replaced before it is sent", "[exec]") {
  const PluginRig rig;
  const WallTime expiry = real_clock()->wall_time() + 300ms;
  rig.answer({{"token", "one"}, {"expirationTimestamp", format_micro_time(expiry)}});
  const Caller caller{rig.runner, rig.config};
  must(caller.get());
  rig.answer({{"token", "two"}, {"expirationTimestamp", "2999-01-01T00:00:00Z"}});
  REQUIRE(eventually([&] { return real_clock()->wall_time() > expiry; }));
  must(caller.get());
  CHECK(rig.site.last_header("Authorization") == "Bearer two");
  must(caller.get());
  CHECK(rig.runs() == 2);
  CHECK(rig.site.seen().size() == 3);
}

TEST_CASE("a 401 runs the plugin again and repeats the request", "[exec]") {
  const PluginRig rig{"cat answer; if [ -f next ]; then mv next answer; fi"};
  rig.answer({{"token", "fresh"}});
  std::filesystem::rename(rig.dir / "answer", rig.dir / "next");
  rig.answer({{"token", "revoked"}});
  CHECK(must(Caller{rig.runner, rig.config}.send({.method = Method::post})).ok());
  CHECK(rig.runs() == 2);
}

TEST_CASE("a plugin may give a client certificate", "[exec]") {
  PluginRig rig;
  const Site site{rig.runner, PluginRig::check_token,
                  with_tls(rig.ca.server(), {.client_authority = {.data = rig.ca.certificate()}})};
  const KeyPair pair = rig.ca.client("from-plugin");
  rig.answer({{"clientCertificateData", pair.certificate}, {"clientKeyData", pair.key}});
  rig.config.server = site.server.url();
  CHECK(must(Caller{rig.runner, rig.config}.get()).body == "from-plugin");
}

TEST_CASE("a plugin gets its arguments, environment and cluster, with no shell", "[exec]") {
  PluginRig rig{
      R"(printf '%s|%s|%s' "$1" "$EXTRA" "$HOME" >got; printf %s "$KUBERNETES_EXEC_INFO" >info; cat answer)"};
  rig.answer({{"token", "t"}});
  rig.config.exec->args = {"a b; $(true)"};
  rig.config.exec->env = {{"EXTRA", "1"}, {"HOME", "/elsewhere"}};
  rig.config.exec->provide_cluster_info = true;
  rig.config.exec->cluster_extension = json(R"({"audience":"a"})");
  must(Caller{rig.runner, rig.config}.get());
  CHECK(rig.file("got") == "a b; $(true)|1|/elsewhere");
  const Json info = json(rig.file("info"));
  CHECK(info.at("spec").at("interactive") == false);
  CHECK(string_at(info, "/apiVersion") == exec_version);
  CHECK(string_at(info, "/spec/cluster/server") == rig.config.server);
  CHECK(string_at(info, "/spec/cluster/config/audience") == "a");
  CHECK(string_at(info, "/spec/cluster/certificate-authority-data") ==
        encode_base64(rig.ca.certificate()));
}

TEST_CASE("a static token turns the plugin off", "[exec]") {
  PluginRig rig;
  rig.config.token.data = "revoked";
  CHECK(must(Caller{rig.runner, rig.config}.get()).status == 401);
  CHECK(rig.runs() == 0);
}

TEST_CASE("a plugin's failure is explained, and its secrets never reach a log", "[exec]") {
  const auto printing = [](const std::string& status) {
    return fmt::format(R"(printf %s '{{"apiVersion":"{}","kind":"ExecCredential","status":{}}}')",
                       exec_version, status);
  };
  const std::vector<std::pair<std::string, std::string>> rows{
      {"echo hush; exit 3", "exited with status 3"},
      {"echo '[hush'", "neither JSON nor YAML"},
      {"echo hush", "not an ExecCredential"},
      {"kill -9 $$", "ended by signal 9"},
      {"exec yes hush", "larger than the limit of 1 MiB"},
      {R"(echo '{"kind":"hush"}')", "not an ExecCredential"},
      {printing("{}"), "neither a token nor a certificate"},
      {printing(R"({"clientKeyData":"hush"})"), "only one of"},
      {printing(R"({"clientKeyData":"hush","clientCertificateData":"hush"})"), "no PEM"},
      {printing(R"({"token":"hush\r\nX: y"})"), "line break"},
      {printing(R"({"token":"hush","expirationTimestamp":"hush"})"), "RFC 3339"},
  };
  for (const auto& [script, complaint] : rows) {
    CAPTURE(script);
    PluginRig rig{script};
    rig.config.exec->args = {"--secret=hush"};
    const LogCapture log;
    const Error error = error_of(Caller{rig.runner, rig.config, {.log = log.logger()}}.get());
    CHECK(error.code == Errc::unauthorized);
    CHECK(contains(error.text(), complaint));
    CHECK_FALSE(contains(error.text() + log.text(), "hush"));
    CHECK(rig.site.seen().empty());
  }
}

TEST_CASE("a missing plugin shows its install hint", "[exec]") {
  PluginRig rig;
  rig.config.exec->command = "keelson-absent-plugin";
  rig.config.exec->install_hint = "Install it.";
  CHECK(error_of(Caller{rig.runner, rig.config}.get()).text() ==
        "credential plugin keelson-absent-plugin: the program was not found. Install it.");
}

TEST_CASE("a plugin has answered once it ends, whatever it leaves running", "[exec]") {
  // The loop holds the output open until the folder goes.
  const PluginRig rig{"(while [ -f \"$PWD/answer\" ]; do sleep 0.05; done) & cat answer"};
  rig.answer({{"token", "t"}, {"expirationTimestamp", "0001-01-01T00:00:00Z"}});
  const Caller caller{rig.runner, rig.config};
  must(caller.get());
  must(caller.get());
  CHECK(rig.runs() == 1);
}

TEST_CASE("a request's time limit does not run while a person is asked", "[exec]") {
  const TerminalOnStdin terminal;
  PluginRig rig{"read -r token; sed \"s/typed/$token/\" answer"};
  rig.answer({{"token", "typed"}});
  rig.config.exec->interactive_mode = InteractiveMode::if_available;
  const Caller caller{rig.runner, rig.config};
  const auto call = caller.start({.timeout = 1s});
  // The second prompt follows a 401, whose connection is still open.
  for (const char* keys : {"revoked\n", "good\n"}) {
    REQUIRE(consistently([&] { return !call.done(); }, 1200ms));
    terminal.type(keys);
  }
  must(call.join());
  CHECK(rig.site.last_header("Authorization") == "Bearer good");
}

TEST_CASE("a slow plugin outlives impatient callers, but not the transport", "[exec]") {
  const PluginRig rig{"echo $$ >pid; until [ -f answer ]; do sleep 0.05; done; cat answer"};
  std::optional<Caller> caller{std::in_place, rig.runner, rig.config};
  CHECK(caller->send({.timeout = 50ms}).is(Errc::timed_out));
  REQUIRE(eventually([&] { return !rig.file("pid").empty(); }));
  must(caller->start({.timeout = patience}).stop());

  SECTION("its answer serves the next caller") {
    rig.answer({{"token", "late"}});
    must(caller->get());
    CHECK(rig.runs() == 1);
  }
  SECTION("it is killed with the transport") {
    const int pid = std::stoi(rig.file("pid"));
    CHECK(::kill(pid, 0) == 0);
    caller.reset();
    CHECK(eventually([&] { return ::kill(pid, 0) != 0; }));
  }
}

}  // namespace keelson::transport_test
