#include "e2e/pods/kubelet.hpp"

#include <keelson/testkit/certificates.hpp>
#include "e2e/pods/spdy.hpp"

#include <fmt/format.h>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>
#include <boost/beast/websocket/ssl.hpp>
#include <boost/url/parse.hpp>

#include <condition_variable>
#include <list>
#include <thread>

namespace keelson::test {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using Tcp = asio::ip::tcp;
using TlsSocket = asio::ssl::stream<Tcp::socket>;
using KubeletRequest = beast::http::request<beast::http::empty_body>;
using Spdy = SpdyServer<TlsSocket>;

void put(TlsSocket& socket, const std::string& bytes) { asio::write(socket, asio::buffer(bytes)); }

std::vector<std::string> values_of(const KubeletRequest& request, std::string_view name) {
  std::vector<std::string> values;
  const auto url = boost::urls::parse_origin_form(request.target()).value();
  for (const auto& parameter : url.params()) {
    if (parameter.key == name) values.push_back(parameter.value);
  }
  return values;
}

using StreamIds = std::map<std::string, std::uint32_t>;

/// Gives the Status that it ends with.
std::string act_out(const std::vector<std::string>& command, Spdy& spdy, StreamIds& ids,
                    std::list<Spdy::Frame> early) {
  const auto next_on = [&](const std::string& stream) {
    while (true) {
      if (early.empty()) early.push_back(spdy.read());
      const Spdy::Frame frame = early.front();
      early.pop_front();
      if (frame.stream == ids[stream]) return frame;
    }
  };
  const std::string program = command.empty() ? "cat" : command.front();
  if (program == "args") {
    for (const std::string& word : command) spdy.write(ids["output"], '[' + word + ']');
  } else if (program == "cat") {
    for (Spdy::Frame frame; ids.contains("input") && !frame.ends;) {
      frame = next_on("input");
      if (!frame.data.empty()) spdy.write(ids["output"], frame.data);
    }
  } else if (program == "size") {
    spdy.write(ids["output"], next_on("tty").data);
  } else if (program == "sleep") {
    next_on("no stream");
  } else if (program == "crash") {
    throw std::runtime_error{"hanging up"};
  } else if (program == "exit") {
    spdy.write(ids["output"], "out");
    spdy.write(ids["error"], "err");
    return R"({"status":"Failure","reason":"NonZeroExitCode","details":{"causes":[)"
           R"({"reason":"ExitCode","message":")" +
           command.at(1) + R"("}]}})";
  } else {
    return R"({"status":"Failure","message":"executable file not found"})";
  }
  return R"({"status":"Success"})";
}

void serve_process(TlsSocket& socket, const KubeletRequest& request) {
  put(socket,
      "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n"
      "X-Stream-Protocol-Version: v4.channel.k8s.io\r\n\r\n");
  Spdy spdy{socket};
  StreamIds ids;
  std::list<Spdy::Frame> early;
  for (const std::string stream : {"status", "input", "output", "error", "tty"}) {
    if (stream != "status" && values_of(request, stream).empty()) continue;
    if (stream == "error" && !values_of(request, "tty").empty()) continue;
    while (!early.emplace_back(spdy.read()).opens) {
    }
    ids[stream] = early.back().stream;
    early.pop_back();
  }
  spdy.write(ids["status"], act_out(values_of(request, "command"), spdy, ids, std::move(early)));
  for (const auto& [name, id] : ids) {
    if (id != 0) spdy.finish(id);
  }
  while (true) spdy.read();
}

