#include "soak/relay.hpp"

#include <keelson/testkit/runner.hpp>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include <array>
#include <set>

namespace keelson::test::soak {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
constexpr auto with_error_code = asio::as_tuple(asio::use_awaitable);

tcp::endpoint loopback(std::uint16_t port) { return {asio::ip::address_v4::loopback(), port}; }

struct Link {
  tcp::socket client;
  tcp::socket server;
  bool forgotten = false;

  void close() {
    client.close();
    server.close();
  }
};

}  // namespace

// The runner has one thread, and only it touches the links.
struct Relay::State {
  explicit State(std::uint16_t server_port) : server(loopback(server_port)) { flowing.open(); }

  Task<Result<void>> accept() {
    const Executor strand = co_await asio::this_coro::executor;
    while (true) {
      auto [error, client] = co_await acceptor.async_accept(with_error_code);
      if (error || co_await is_cancelled()) break;
      pumps.spawn(
          strand,
          connect(std::make_shared<Link>(Link{std::move(client), tcp::socket{runner.executor()}})));
    }
    pumps.cancel();
    co_return co_await pumps.join();
  }

  Task<Result<void>> connect(std::shared_ptr<Link> link) {
    if (const auto [error] = co_await link->server.async_connect(server, with_error_code); error) {
      co_return Result<void>{};
    }
    link->client.set_option(tcp::no_delay{true});
    link->server.set_option(tcp::no_delay{true});
    links.insert(link);
    const Executor strand = co_await asio::this_coro::executor;
    pumps.spawn(strand, pump(link, &link->client, &link->server));
    pumps.spawn(strand, pump(link, &link->server, &link->client));
    co_return Result<void>{};
  }

  Task<Result<void>> pump(std::shared_ptr<Link> link, tcp::socket* from, tcp::socket* to) {
    std::array<char, 16384> bytes{};
    while (!co_await is_cancelled()) {
      const auto [ended, size] =
          co_await from->async_read_some(asio::buffer(bytes), with_error_code);
      if (const auto flows = co_await flowing.wait(); !flows || ended) break;
      if (link->forgotten) continue;
      const auto [broken, sent] =
          co_await asio::async_write(*to, asio::buffer(bytes, size), with_error_code);
      if (broken) break;
    }
    if (link->forgotten && to == &link->client) co_return Result<void>{};
    link->close();
    links.erase(link);
    co_return Result<void>{};
  }

  void for_each_link(const std::function<void(Link&)>& act) const {
    runner.run([&]() -> Task<void> {
      for (const auto& link : links) act(*link);
      co_return;
    });
  }

  testkit::Runner runner;
  tcp::endpoint server;
  tcp::acceptor acceptor{runner.executor(), loopback(0)};
  std::uint16_t port = acceptor.local_endpoint().port();
  Gate flowing;
  std::set<std::shared_ptr<Link>> links;
  TaskGroup pumps;
  testkit::Background accepting = runner.start(accept());
};

Relay::Relay(std::uint16_t server_port) : state_(std::make_unique<State>(server_port)) {}
Relay::~Relay() = default;

std::string Relay::address() const { return fmt::format("127.0.0.1:{}", state_->port); }

void Relay::stall() const { state_->flowing.close(); }
void Relay::resume() const { state_->flowing.open(); }

void Relay::forget_connections() const {
  state_->for_each_link([](Link& link) { link.forgotten = true; });
}

void Relay::close_connections() const { state_->for_each_link(&Link::close); }

}  // namespace keelson::test::soak
