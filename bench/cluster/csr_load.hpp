#pragma once
#include <keelson/cache.hpp>

#include <mutex>

#include "bench/cluster/driver.hpp"
#include "bench/cluster/subject.hpp"
#include "bench/common/measurement.hpp"

namespace keelson::bench {

inline constexpr std::string_view kubelet_signer = "kubernetes.io/kube-apiserver-client-kubelet";

/// Files kubelets' certificate requests, and watches for their certificates. Where a phase has no
/// `subject`, something else must answer them, and only time is measured.
class CsrLoad {
 public:
  /// Its phases may file `requests` between them.
  CsrLoad(Driver& driver, std::size_t requests);

  [[nodiscard]] std::vector<std::string> names() const;

  /// Files them all while the subject is paused, and measures from when it resumes.
  [[nodiscard]] Measurement backlog(std::size_t count, const Subject* subject);
  [[nodiscard]] Measurement paced(std::size_t count, double per_second, const Subject* subject);

  /// Checks every certificate against its request, and counts those not from this authority.
  [[nodiscard]] std::uint64_t signed_by_others(std::string_view authority) const;

 private:
  [[nodiscard]] std::string name_of(std::uint64_t number) const;
  [[nodiscard]] std::vector<std::string> make_requests(std::size_t count) const;
  void file(std::string_view doing, const Schedule& schedule,
            const std::vector<std::string>& requests);
  [[nodiscard]] Measurement drain(TimePoint start, Duration cpu, const Subject* subject);
  void on_change(const Change& change);

  Driver* driver_;
  std::size_t requests_;
  std::uint64_t filed_ = 0;

  std::mutex mutex_;
  Schedule schedule_;
  Delays delays_;
  TimePoint last_signed_;

  Cache cache_;
  Store<Object> store_;
  std::optional<testkit::Background> watching_;
};

}  // namespace keelson::bench
