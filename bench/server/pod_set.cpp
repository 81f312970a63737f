#include "bench/server/pod_set.hpp"

#include <fmt/format.h>

namespace keelson::bench {

PodSet::PodSet(const Population& population)
    : maker_(population), pods_(population.count), forgotten_(population.count) {
  for (std::size_t index = 0; index < pods_.size(); ++index) pods_[index].version = index + 1;
}

void PodSet::record(std::size_t index, TimePoint due) {
  pods_[index].version = version() + 1;
  history_.push_back({index, pods_[index], due});
}

void PodSet::change(std::uint64_t event, TimePoint due) {
  const std::size_t index = pod_changed_by(event, pods_.size());
  pods_[index].revision = static_cast<std::uint32_t>(event);
  record(index, due);
}

void PodSet::answer(std::size_t index, std::uint32_t revision) {
  if (std::exchange(pods_[index].answered, revision) != revision) record(index, now());
}

void PodSet::forget_history() {
  forgotten_ = version();
  history_.clear();
}

void PodSet::append_event(std::string& out, std::string_view type, std::size_t index,
                          const PodState& state) {
  out.append(R"({"type":")").append(type).append(R"(","object":)");
  maker_.append(out, index, state);
  out += "}\n";
}

void PodSet::append_added(std::string& out, std::size_t index) {
  append_event(out, "ADDED", index, pods_[index]);
}

void PodSet::append_end_of_list(std::string& out, std::uint64_t at) {
  out += fmt::format(R"({{"type":"BOOKMARK","object":{{"kind":"Pod","apiVersion":"v1","metadata":)"
                     R"({{"resourceVersion":"{}","annotations":)"
                     R"({{"k8s.io/initial-events-end":"true"}}}}}}}})"
                     "\n",
                     at);
}

TimePoint PodSet::append_change(std::string& out, std::uint64_t to) {
  const Step& step = history_.at(to - forgotten_ - 1);
  append_event(out, "MODIFIED", step.index, step.state);
  return step.due;
}

void PodSet::append_rehearsal(std::string& out, std::uint64_t event, std::uint64_t nth) {
  const std::size_t index = pod_changed_by(event, pods_.size());
  append_event(out, "MODIFIED", index,
               {static_cast<std::uint32_t>(event), pods_[index].answered, version() + nth});
}

}  // namespace keelson::bench
