#include <keelson/cache.hpp>
#include <keelson/sync.hpp>
#include <keelson/text.hpp>

#include <poll.h>
#include <unistd.h>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/thread_pool.hpp>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <set>
#include <system_error>
#include "app/cli/command.hpp"
#include "app/cli/with_client.hpp"

namespace keelson::app {
namespace {

enum class WatchFormat : std::uint8_t { json, name };

/// Prints changes so that replaying them gives the cache's readable objects. It writes from the
/// watcher's strand, so a slow reader slows the watch instead of filling memory.
class ChangePrinter {
 public:
  ChangePrinter(WatchFormat format, Kind kind) : format_(format), kind_(std::move(kind)) {}

  void print(const Change& change) {
    const Entry& entry = change.latest();
    const bool known = change.before && (withheld_.empty() || withheld_.erase(entry.key()) == 0);
    if (!change.after) {
      if (known) add_line("DELETED", entry);
    } else if (entry.readable()) {
      add_line(known ? "MODIFIED" : "ADDED", entry);
    } else if (!known) {
      withheld_.insert(entry.key());  // The watcher has logged why.
    }
  }

  void print_synced() {
    pending_ += format_ == WatchFormat::json ? "{\"type\":\"SYNCED\"}\n" : "SYNCED\n";
  }

  void flush() {
    for (std::string_view rest = pending_; !rest.empty() && !failure_;) {
      const ssize_t written = ::write(STDOUT_FILENO, rest.data(), rest.size());
      if (written >= 0) {
        rest.remove_prefix(static_cast<std::size_t>(written));
      } else if (errno == EAGAIN) {  // Another program left the descriptor non-blocking.
        pollfd output{.fd = STDOUT_FILENO, .events = POLLOUT};
        ::poll(&output, 1, -1);
      } else if (errno != EINTR) {
        failure_ = {errno, std::generic_category()};
      }
    }
    pending_.clear();
  }

  /// Errors: `cancelled` once the reader has gone; `failed` if a write did, as on a full disk.
  [[nodiscard]] Result<void> check_output() const {
    pollfd output{.fd = STDOUT_FILENO};
    if (failure_ == std::errc::broken_pipe || ::poll(&output, 1, 0) > 0) return cancelled_error();
    if (failure_) return Error{Errc::failed, failure_.message()}.during("writing the output");
    return {};
  }

 private:
  static constexpr std::size_t batch_bytes = std::size_t{64} << 10U;

  void add_line(std::string_view type, const Entry& entry) {
    if (format_ == WatchFormat::name) {
      pending_.append(type).append(" ").append(printable(entry.key().text())).append("\n");
    } else {
      const auto json = entry.json();
      pending_.append(R"({"type":")").append(type).append(R"(","object":)");
      pending_.append(json ? *json : identity_of(entry)).append("}\n");
    }
    if (pending_.size() >= batch_bytes) flush();
  }

  /// Stands in for an object that was printed once, became unreadable, and has now been deleted.
  [[nodiscard]] std::string identity_of(const Entry& entry) const {
    JsonObject metadata{{"name", entry.name()}, {"uid", entry.uid()}};
    if (!entry.ns().empty()) metadata["namespace"] = entry.ns();
    return to_text(JsonObject{
        {"apiVersion", kind_.api_version()}, {"kind", kind_.name}, {"metadata", metadata}});
  }

  WatchFormat format_;
  Kind kind_;
  std::string pending_;
  std::set<Key> withheld_;  ///< Objects that have been unreadable for as long as they have existed.
  std::error_code failure_;
};

/// Cancels a group on SIGINT or SIGTERM. It has its own thread, because the main one may be stuck
/// writing to a reader that has stopped reading; the process then just exits.
class CancelOnSignal {
 public:
  explicit CancelOnSignal(TaskGroup group) {
    signals_.async_wait([this, group = std::move(group)](boost::system::error_code failure, int) {
      if (failure) return;
      group.cancel();
      patience_.expires_after(std::chrono::seconds{2});
      patience_.async_wait([](boost::system::error_code cancelled) {
        if (!cancelled) std::_Exit(0);
      });
    });
  }
  CancelOnSignal(const CancelOnSignal&) = delete;
  CancelOnSignal& operator=(const CancelOnSignal&) = delete;
  ~CancelOnSignal() {
    thread_.stop();
    thread_.join();
  }

