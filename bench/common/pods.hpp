#pragma once
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "bench/common/pod_mold.hpp"

namespace keelson::bench {

/// Each Pod's number, the last event that changed it, and the last that a reconcile answered.
inline constexpr std::string_view index_label = "bench/index";
inline constexpr std::string_view revision_label = "bench/revision";
inline constexpr std::string_view answered_label = "bench/answered";

/// The number in such a label; 0 if it holds none.
[[nodiscard]] std::uint32_t number_in(std::string_view text);

/// Pods of one workload are neighbours, as in a list, and share its names, images, resources and
/// environment. Ids, addresses, nodes and times are each Pod's own.
struct Population {
  std::size_t count = 0;
  std::size_t workloads = 200;
  /// No two Pods share a workload, and each has its own labels, annotations, arguments,
  /// environment, images and init containers, of varying number.
  bool distinct = false;
  /// A path for `read_workloads`, in place of both. A workload's share of the Pods is that of its
  /// Pods there, or else in proportion to 1 / (its rank + 5).
  std::string pods_from;
  std::size_t namespaces = 0;  ///< If set, the workloads take "tenant-0" and so on in turn.
};
BOOST_DESCRIBE_STRUCT(Population, (), (count, workloads, distinct, pods_from, namespaces))

/// Writes Pods from their numbers, the same in every run, quickly enough that none need be stored.
class PodMaker {
 public:
  /// Leaves out a real workload that is no valid Pod, or one of whose Pods `accept` refuses.
  explicit PodMaker(const Population& population,
                    const std::function<bool(const Json&)>& accept = {});

  void append(std::string& out, std::size_t index, const PodState& state,
              Encoding encoding = Encoding::json);
  [[nodiscard]] Json json(std::size_t index);
  [[nodiscard]] Key key(std::size_t index);
  /// The number of the Pod that has this key, if any does.
  [[nodiscard]] std::optional<std::size_t> index_of(const Key& key);

 private:
  struct Prepared {
    std::optional<std::size_t> workload;
    Key key;
    std::array<std::optional<PodMold>, 2> molds;
  };
  [[nodiscard]] Json sample_of(std::size_t workload) const;
  [[nodiscard]] Prepared& prepared_for(std::size_t index, std::optional<Encoding> encoding);

  Population population_;
  std::vector<Json> real_samples_;
  std::vector<double> share_ends_;  // Where each real workload's share ends.
  std::vector<Prepared> recent_;    // So that molds are seldom made again.
};

}  // namespace keelson::bench