void serve_port(TlsSocket& socket, const KubeletRequest& request) {
  beast::websocket::stream<TlsSocket&, false> web{socket};
  web.set_option(
      beast::websocket::stream_base::decorator([](beast::websocket::response_type& reply) {
        reply.set(beast::http::field::sec_websocket_protocol, "v4.channel.k8s.io");
      }));
  web.accept(request);
  web.binary(true);
  const auto port = static_cast<unsigned>(std::stoi(values_of(request, "port").at(0)));
  for (const char channel : {'\0', '\1'})
    web.write(
        asio::buffer(std::string{channel, static_cast<char>(port), static_cast<char>(port >> 8U)}));
  beast::flat_buffer message;
  if (port == 80) {
    web.read(message);
    web.write(message.data());
  } else {
    web.write(asio::buffer(std::string{"\1connection refused"}));
  }
  web.close(beast::websocket::close_code::normal);
}

}  // namespace

struct StandInKubelet::State {
  void serve_log(TlsSocket& socket, bool follows) {
    put(socket, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n");
    std::unique_lock lock{mutex};
    for (std::size_t sent = 0;;) {
      if (sent < log.size())
        put(socket, fmt::format("{:x}\r\n{}\r\n", log.size() - sent, log.substr(sent)));
      sent = log.size();
      if (!follows || log_ended) break;
      log_changed.wait(lock);
    }
    put(socket, "0\r\n\r\n");
  }

  void serve(TlsSocket& socket) {
    socket.handshake(asio::ssl::stream_base::server);
    beast::flat_buffer buffer;
    KubeletRequest request;
    beast::http::read(socket, buffer, request);
    const std::string target{request.target()};
    {
      const std::scoped_lock lock{mutex};
      last_request = target;
    }
    if (target.starts_with("/containerLogs/")) {
      serve_log(socket, !values_of(request, "follow").empty());
    } else if (target.starts_with("/portForward/")) {
      serve_port(socket, request);
    } else {
      serve_process(socket, request);
    }
  }

  void accept_all() {
    boost::system::error_code stopped;
    while (true) {
      TlsSocket& socket = sockets.emplace_back(acceptor.accept(stopped), tls);
      if (stopped) return;
      sessions.emplace_back([this, &socket] {
        try {
          serve(socket);
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): one side has hung up.
        }
        ::shutdown(socket.next_layer().native_handle(), SHUT_RDWR);
      });
    }
  }

  std::mutex mutex;
  std::condition_variable log_changed;
  std::string log;
  bool log_ended = false;
  std::string last_request;

  asio::io_context context;
  asio::ssl::context tls{asio::ssl::context::tls_server};
  Tcp::acceptor acceptor{context, {asio::ip::address_v4::loopback(), 0}};
  std::list<TlsSocket> sockets;
  std::vector<std::jthread> sessions;
  std::jthread accepting;
};

StandInKubelet::StandInKubelet() : state_(std::make_unique<State>()) {
  const testkit::KeyPair pair = testkit::CertificateAuthority{}.server();
  state_->tls.use_certificate_chain(asio::buffer(pair.certificate));
  state_->tls.use_private_key(asio::buffer(pair.key), asio::ssl::context::pem);
  state_->accepting = std::jthread{[this] { state_->accept_all(); }};
}

StandInKubelet::~StandInKubelet() {
  end_log();
  ::shutdown(state_->acceptor.native_handle(), SHUT_RDWR);
  state_->accepting = {};
  for (TlsSocket& socket : state_->sockets)
    ::shutdown(socket.next_layer().native_handle(), SHUT_RDWR);
}

std::uint16_t StandInKubelet::port() const { return state_->acceptor.local_endpoint().port(); }

std::string StandInKubelet::last_request() const {
  const std::scoped_lock lock{state_->mutex};
  return state_->last_request;
}

void StandInKubelet::start_log(std::string text) const {
  const std::scoped_lock lock{state_->mutex};
  state_->log = std::move(text);
  state_->log_ended = false;
}

void StandInKubelet::write_log(const std::string& text) const {
  const std::scoped_lock lock{state_->mutex};
  state_->log += text;
  state_->log_changed.notify_all();
}

void StandInKubelet::end_log() const {
  const std::scoped_lock lock{state_->mutex};
  state_->log_ended = true;
  state_->log_changed.notify_all();
}

}  // namespace keelson::test
