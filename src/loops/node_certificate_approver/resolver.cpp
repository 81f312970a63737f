#include "loops/node_certificate_approver/resolver.hpp"

#include <keelson/sync.hpp>

#include <boost/asio/ip/tcp.hpp>

namespace keelson::loops::node_approver {
namespace {

using SystemResolver = boost::asio::ip::tcp::resolver;

/// A lookup cannot be cancelled, so its answer goes where it can outlive a caller who gave up.
struct Lookup {
  Gate answered;
  boost::system::error_code failure;
  SystemResolver::results_type results;
};

// Asio resolves on a thread of its own. On the manager's pool, slow DNS would hold up signing.
Task<Result<Resolution>> resolve_one(std::string name, TimePoint deadline) {
  SystemResolver resolver{co_await boost::asio::this_coro::executor};
  const auto lookup = std::make_shared<Lookup>();
  resolver.async_resolve(name, "0", SystemResolver::numeric_service,
                         [lookup](boost::system::error_code failure, auto results) {
                           lookup->failure = failure;
                           lookup->results = std::move(results);
                           lookup->answered.open();
                         });
  const auto waited =
      co_await lookup->answered.wait_for(deadline - std::chrono::steady_clock::now());
  if (!waited) co_return waited.error().during("resolving " + name);
  if (lookup->failure && lookup->failure != boost::asio::error::host_not_found) {
    co_return Error{Errc::unreachable, lookup->failure.message()}.during("resolving " + name);
  }
  Resolution resolution{.name = std::move(name)};
  for (const auto& result : lookup->results) {
    const std::string text = result.endpoint().address().to_string();
    if (auto address = IpAddress::parse(text.substr(0, text.find('%')))) {
      resolution.addresses.push_back(*address);
    }
  }
  co_return resolution;
}

}  // namespace

Task<Result<std::vector<Resolution>>> resolve_all(std::vector<std::string> names,
                                                  Duration timeout) {
  const TimePoint deadline = std::chrono::steady_clock::now() + timeout;
  std::vector<Resolution> resolved;
  for (std::string& name : names) {
    auto resolution = co_await resolve_one(std::move(name), deadline);
    if (!resolution) co_return resolution.error();
    resolved.push_back(std::move(*resolution));
  }
  co_return resolved;
}

}  // namespace keelson::loops::node_approver
