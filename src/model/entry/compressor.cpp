#include "model/entry/compressor.hpp"

#include <algorithm>

namespace keelson::detail {
namespace {

constexpr std::size_t window_objects = 64;
/// Compression must get this much worse to start a trial, and the rival be as much better to win.
constexpr double notable = 1.15;
/// One entry that never changes keeps a whole dictionary.
constexpr std::size_t most_retired = 64;
constexpr std::size_t fewest_families_swept = 4096;
/// LZ4 reaches no further back.
constexpr std::size_t largest_sample = std::size_t{64} << 10U;

}  // namespace

bool Compressor::Family::weigh(std::string_view uid, std::size_t size, std::size_t packed,
                               std::size_t sample_size) {
  const std::uint64_t bit = std::uint64_t{1} << (std::hash<std::string_view>{}(uid) % 64);
  if ((counted & bit) != 0) return false;
  // A Pod that has started has far more status than a sample that had not.
  const bool outgrown = size > sample_size + (sample_size / 8);
  if (!outgrown && usual == 0 && size + (size / 8) >= sample_size)
    usual = static_cast<std::uint32_t>(packed);
  if (!outgrown && (usual == 0 || packed <= usual + (usual / 4))) return false;
  counted |= bit;
  waste += packed - std::min<std::size_t>(packed, usual);
  // Where renewing has not helped, it is tried less often.
  if (waste < size << std::min<unsigned>(renewals, 3)) return false;
  const bool renewal = sample_size > 0 && renewals < 3;
  *this = {.counted = bit, .renewals = static_cast<std::uint8_t>(renewals + (renewal ? 1 : 0))};
  return true;
}

Compressor::Family& Compressor::family_of(std::string_view owners) {
  if (families_.size() >= sweep_at_) {
    boost::unordered::erase_if(families_,
                               [](const auto& each) { return each.second.sample.expired(); });
    sweep_at_ = std::max(fewest_families_swept, 2 * families_.size());
  }
  return families_[std::hash<std::string_view>{}(owners)];
}

Compressed Compressor::compress(std::string_view text, const Lineage& lineage) {
  if (lineage.owners.empty() || text.size() > largest_sample) return against_kind(text);
  Family& family = family_of(lineage.owners);
  Compressed result{.schema = family.sample.lock()};
  const std::size_t sample_size = result.schema ? result.schema->dictionary.size() : 0;
  if (result.schema) {
    result.bytes = compress_against(result.schema->dictionary, text);
  } else {
    family.usual = 0;
    result = against_kind(text);
  }
  if (!family.weigh(lineage.uid, text.size(), result.bytes.size(), sample_size)) return result;

  result.schema = std::make_shared<EntrySchema>(EntrySchema{schema()->format, std::string{text},
                                                            std::string{lineage.labels},
                                                            std::string{lineage.owners}});
  family.sample = result.schema;
  result.bytes = compress_against(result.schema->dictionary, text);
  return result;
}

Compressed Compressor::against_kind(std::string_view text) {
  if (window_.objects == window_objects) end_window();
  bool counts = true;
  if (rival_) {
    // What it has just taken in says nothing of how it would do.
    const Ref<EntrySchema> before = rival_->schema();
    const std::size_t packed = rival_->compress(text).size();
    counts = rival_->schema() == before;
    if (counts) window_.packed_by_rival += packed;
  }
  const std::string_view bytes = current_.compress(text);
  if (counts) {
    ++window_.objects;
    window_.text += text.size();
    window_.packed += bytes.size();
  }
  return {schema(), bytes};
}

void Compressor::end_window() {
  const Window window = std::exchange(window_, {});
  const auto ratio = [&](std::size_t packed) {
    return static_cast<double>(packed) / static_cast<double>(std::max<std::size_t>(window.text, 1));
  };
  if (!rival_) {
    std::erase_if(retired_, [](const auto& held) { return held.expired(); });
    if (ratio(window.packed) > best_ratio_ * notable && retired_.size() < most_retired)
      rival_.emplace(schema()->format);
    best_ratio_ = std::min(best_ratio_, ratio(window.packed));
    return;
  }
  const bool wins = ratio(window.packed_by_rival) * notable < ratio(window.packed);
  best_ratio_ = ratio(wins ? window.packed_by_rival : window.packed);
  if (wins) {
    retired_.emplace_back(schema());
    current_ = std::move(*rival_);
  }
  rival_.reset();
}

}  // namespace keelson::detail
