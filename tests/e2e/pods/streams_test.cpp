#include <keelson/limits.hpp>
#include <keelson/operator.hpp>
#include <keelson/testkit/running_operator.hpp>
#include "e2e/pods/kubelet.hpp"
#include "support/cluster.hpp"
#include "support/rig.hpp"

#include <fmt/format.h>

namespace keelson::test {
namespace {

/// A Pod on a node whose kubelet is the stand-in.
struct PodOnNode {
  PodOnNode() {
    cluster().apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: v1, kind: Node, metadata: {name: node}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web},
 spec: {nodeName: node, containers: [{name: app, image: i, stdin: true}]}})");
    cluster().kubectl(
        {"patch", "node/node", "--subresource=status", "--type=merge", "-p",
         fmt::format("status: {{addresses: [{{type: InternalIP, address: 127.0.0.1}}],"
                     " daemonEndpoints: {{kubeletEndpoint: {{Port: {}}}}}}}",
                     kubelet.port())});
  }

  Result<PodExecResult> exec(Lines command, PodExecOptions options = {}) const {
    return runner.run(client.exec(pod, std::move(command), std::move(options)));
  }

  StandInKubelet kubelet;
  testkit::Runner runner{2};
  Client client = must(Client::create(runner.executor(), cluster().config()));
  Key pod{"default", "web"};
};

TEST_CASE_METHOD(PodOnNode, "exec asks and gets what kubectl exec does") {
  const std::vector<std::pair<Lines, std::string>> cases{
      {{"args", "a b", "", "x&y=%2F+", "ü\n"}, ""},
      {{"exit", "42"}, ""},
      {{"cat"}, std::string{"a\0b", 3}},
      {{"cat"}, std::string(3'000'000, 'x')}};
  for (const auto& [command, input] : cases) {
    CAPTURE(command, input.size());
    Lines words{"exec", "web", input.empty() ? "--stdin=false" : "--stdin", "--"};
    words.insert(words.end(), command.begin(), command.end());
    const testkit::Exit theirs = cluster().try_kubectl(words, input);
    const std::string their_request = kubelet.last_request();

    const PodExecResult ours = must(exec(command, {.input = input}));
    CHECK(kubelet.last_request() == their_request);
    CHECK(ours.exit_code == theirs.code);
    CHECK((ours.out == theirs.out));
    CHECK(theirs.err.starts_with(ours.err));
    if (!input.empty()) CHECK((ours.out == input));
  }
  const PodExecResult failed = must(exec({"exit", "42"}));
  CHECK(std::tie(failed.exit_code, failed.out, failed.err) == std::tuple{42, "out", "err"});
}

TEST_CASE_METHOD(PodOnNode,
                 "a command that does not run to its end is an error, not an exit code") {
  CHECK(contains(error_of(exec({"absent"})).text(), "executable file not found"));
  CHECK(exec({}).is(Errc::bad_input));
  CHECK(exec({"sleep"}, {.timeout = 300ms}).is(Errc::timed_out));
  CHECK(contains(error_of(exec({"args"}, {.container = "other"})).text(), "other"));
  CHECK(runner.run(client.exec({"default", "none"}, {"args"})).is(Errc::not_found));
  const Client stranger = must(Client::create(runner.executor(), cluster().config_for("stranger")));
  CHECK(runner.run(stranger.exec(pod, {"args"})).is(Errc::forbidden));
}

TEST_CASE_METHOD(PodOnNode, "a node that hangs up looks as it does to kubectl") {
  const int theirs = cluster().try_kubectl({"exec", "web", "--", "crash"}).code;
  const auto ours = exec({"crash"});
  CHECK((ours && ours->exit_code == 0) == (theirs == 0));
}

TEST_CASE_METHOD(PodOnNode, "an attached session takes turns, and a terminal has a size") {
  const PodSession attached = must(runner.run(client.attach(pod, {.input = true})));
  for (const std::string line : {"one", "two"}) {
    must(runner.run(attached.write(line)));
    CHECK(must(runner.run(attached.read())).value().bytes == line);
  }
  CHECK(kubelet.last_request().starts_with("/attach/default/web/app?"));
  must(runner.run(attached.close_input()));
  CHECK(must(runner.run(attached.finish())).exit_code == 0);

  const PodSession terminal = must(runner.run(client.start_exec(pod, {"size"}, {.tty = true})));
  CHECK(runner.run(terminal.write("x")).is(Errc::bad_input));
  must(runner.run(terminal.resize(80, 24)));
  CHECK(json(must(runner.run(terminal.finish())).out) == json(R"({"Width":80,"Height":24})"));
}

TEST_CASE_METHOD(PodOnNode, "logs asks and gets what kubectl logs does") {
  kubelet.start_log("one\ntwo\xff\n");
  const std::string theirs = cluster().kubectl(
      {"logs", "web", "--tail=5", "--since=90s", "--timestamps", "--previous", "--limit-bytes=99"});
  const std::string their_request = kubelet.last_request();
  CHECK(theirs == "one\ntwo\xff\n");
  CHECK(must(runner.run(client.logs(pod, {.previous = true,
                                          .timestamps = true,
                                          .tail_lines = 5,
                                          .since = 90s,
                                          .limit_bytes = 99}))) == theirs);
  CHECK(kubelet.last_request() == their_request);
}

TEST_CASE_METHOD(PodOnNode, "a followed log comes line by line, as it is written") {
  kubelet.start_log("one\n\ntw");
  const PodLogStream log = must(runner.run(client.follow_logs(pod)));
  const auto next = [&] { return must(runner.run(log.next_line())); };
  CHECK(next() == "one");
  CHECK(next() == "");
  CHECK(runner.run(client.logs(pod)));
  kubelet.write_log("o\n" + std::string(limits::log_line_bytes, 'x') + "rest");
  CHECK(next() == "two");
  CHECK(next().value().size() == limits::log_line_bytes);
  kubelet.end_log();
  CHECK(next() == "rest");
  CHECK_FALSE(next());
}

TEST_CASE_METHOD(PodOnNode, "a forwarded port carries bytes, or says that it refused") {
  const PodPort port = must(runner.run(client.port_forward(pod, 80)));
  must(runner.run(port.write("ping")));
  CHECK(must(runner.run(port.read())) == "ping");
  CHECK(must(runner.run(port.read())).empty());

  const PodPort closed = must(runner.run(client.port_forward(pod, 8080)));
  CHECK(contains(error_of(runner.run(closed.read())).text(), "connection refused"));
}

TEST_CASE_METHOD(PodOnNode, "a dry run starts nothing in a Pod") {
  const Client dry = must(Client::create(runner.executor(), cluster().config(), {.dry_run = true}));
  CHECK(must(runner.run(dry.exec(pod, {"exit", "1"}, {.input = "x"}))).exit_code == 0);
  CHECK(kubelet.last_request().empty());
}

TEST_CASE_METHOD(PodOnNode, "the declared right to exec is enough for a reconcile") {
  const Journal output;
  const auto declare = [&](Manager& manager) {
    manager.control<Pod>("pods", {.fields = "metadata.name=web"})
        .may<Pod>({rbac::create}, {.subresource = "exec"})
        .reconcile([&](Ref<Pod> found, Context ctx) -> Task<Result<Next>> {
          const auto ran = co_await ctx.client().exec(found->key(), Lines(1, "args"));
          if (!ran) co_return ran.error();
          output.add(ran->out);
          co_return Next::idle();
        });
  };
  const testkit::RunningOperator running{{.name = "runner", .controllers = declare}, cluster()};
  CHECK(output.reaches("[args]"));
}

}  // namespace
}  // namespace keelson::test
