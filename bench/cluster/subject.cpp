#include "bench/cluster/subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "bench/common/failure.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

constexpr Duration longest_wait = std::chrono::minutes{5};

bool has_all(std::string log, const std::vector<std::string>& marks) {
  return std::ranges::all_of(marks, [&](const std::string& mark) {
    const auto place = log.find(mark);
    if (place != std::string::npos) log.erase(place, mark.size());
    return place != std::string::npos;
  });
}

}  // namespace

Subject::Subject(const Program& program)
    : name_(std::filesystem::path{program.command.args.at(0)}.filename()),
      process_(program.command) {
  const bool ready = testkit::eventually(
      [&] {
        throw_if_interrupted();
        check_running();
        return has_all(process_.err(), program.ready_marks);
      },
      longest_wait);
  if (!ready) throw Failure{fmt::format("{} did not become ready; {}", name_, end_of_log())};
  await_rest();
}

std::string Subject::end_of_log() const {
  constexpr std::size_t shown = 1000;
  const std::string log = process_.err();
  return "its log ends: " + log.substr(log.size() - std::min(log.size(), shown));
}

void Subject::check_running() const {
  if (!process_.running()) throw Failure{fmt::format("{} has ended; {}", name_, end_of_log())};
}

int Subject::pid() const {
  check_running();
  return process_.pid();
}

void Subject::pause() const { process_.signal(SIGSTOP); }
void Subject::resume() const { process_.signal(SIGCONT); }

void Subject::await_rest(Duration quiet) const {
  for (const TimePoint limit = now() + longest_wait; now() < limit;) {
    throw_if_interrupted();
    const Duration before = cpu_time();
    std::this_thread::sleep_for(quiet);
    if (cpu_time() - before < quiet / 50) return;
  }
  throw Failure{fmt::format("{} never came to rest; {}", name_, end_of_log())};
}

}  // namespace keelson::bench
