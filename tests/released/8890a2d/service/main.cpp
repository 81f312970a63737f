#include <keelson/keelson.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>

#include <iostream>

using namespace keelson;
using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::ip::tcp;

constexpr const char* node_name = "/spec/nodeName";

// GET /NODE lists the Pods on that node, from an index: no request is made and nothing is decoded.
http::response<http::string_body> answer(const Store<Pod>& pods, std::string_view target) {
  if (!pods.status().synced) return {http::status::service_unavailable, 11};
  target.remove_prefix(1);
  const auto found = pods.entries({.field = FieldMatch{node_name, std::string{target}}});
  if (!found) return {http::status::internal_server_error, 11};
  http::response<http::string_body> response{http::status::ok, 11};
  response.set(http::field::content_type, "text/plain");
  for (const Ref<Entry>& pod : *found) response.body() += pod->key().text() + "\n";
  return response;
}

Task<Result<void>> serve_one(beast::tcp_stream stream, Store<Pod> pods) {
  boost::system::error_code failed;  // One client's failure must not stop the service.
  auto token = asio::redirect_error(asio::use_awaitable, failed);
  beast::flat_buffer buffer;
  http::request<http::empty_body> request;
  stream.expires_after(10s);
  co_await http::async_read(stream, buffer, request, token);
  if (failed) co_return Result<void>{};
  auto response = answer(pods, request.target());
  response.keep_alive(false);
  response.prepare_payload();
  co_await http::async_write(stream, response, token);
  co_return Result<void>{};
}

Task<Result<void>> accept_all(tcp::acceptor acceptor, Store<Pod> pods, TaskGroup tasks) {
  while (!co_await is_cancelled()) {
    beast::tcp_stream stream{co_await acceptor.async_accept(asio::use_awaitable)};
    tasks.spawn(acceptor.get_executor(), serve_one(std::move(stream), pods));
  }
  co_return cancelled_error();
}

int main() {
  asio::io_context context;  // One thread runs it, so nothing here needs a strand.
  auto cluster = ClusterConfig::discover();
  if (!cluster) return exit_with(cluster.error());
  auto client = Client::create(context.get_executor(), *cluster);
  if (!client) return exit_with(client.error());

  Cache cache;
  const auto pods = cache.watch<Pod>({.indexes = {node_name}});
  tcp::acceptor acceptor{context, {asio::ip::address_v4::loopback(), 0}};
  std::cout << "http://" << acceptor.local_endpoint() << '\n' << std::flush;

  const TaskGroup tasks;
  tasks.spawn(context.get_executor(), cache.run(*client));
  tasks.spawn(context.get_executor(), accept_all(std::move(acceptor), pods, tasks));
  asio::signal_set signals{context, SIGINT, SIGTERM};
  signals.async_wait([&](boost::system::error_code, int) { tasks.cancel(); });

  int exit_code = 0;
  asio::co_spawn(context, tasks.join(),
                 [&](const std::exception_ptr&, const Result<void>& outcome) {
                   if (!outcome) exit_code = exit_with(outcome.error());
                   signals.cancel();
                 });
  context.run();
  return exit_code;
}
