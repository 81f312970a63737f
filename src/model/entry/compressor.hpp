#pragma once
#include "model/entry/dictionary.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <cstdint>
#include <optional>

namespace keelson::detail {

struct Compressed {
  Ref<EntrySchema> schema;
  std::string_view bytes;  ///< They last until this thread compresses again.
};

/// Which object a text is, and its packed labels and owners.
struct Lineage {
  std::string_view uid;
  std::string_view labels;
  std::string_view owners;
};

/// Compresses the objects of one kind against each other, which they repeat far more than
/// themselves. Those with the same owners refer to one of their number, and the rest to a
/// dictionary of the kind. Either is renewed when the objects have moved away from it.
class Compressor {
 public:
  explicit Compressor(Ref<EntryFormat> format) : current_(std::move(format)) {}

  [[nodiscard]] Compressed compress(std::string_view text, const Lineage& lineage);
  /// That of the kind's dictionary.
  [[nodiscard]] const Ref<EntrySchema>& schema() const { return current_.schema(); }

 private:
  /// Objects with the same owners. A sample is kept whole, so one is taken only when the lack of it
  /// has cost as much: then a family never takes more than twice the memory that it had to.
  struct Family {
    std::weak_ptr<const EntrySchema> sample;
    std::uint64_t counted = 0;  ///< A bit for each uid, so that a busy object counts once.
    std::size_t waste = 0;
    std::uint32_t usual = 0;  ///< What a sibling of the sample's size first compressed to.
    std::uint8_t renewals = 0;

    /// Takes note of a member, and says whether it should become the sample.
    bool weigh(std::string_view uid, std::size_t size, std::size_t packed, std::size_t sample_size);
  };

  /// The totals of some objects in a row.
  struct Window {
    std::size_t objects = 0;
    std::size_t text = 0;
    std::size_t packed = 0;
    std::size_t packed_by_rival = 0;
  };

  [[nodiscard]] Compressed against_kind(std::string_view text);
  void end_window();
  [[nodiscard]] Family& family_of(std::string_view owners);

  Dictionary current_;
  std::optional<Dictionary> rival_;  // On trial for one window, if compression has got worse.
  Window window_;
  double best_ratio_ = 1;  // Of a window since the last trial.
  std::vector<std::weak_ptr<const EntrySchema>> retired_;

  boost::unordered_flat_map<std::size_t, Family> families_;  // By a hash of their owners.
  std::size_t sweep_at_ = 0;
};

}  // namespace keelson::detail