 private:
  boost::asio::thread_pool thread_{1};
  boost::asio::signal_set signals_{thread_, SIGINT, SIGTERM};
  boost::asio::steady_timer patience_{thread_};
};

/// Keeps asking until the server answers. A name that it does not know is the user's mistake,
/// unless the server has only just come up, and may not have loaded its CRDs.
Task<Result<Ref<Resource>>> find_resource(Client client, std::string spelling, Logger log) {
  const Backoff backoff{std::chrono::milliseconds{200}, std::chrono::seconds{3}};
  std::string complaint;
  unsigned misses = 0;
  for (unsigned failures = 1;; ++failures) {
    auto found = co_await client.resolve_name(spelling);
    if (found || found.is(Errc::cancelled) || found.is(Errc::bad_input)) co_return found;
    if (found.is(Errc::unknown_kind) && (failures == 1 || ++misses > 5)) {
      co_return bad_input(found.error().text());
    }
    if (std::exchange(complaint, found.error().text()) != found.error().text()) {
      log.warning("waiting for the cluster", {{"error", complaint}});
    }
    if (auto slept = co_await sleep_for(backoff.delay(failures)); !slept) co_return slept.error();
  }
}

class WatchCommand final : public Command {
 public:
  static constexpr About about{
      .name = "watch",
      .summary = "Print each change to a kind of object, as a loop would see it",
      .examples =
          "keelson watch pods -A -o name\n"
          "keelson watch deployments.apps -n shop -l app=web | jq .object.status\n"
          "keelson watch po -A --field-selector spec.nodeName=node-1 --metadata-only",
      .reaches_cluster = true};

  void declare(Flags& flags) override {
    flags.text("resource", "RESOURCE", resource_, "As for kubectl: pods, po, deployments.apps")
        .required();
    flags.text("-n,--namespace", "NS", ns_, "Otherwise the context's namespace");
    flags.boolean("-A,--all-namespaces", all_namespaces_, "Watch every namespace");
    flags.text("-l,--selector", "SELECTOR", watch_.labels, "Only objects with these labels");
    flags.text("--field-selector", "SELECTOR", watch_.fields, "Only objects with these fields");
    flags.boolean("--metadata-only", watch_.metadata_only, "Fetch and print only metadata");
    flags.boolean("--no-protobuf", no_protobuf_, "Ask the server for JSON");
    flags.choice("-o,--output", format_, {{"json", WatchFormat::json}, {"name", WatchFormat::name}},
                 "How to print each change");
  }

  Result<int> run(const Invocation& call) override {
    if (auto labels = LabelSelector::parse(watch_.labels); !labels) {
      return labels.error().during("--selector");
    }
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    const TaskGroup group;
    const CancelOnSignal signals{group};
    const auto outcome = with_client(call.cluster, {.log = call.log, .protobuf = !no_protobuf_},
                                     [&](Client client) -> Task<Result<void>> {
                                       group.spawn(co_await boost::asio::this_coro::executor,
                                                   follow(std::move(client), call.log));
                                       co_return co_await group.join();
                                     });
    if (!outcome) return outcome.error();
    return 0;
  }

 private:
  Task<Result<void>> follow(Client client, Logger log) {
    const auto resource = co_await find_resource(client, resource_, log);
    if (!resource) co_return resource.error();
    const Kind& kind = (*resource)->kind;
    if (std::ranges::count((*resource)->verbs, "list") == 0) {
      co_return bad_input(kind.text() + " cannot be watched");
    }
    if (!all_namespaces_ && (*resource)->namespaced) {
      watch_.namespaces = {ns_.empty() ? client.default_namespace() : ns_};
    }

    // Unless RESOURCE names a version, it follows the one that the cluster prefers.
    Kind followed = kind;
    if (!lower_case(resource_).ends_with('.' + kind.version + '.' + kind.group))
      followed.version = "*";

    ChangePrinter printer{format_, kind};
    Cache cache;
    const EntryStore store = cache.watch(followed, watch_);
    store.observe({.changed = [&](const Change& change) { printer.print(change); },
                   .synced = [&] { printer.print_synced(); },
                   .quiet = [&] { printer.flush(); }});
    const TaskGroup watcher;
    watcher.spawn(co_await boost::asio::this_coro::executor, cache.run(client));
    const auto ended = co_await supervise(store, &printer);
    watcher.cancel();
    std::ignore = co_await watcher.join();
    printer.flush();
    co_return ended;
  }

  /// Returns when there is no reader left, or when the server refuses the selection itself.
  static Task<Result<void>> supervise(EntryStore store, const ChangePrinter* printer) {
    while (true) {
      if (auto slept = co_await sleep_for(std::chrono::milliseconds{250}); !slept) co_return slept;
      if (auto output = printer->check_output(); !output) co_return output;
      const WatchStatus status = store.status();
      if (!status.synced &&
          (status.failure == Errc::invalid || status.failure == Errc::bad_input)) {
        co_return bad_input(status.failure_text);
      }
    }
  }

  std::string resource_;
  std::string ns_;
  bool all_namespaces_ = false;
  bool no_protobuf_ = false;
  Watch watch_;
  WatchFormat format_ = WatchFormat::json;
};

const RegisterCommand<WatchCommand> watch_command;

}  // namespace
}  // namespace keelson::app
