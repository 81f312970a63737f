#include "bench/common/usage.hpp"

#include <ctime>
#include <fstream>
#include <stdexcept>
#include <string>

namespace keelson::bench {
namespace {

std::uint64_t status_bytes(int pid, const std::string& field) {
  const std::string path = "/proc/" + (pid == 0 ? "self" : std::to_string(pid)) + "/status";
  std::ifstream status{path};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stoul(line.substr(field.size())) * 1024;
  }
  throw std::runtime_error{path + " has no " + field};
}

}  // namespace

Duration cpu_time(int pid) {
  clockid_t clock{};
  timespec used{};
  if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &used) != 0) {
    throw std::runtime_error{"cannot read the CPU time of process " + std::to_string(pid)};
  }
  return std::chrono::seconds{used.tv_sec} + std::chrono::nanoseconds{used.tv_nsec};
}

std::uint64_t resident_bytes(int pid) { return status_bytes(pid, "VmRSS:"); }
std::uint64_t peak_resident_bytes(int pid) { return status_bytes(pid, "VmHWM:"); }

}  // namespace keelson::bench
