#pragma once
#include <keelson/client.hpp>
#include <keelson/testkit/port.hpp>
#include <keelson/testkit/runner.hpp>
#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "e2e/installed.hpp"
#include "support/check.hpp"
#include "support/cluster.hpp"

#include <algorithm>
#include <csignal>

/// \file
/// For testing a loop over custom resources as its users meet it: `keelson run` in a process of
/// its own, with the ServiceAccount and the configuration that `keelson manifests` prints.

namespace keelson::test::rig {

using testkit::eventually;

/// The administrator's blocking client.
class Api {
 public:
  Api() : client(must(Client::create(runner.executor(), cluster().config()))) {}

  /// Null if there is none.
  Json get(const Kind& kind, const Key& key) const {
    auto found = runner.run(client.get(kind, key));
    return found.is(Errc::not_found) ? Json() : must(std::move(found)).json;
  }
  std::vector<Object> list(const Kind& kind, ListOptions which) const {
    return must(runner.run(client.list(kind, std::move(which))));
  }
  Object create(const Json& object) const {
    return must(runner.run(client.create(Object{object})));
  }
  Object patch(const Kind& kind, const Key& key, const Patch& change,
               std::string subresource = {}) const {
    return must(runner.run(client.patch(
        kind, key, change, {.subresource = std::move(subresource), .field_manager = "someone"})));
  }
  /// A merge patch, written as YAML.
  Object merge(const Kind& kind, const Key& key, std::string_view change) const {
    return patch(kind, key, Patch::merge(must(parse_yaml(change))));
  }
  void remove(const Kind& kind, const Key& key) const {
    must(runner.run(client.remove(kind, key)));
  }

  /// Waits for the object to exist, and gives it.
  Json await(const Kind& kind, const Key& key) const {
    Json found;
    if (!eventually([&] { return !(found = get(kind, key)).is_null(); })) {
      throw std::runtime_error{kind.text() + " " + key.text() + " never appeared"};
    }
    return found;
  }

  /// The notes of the Warning Events about an object.
  std::vector<std::string> warnings(const Object& about) const {
    std::vector<std::string> notes;
    const std::string fields = "type=Warning,involvedObject.uid=" + std::string{about.uid()};
    for (const Object& event : list({"v1", "Event"}, {.fields = fields})) {
      notes.emplace_back(string_at(event.json, "/message"));
    }
    return notes;
  }

  std::string new_namespace() {
    const Json made = json(R"({"apiVersion":"v1","kind":"Namespace",
                               "metadata":{"name":"case-)" +
                           std::to_string(++names_) + "\"}}");
    return create(made).key().name;
  }

  testkit::Runner runner;
  Client client;

 private:
  int names_ = 0;
};

inline Api& api() {
  static Api shared;
  return shared;
}

enum class Definitions { own, upstream };

/// Installs the loops' own definitions, or upstream's from these files, unless they are in place.
/// False if upstream's are absent.
inline bool install(Definitions which, const std::string& loops,
                    const std::vector<std::string>& files) {
  static std::optional<Definitions> installed;
  if (installed == which) return true;
  std::string manifests;
  if (which == Definitions::own) {
    manifests = testkit::run_command(
                    keelson_command({"manifests", "--only", "crds", "--controllers", loops}))
                    .out;
  }
  for (const std::string& name : which == Definitions::own ? std::vector<std::string>{} : files) {
    const auto file = upstream_data(name);
    if (!file) return false;
    Json definition = must(parse_yaml(must(read_text_file(*file))));
    definition.at_pointer("/metadata/annotations").as_object()["api-approved.kubernetes.io"] =
        "unapproved, for a test";
    manifests += "---\n" + to_yaml(definition);
  }
  cluster().apply(manifests);
  installed = which;
  return true;
}

/// `keelson run`, as it is installed.
class Running {
 public:
  explicit Running(const std::string& loops, const std::vector<std::string>& settings = {},
                   const std::map<std::string, std::optional<std::string>>& environment = {})
      : installed(manifest_arguments(loops, settings)),
        ops_(must(
            Transport::create(api().runner.executor(), {.server = "http://" + port_.address()}))) {
    command_ = keelson_command({"run", "--kubeconfig", installed.kubeconfig(), "--config",
                                installed.config(), "--set", "http.listen=" + port_.address()});
    command_.env.insert(environment.begin(), environment.end());
    start();
  }
  ~Running() {
    if (std::uncaught_exceptions() > 0) std::fputs(log().c_str(), stderr);
  }

