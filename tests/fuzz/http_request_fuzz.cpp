// What a client sends to one of our ports, and the answers of the port for metrics and probes.
#include <keelson/text.hpp>
#include "actors/admin/operations.hpp"
#include "fuzz/target.hpp"
#include "net/server/server_connection.hpp"
#include "net/server/server_request_reader.hpp"

namespace keelson::fuzz {
namespace {

constexpr std::size_t header_limit = 300;
constexpr std::size_t body_limit = 100;

/// The requests up to the first that is refused or cut short.
std::vector<ServerRequest> requests_in(const std::vector<std::string_view>& pieces) {
  std::vector<ServerRequest> requests;
  wire::RequestReader reader{header_limit, body_limit};
  std::string buffered;
  for (const std::string_view piece : pieces) {
    for (buffered += piece;; reader = {header_limit, body_limit}) {
      const auto taken = reader.feed(buffered);
      if (!taken) {
        expect_refusal(taken.error(), Errc::malformed);
        expect(taken.error().http_status >= 400, "a refusal has a status");
        return requests;
      }
      buffered.erase(0, *taken);
      if (!reader.done()) break;
      requests.push_back(reader.release());
    }
    expect(buffered.size() < header_limit, "little waits to be read");
  }
  return requests;
}

bool same_request(const ServerRequest& left, const ServerRequest& right) {
  const auto whole = [](const Header& header) { return std::tie(header.name, header.value); };
  return left.method == right.method && left.target == right.target && left.body == right.body &&
         std::ranges::equal(left.headers, right.headers, {}, whole, whole);
}

void check_answer(const ServerRequest& request) {
  std::size_t head_bytes = request.target.size();
  for (const auto& [name, value] : request.headers) head_bytes += name.size() + value.size();
  expect(head_bytes <= header_limit && request.body.size() <= body_limit, "the limits hold");

  static const Metrics metrics;
  const ServerResponse response = detail::answer_operations(request, metrics, [] {
    return ManagerStatus{.readiness = {{.name = "caches", .problem = "a private reason"}}};
  });
  expect(wire::response_head(response, response.body.size(), "").has_value(), "it can be sent");
  expect(response.body.find("private") == std::string::npos, "a stranger is given no reasons");
}

void check_http_requests(std::string_view input) {
  const auto at_once = requests_in({input});
  const auto piecemeal = requests_in(pieces_of(input));
  // A chunk's header or trailers over the limit pass if they arrive whole.
  expect(at_once.size() == piecemeal.size() || input.size() > header_limit,
         "a request is accepted however it is cut up");
  for (std::size_t index = 0; index < std::min(at_once.size(), piecemeal.size()); ++index) {
    expect(same_request(at_once[index], piecemeal[index]), "a request's pieces do not matter");
  }
  for (const ServerRequest& request : piecemeal) check_answer(request);

  const std::string escaped = escape_url(input);
  const ServerRequest asking{.target = "/?&" + escaped + "_=" + escaped};
  expect(asking.query(std::string{input} + '_') == input, "a query can carry any bytes");
}

const Registration http_request_target{"http_request", check_http_requests};

}  // namespace
}  // namespace keelson::fuzz
