#include "bench/server/pod_set.hpp"

#include <fmt/format.h>
#include <keelson/testkit/protobuf.hpp>

namespace keelson::bench {
namespace {
/// So that every version fills its slot with no leading zero.
constexpr std::uint64_t first_version = 1'000'000'000;
}  // namespace

void EventBytes::add(std::string_view type, const Json& object) {
  add_encoded(type, encoding == Encoding::json ? to_text(object) : testkit::to_protobuf(object));
}

void EventBytes::add_encoded(std::string_view type, std::string_view object) {
  if (encoding == Encoding::protobuf) return testkit::append_protobuf_event(bytes, type, object);
  bytes.append(R"({"type":")").append(type).append(R"(","object":)").append(object).append("}\n");
}

PodSet::PodSet(const Population& population)
    : maker_(population), pods_(population.count), forgotten_(first_version + population.count) {
  for (std::size_t index = 0; index < pods_.size(); ++index)
    pods_[index].version = first_version + index + 1;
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

void PodSet::append_event(EventBytes& out, std::string_view type, std::size_t index,
                          const PodState& state) {
  scratch_.clear();
  maker_.append(scratch_, index, state, out.encoding);
  out.add_encoded(type, scratch_);
}

void PodSet::append_added(EventBytes& out, std::size_t index) {
  append_event(out, "ADDED", index, pods_[index]);
}

void PodSet::append_end_of_list(EventBytes& out, std::uint64_t at) {
  const std::string bookmark =
      fmt::format(R"({{"kind":"Pod","apiVersion":"v1","metadata":{{"resourceVersion":"{}",)"
                  R"("annotations":{{"k8s.io/initial-events-end":"true"}}}}}})",
                  at);
  out.add("BOOKMARK", parse_json(bookmark).value());
}

TimePoint PodSet::append_change(EventBytes& out, std::uint64_t to) {
  const Step& step = history_.at(to - forgotten_ - 1);
  append_event(out, "MODIFIED", step.index, step.state);
  return step.due;
}

void PodSet::append_rehearsal(EventBytes& out, std::uint64_t event, std::uint64_t nth) {
  const std::size_t index = pod_changed_by(event, pods_.size());
  append_event(out, "MODIFIED", index,
               {static_cast<std::uint32_t>(event), pods_[index].answered, version() + nth});
}

}  // namespace keelson::bench
