#pragma once
#include <deque>
#include <vector>

#include "bench/common/pods.hpp"
#include "bench/common/schedule.hpp"

namespace keelson::bench {

/// Some of a watch.
struct EventBytes {
  Encoding encoding = Encoding::json;
  std::string bytes;

  void add(std::string_view type, const Json& object);
  /// `object` is in this encoding.
  void add_encoded(std::string_view type, std::string_view object);
};

/// The Pods that the load server holds, and their history. Each takes 16 bytes, since it is
/// written when it is wanted.
class PodSet {
 public:
  explicit PodSet(const Population& population);

  [[nodiscard]] std::size_t size() const { return pods_.size(); }
  [[nodiscard]] std::optional<std::size_t> find(const Key& key) { return maker_.index_of(key); }
  [[nodiscard]] std::uint64_t version() const { return forgotten_ + history_.size(); }
  /// Whether a watch can go on from this version.
  [[nodiscard]] bool remembers(std::uint64_t since) const { return since >= forgotten_; }

  void change(std::uint64_t event, TimePoint due);
  void answer(std::size_t index, std::uint32_t revision);
  void forget_history();

  void append_pod(std::string& out, std::size_t index, Encoding encoding) {
    maker_.append(out, index, pods_[index], encoding);
  }
  /// These write an event of a watch.
  void append_added(EventBytes& out, std::size_t index);
  static void append_end_of_list(EventBytes& out, std::uint64_t at);
  /// The change that led to this version. Returns when it was due.
  TimePoint append_change(EventBytes& out, std::uint64_t to);
  /// What `change` would lead to, were it the `nth` from now; but nothing changes.
  void append_rehearsal(EventBytes& out, std::uint64_t event, std::uint64_t nth);

 private:
  struct Step {
    std::size_t index = 0;
    PodState state;
    TimePoint due;
  };
  void record(std::size_t index, TimePoint due);
  void append_event(EventBytes& out, std::string_view type, std::size_t index,
                    const PodState& state);

  PodMaker maker_;
  std::vector<PodState> pods_;
  std::deque<Step> history_;
  std::uint64_t forgotten_;
  std::string scratch_;
};

}  // namespace keelson::bench