  void start() {
    process_.emplace(command_);
    await("start", [&] { return total("started") > 0 && total("started") == total("name"); });
  }
  void stop() const { CHECK(process_->terminate().code == 0); }
  void crash() const {
    process_->signal(SIGKILL);
    process_->wait();
  }
  std::string log() const { return process_->err(); }

  /// Waits until no reconcile has run for a while, and none is due.
  void settle() const {
    await("come to rest", [&] {
      const auto before = total("reconciles");
      return testkit::consistently(
          [&] {
            return total("mailbox") + total("backlog") + total("running") == 0 &&
                   total("reconciles") == before;
          },
          std::chrono::milliseconds{200});
    });
  }

  /// A figure of /debug/actors, summed over the loops. What is no number counts 1 unless false.
  std::int64_t total(std::string_view figure) const {
    const auto reply = api().runner.run(ops_->send({.target = "/debug/actors"}));
    if (!reply) return -1;
    std::int64_t sum = 0;
    const Json report = json(reply->body);
    for (const Json& loop : report.at("controllers").as_array()) {
      const Json& value = loop.at(figure);
      const std::int64_t present = value == false ? 0 : 1;
      sum += value.is_number() ? value.to_number<std::int64_t>() : present;
    }
    return sum;
  }

  /// The writes that the server's audit log holds from `mark` on.
  std::vector<std::string> writes_since(std::size_t mark) const {
    std::vector<std::string> writes;
    const auto entries = cluster().audit_log();
    for (; mark < entries.size(); ++mark) {
      const testkit::AuditEntry& entry = entries[mark];
      if (entry.user == installed.user() && entry.is_write()) {
        writes.push_back(entry.verb + " " + entry.resource + " " + entry.name);
      }
    }
    return writes;
  }
  static std::size_t mark() { return cluster().audit_log().size(); }

  /// What a new process writes in going over every object, its shutdown included.
  std::vector<std::string> writes_on_restart() {
    settle();
    stop();
    const std::size_t from = mark();
    start();
    await("reconcile", [&] { return total("reconciles") > 0; });
    settle();
    stop();
    const auto writes = writes_since(from);
    start();
    return writes;
  }

  /// Whether some key has failed, and is then left alone for many times the first back-off.
  bool parked() const {
    await("fail", [&] { return total("errors") > 0; });
    settle();
    const auto passes = total("reconciles");
    return testkit::consistently([&] { return total("reconciles") == passes; },
                                 std::chrono::milliseconds{700});
  }

  Installed installed;

 private:
  static std::vector<std::string> manifest_arguments(const std::string& loops,
                                                     const std::vector<std::string>& settings) {
    // With an election, each start after a crash would wait for the Lease to run out.
    std::vector<std::string> arguments{"--controllers", loops, "--set=election.enabled=false"};
    for (const std::string& setting : settings) arguments.push_back("--set=" + setting);
    return arguments;
  }

  void await(const std::string& what, const std::function<bool()>& condition) const {
    if (!eventually([&] { return !process_->running() || condition(); }) || !process_->running()) {
      throw std::runtime_error{"keelson did not " + what + ":\n" + log()};
    }
  }

  testkit::ReservedPort port_;
  std::shared_ptr<Transport> ops_;
  testkit::Command command_;
  std::optional<testkit::Process> process_;
};

inline const std::vector<std::string> no_writes;

}  // namespace keelson::test::rig
