#include "bench/common/pods.hpp"

#include <keelson/object.hpp>
#include <keelson/testkit/protobuf.hpp>

#include <algorithm>
#include <charconv>

#include "bench/common/failure.hpp"
#include "bench/common/generated_pods.hpp"
#include "bench/common/workloads.hpp"

namespace keelson::bench {
namespace {

Json first_pod_of(const Json& sample) {
  std::string text;
  PodMold{sample, Encoding::json}.append(text, 0, {});
  return or_throw(parse_json(text));
}

}  // namespace

std::uint32_t number_in(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

PodMaker::PodMaker(const Population& population, const std::function<bool(const Json&)>& accept)
    : population_(population), recent_(population.distinct ? 1 : 4096) {
  if (population.pods_from.empty()) return;
  double total = 0;
  for (const Workload& workload : or_throw(read_workloads(population.pods_from))) {
    const std::size_t rank = real_samples_.size();
    Json sample = running_sample(workload, rank);
    if (!testkit::fits_protobuf(sample) || (accept && !accept(first_pod_of(sample)))) continue;
    real_samples_.push_back(std::move(sample));
    total +=
        workload.pods > 0 ? static_cast<double>(workload.pods) : 1 / static_cast<double>(rank + 5);
    share_ends_.push_back(total);
  }
  if (real_samples_.empty())
    throw Failure{Error{Errc::bad_input, "none of its Pods is valid"}.during(population.pods_from)};
}

Json PodMaker::sample_of(std::size_t workload) const {
  Json sample = real_samples_.empty() ? generated_sample(workload, population_.distinct)
                                      : real_samples_.at(workload);
  if (population_.namespaces > 0)
    sample.at_pointer("/metadata/namespace") =
        "tenant-" + std::to_string(workload % population_.namespaces);
  return sample;
}

PodMaker::Prepared& PodMaker::prepared_for(std::size_t index, std::optional<Encoding> encoding) {
  std::size_t workload =
      population_.distinct ? index : index * population_.workloads / population_.count;
  if (!share_ends_.empty()) {
    const double place =
        share_ends_.back() * static_cast<double>(index) / static_cast<double>(population_.count);
    workload = static_cast<std::size_t>(std::ranges::upper_bound(share_ends_, place) -
                                        share_ends_.begin());
  }
  Prepared& prepared = recent_[workload % recent_.size()];
  if (prepared.workload != workload) prepared = {};
  auto* mold = encoding ? &prepared.molds.at(static_cast<std::size_t>(*encoding)) : nullptr;
  if (prepared.workload && (mold == nullptr || *mold)) return prepared;
  const Object sample{sample_of(workload)};
  prepared.workload = workload;
  prepared.key = sample.key();
  if (encoding) mold->emplace(sample.json, *encoding);
  return prepared;
}

void PodMaker::append(std::string& out, std::size_t index, const PodState& state,
                      Encoding encoding) {
  const auto& molds = prepared_for(index, encoding).molds;
  molds.at(static_cast<std::size_t>(encoding)).value().append(out, index, state);
}

Json PodMaker::json(std::size_t index) {
  std::string text;
  append(text, index, {});
  return or_throw(parse_json(text));
}

Key PodMaker::key(std::size_t index) {
  Key key = prepared_for(index, std::nullopt).key;
  const std::string suffix = suffix_of(index);
  key.name.replace(key.name.size() - suffix.size(), suffix.size(), suffix);
  return key;
}

std::optional<std::size_t> PodMaker::index_of(const Key& key) {
  const std::size_t index = index_in_name(key.name);
  if (index >= population_.count || this->key(index) != key) return std::nullopt;
  return index;
}

}  // namespace keelson::bench
