#include <keelson/testkit/temp_dir.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include "fixture.hpp"

namespace keelson::test::run {
namespace {

/// The approver, with a pipe for its stderr that is full before it starts.
struct BehindFullPipe {
  BehindFullPipe() {
    const std::string path = folder / "stderr";
    REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
    pipe = ::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    const std::string filling(4096, '\n');
    while (::write(pipe, filling.data(), filling.size()) > 0) {
    }
    testkit::Command command = keelson_command(approver(
        "unread-" + std::to_string(port.number()), {"--set", "http.listen=" + port.address()}));
    const Words redirected{"sh", "-c", R"(exec "$@" 2>"$0")", path, command.args.front(), "run"};
    command.args.erase(command.args.begin());
    command.args.insert(command.args.begin(), redirected.begin(), redirected.end());
    process.emplace(command);
  }
  ~BehindFullPipe() { ::close(pipe); }

  void check_approves(const std::string& name) const {
    cluster().apply(certificate_request(name));
    CHECK(eventually([&] { return is_approved(name); }));
  }

  testkit::TempDir folder;
  testkit::ReservedPort port;
  int pipe = -1;
  std::optional<testkit::Process> process;
};

}  // namespace

TEST_CASE_METHOD(BehindFullPipe, "work goes on and SIGTERM is obeyed while stderr is not read",
                 "[stderr]") {
  check_approves("unread-log");
  CHECK(process->terminate().code == 0);
}

TEST_CASE_METHOD(BehindFullPipe, "work goes on once stderr has been closed", "[stderr]") {
  check_approves("before-closed-log");
  ::close(std::exchange(pipe, -1));
  check_approves("closed-log");
  CHECK_FALSE(contains(http_get(port, "/metrics").body, "\nkeelson_log_dropped_lines_total 0"));
  CHECK(process->terminate().code == 0);
}

TEST_CASE_METHOD(BehindFullPipe, "the exit waits for a reader of stderr who is late", "[stderr]") {
  check_approves("late-log");
  process->signal(SIGTERM);
  REQUIRE(eventually([&] { return http_get(port, "/healthz").status == 0; }));
  std::string log;
  CHECK(eventually([&] {
    const bool ended = !process->running();
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = ::read(pipe, block.data(), block.size())) > 0;) {
      log.append(block.data(), static_cast<std::size_t>(size));
    }
    return ended;
  }));
  CHECK(contains(log, "late-log"));
  CHECK(contains(log, "stopping"));
  CHECK(process->wait().code == 0);
}

}  // namespace keelson::test::run
