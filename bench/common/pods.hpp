#pragma once
#include <keelson/codec.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace keelson::bench {

/// Each Pod's number, the last event that changed it, and the last that a reconcile answered.
inline constexpr std::string_view index_label = "bench/index";
inline constexpr std::string_view revision_label = "bench/revision";
inline constexpr std::string_view answered_label = "bench/answered";

/// The number in such a label; 0 if it holds none.
[[nodiscard]] std::uint32_t number_in(std::string_view text);

/// pod.json.in: a running Pod as kube-apiserver 1.34 serves it, with `${name}` for what varies.
[[nodiscard]] std::string_view pod_template();

/// Pods of one workload are neighbours, as in a list, and share its names, images, resources and
/// environment. Ids, addresses, nodes and times are each Pod's own.
struct Population {
  std::size_t count = 0;
  std::size_t workloads = 200;
  /// No two Pods share a workload, and each has its own labels, annotations, arguments,
  /// environment, images and init containers, of varying number.
  bool distinct = false;
};
BOOST_DESCRIBE_STRUCT(Population, (), (count, workloads, distinct))

/// All that ever changes in a Pod.
struct PodState {
  std::uint32_t revision = 0;
  std::uint32_t answered = 0;
  std::uint64_t version = 0;
};

/// Writes Pods from their numbers, the same in every run, quickly enough that none need be stored.
class PodMaker {
 public:
  explicit PodMaker(const Population& population);
  PodMaker(const PodMaker&) = delete;
  PodMaker& operator=(const PodMaker&) = delete;
  ~PodMaker();

  void append(std::string& out, std::size_t index, const PodState& state);
  [[nodiscard]] Json json(std::size_t index);
  [[nodiscard]] Key key(std::size_t index);
  /// The number of the Pod that has this key, if any does.
  [[nodiscard]] std::optional<std::size_t> index_of(const Key& key);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::bench
