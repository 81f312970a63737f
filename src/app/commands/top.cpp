#include <keelson/sync.hpp>
#include <keelson/text.hpp>

#include <fmt/format.h>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include <csignal>
#include "app/cli/command.hpp"
#include "app/view/terminal.hpp"
#include "app/view/top_view.hpp"

namespace keelson::app {
namespace {

/// Takes `http.listen` as it is written, too: ":8080".
std::string manager_url(const std::string& address) {
  if (address.starts_with("http://")) return address;
  return (address.starts_with(':') ? "http://127.0.0.1" : "http://") + address;
}

Task<Result<std::string>> fetch_top_view(std::shared_ptr<Transport> manager) {
  const auto reply =
      co_await manager->send({.target = "/debug/actors", .timeout = std::chrono::seconds{10}});
  if (!reply) co_return reply.error();
  if (reply->status == 403) {
    co_return Error{Errc::forbidden, "it answers only loopback peers: use kubectl port-forward"};
  }
  const auto report = from_text<detail::ActorsReport>(reply->body);
  if (!reply->ok() || !report || report->name.empty()) {
    co_return bad_input(fmt::format("its answer (HTTP {}) is not keelson's", reply->status));
  }
  co_return top_view(*report);
}

Result<void> draw_top_frame(const std::string& view) {
  const detail::Screen screen = output_screen().value_or(detail::Screen{});
  // Home, each line over a cleared one, and the rest cleared: no flicker, and nothing to restore.
  std::string frame = "\x1b[H";
  for (const std::string& line : detail::fit_screen(view, screen)) frame += "\x1b[K" + line + '\n';
  return print_result(frame + "\x1b[J");
}

/// Once it has shown something, it rides out the manager's restart.
Task<Result<void>> show_top(std::shared_ptr<Transport> manager, std::optional<Duration> interval) {
  auto view = co_await fetch_top_view(manager);
  if (!view) co_return view.error();
  if (!interval) co_return print_result(*view);
  while (!view.is(Errc::cancelled)) {
    const std::string text = view ? *view : "no answer: " + printable(view.error().text());
    if (auto drawn = draw_top_frame(text); !drawn) co_return drawn;
    if (auto slept = co_await sleep_for(*interval); !slept) co_return slept;
    view = co_await fetch_top_view(manager);
  }
  co_return view.error();
}

class TopCommand final : public Command {
 public:
  static constexpr About about{.name = "top",
                               .summary = "Show a running manager's actors, live",
                               .examples =
                                   "keelson top\n"
                                   "keelson top --address 127.0.0.1:9090 --once\n"
                                   "kubectl port-forward deployment/NAME 8080 & keelson top"};

  void declare(Flags& flags) override {
    flags.text("--address", "HOST:PORT", address_, "The manager's http.listen");
    flags.duration("--interval", interval_, "How often a terminal is redrawn");
    flags.boolean("--once", once_, "Print one table, as it does when piped");
  }

  Result<int> run(const Invocation& call) override {
    if (interval_ < std::chrono::milliseconds{10}) {
      return bad_input("must be at least 10ms").during("--interval");
    }
    const bool live = !once_ && output_screen().has_value();
    boost::asio::io_context context{1};
    const auto manager = Transport::create(context.get_executor(),
                                           {.server = manager_url(address_)}, {.log = call.log});
    if (!manager) return manager.error().during("--address");

    const TaskGroup group;
    boost::asio::signal_set signals{context, SIGINT, SIGTERM};
    signals.async_wait(
        [&](boost::system::error_code /*aborted*/, int /*signal*/) { group.cancel(); });
    group.spawn(context.get_executor(),
                show_top(*manager, live ? std::optional{interval_} : std::nullopt));
    Result<void> outcome;
    boost::asio::co_spawn(context, group.join(),
                          [&](const std::exception_ptr& thrown, Result<void> joined) {
                            if (thrown) std::rethrow_exception(thrown);
                            outcome = std::move(joined);
                            signals.cancel();
                          });
    context.run();
    if (outcome || outcome.is(Errc::cancelled)) return 0;
    return outcome.error().during("asking the manager at " + address_);
  }

 private:
  std::string address_ = "127.0.0.1:8080";
  Duration interval_ = std::chrono::seconds{1};
  bool once_ = false;
};

const RegisterCommand<TopCommand> top_command;

}  // namespace
}  // namespace keelson::app
