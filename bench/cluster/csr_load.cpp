#include "bench/cluster/csr_load.hpp"

#include <fmt/format.h>
#include <keelson/kinds/certificates.hpp>

#include <thread>

#include "bench/cluster/requests.hpp"
#include "bench/common/pods.hpp"
#include "bench/common/progress.hpp"

namespace keelson::bench {
namespace {

using Csr = CertificateSigningRequest;

constexpr const char* certificate_pointer = "/status/certificate";
constexpr Duration longest_stall = std::chrono::seconds{60};

bool has_certificate(const Ref<Entry>& request) {
  return request && !request->field(certificate_pointer).value_or("").empty();
}

}  // namespace

CsrLoad::CsrLoad(Driver& driver, std::size_t requests)
    : driver_(&driver),
      requests_(requests),
      store_(cache_.watch(kind_of<Csr>(),
                          {.labels = driver.selector(), .pointers = {certificate_pointer}})) {
  // A watch that is refused would try again for ever.
  driver.call(driver.client().list<Ignored>(kind_of<Csr>(), {.labels = driver.selector()}));
  store_.observe({.changed = [this](const Change& change) { on_change(change); }});
  watching_ = driver.runner().start(cache_.run(driver.client()));
  driver.call(store_.wait_for_sync());
}

std::string CsrLoad::name_of(std::uint64_t number) const {
  return fmt::format("{}-{}", driver_->name(), number);
}

std::vector<std::string> CsrLoad::names() const {
  std::vector<std::string> names;
  while (names.size() < requests_) names.push_back(name_of(names.size()));
  return names;
}

void CsrLoad::on_change(const Change& change) {
  if (has_certificate(change.before) || !has_certificate(change.after)) return;
  const std::string_view name = change.after->name();
  const std::scoped_lock lock{mutex_};
  last_signed_ = now();
  delays_.add(last_signed_ - schedule_.due(number_in(name.substr(name.rfind('-') + 1))));
}

std::vector<std::string> CsrLoad::make_requests(std::size_t count) const {
  std::vector<std::string> requests;
  while (requests.size() < count) {
    throw_if_interrupted();
    requests.push_back(kubelet_request(name_of(filed_ + requests.size())));
  }
  return requests;
}

void CsrLoad::file(std::string_view doing, const Schedule& schedule,
                   const std::vector<std::string>& requests) {
  {
    const std::scoped_lock lock{mutex_};
    schedule_ = schedule;
    delays_ = {};
  }
  filed_ = schedule.end();
  const Labels labels = driver_->claim(kind_of<Csr>());
  driver_->each(doing, schedule, [&](std::uint64_t number) {
    return outcome_of(
        driver_->client().create(Csr{.metadata = {.name = name_of(number), .labels = labels},
                                     .spec = {.request = {requests[number - schedule.first]},
                                              .signer_name = std::string{kubelet_signer},
                                              .usages = {"digital signature", "client auth"}}}));
  });
}

Measurement CsrLoad::drain(TimePoint start, Duration cpu, const Subject* subject) {
  const std::uint64_t count = schedule_.events;
  Progress progress{"waiting for their certificates", count};
  for (;; std::this_thread::sleep_for(Progress::interval)) {
    if (subject != nullptr) subject->check_running();
    const std::scoped_lock lock{mutex_};
    if (delays_.count() == count) break;
    progress.reached(delays_.count());
    if (progress.stalled_for() < longest_stall) continue;
    throw Failure{fmt::format(
        "{} requests got no certificate; {}", count - delays_.count(),
        subject != nullptr ? subject->end_of_log() : "do an approver and a signer run there?")};
  }
  Measurement result = Measurement::of(count, last_signed_ - start);
  if (schedule_.per_second > 0) result.latency = delays_.latency();
  if (subject == nullptr) return result;
  // It has yet to read the echoes of its last writes.
  subject->await_rest(Progress::interval);
  result.cpu_us_per_operation = microseconds_each(subject->cpu_time() - cpu, count);
  result.rss_bytes = subject->resident_bytes();
  return result;
}

Measurement CsrLoad::backlog(std::size_t count, const Subject* subject) {
  const auto requests = make_requests(count);
  if (subject != nullptr) subject->pause();
  const Schedule schedule = Schedule{.first = filed_, .events = count}.starting(now());
  file(fmt::format("filing {} requests", count), schedule, requests);
  if (subject == nullptr) return drain(schedule.start(), {}, nullptr);

  const Duration cpu = subject->cpu_time();
  const TimePoint start = now();
  subject->resume();
  return drain(start, cpu, subject);
}

Measurement CsrLoad::paced(std::size_t count, double per_second, const Subject* subject) {
  const auto requests = make_requests(count);
  const Duration cpu = subject != nullptr ? subject->cpu_time() : Duration{};
  const Schedule schedule =
      Schedule{.first = filed_, .events = count, .per_second = per_second}.starting(now());
  file(fmt::format("filing {:.0f} requests a second", per_second), schedule, requests);
  return drain(schedule.start(), cpu, subject);
}

std::uint64_t CsrLoad::signed_by_others(std::string_view authority) const {
  std::uint64_t others = 0;
  for (const Ref<Entry>& entry : or_throw(store_.entries())) {
    throw_if_interrupted();
    const Csr csr = or_throw(entry->as<Csr>());
    if (!issued_by(authority, csr.status.certificate.value, csr.spec.request.value)) ++others;
  }
  return others;
}

}  // namespace keelson::bench
