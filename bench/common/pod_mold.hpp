#pragma once
#include <keelson/codec.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace keelson::bench {

enum class Encoding : std::uint8_t { json, protobuf };
BOOST_DESCRIBE_ENUM(Encoding, json, protobuf)

/// The size of the first event in a watch's bytes, or 0 if they end before it does.
[[nodiscard]] std::size_t first_event_size(std::string_view bytes, Encoding encoding);

/// What differs between the Pods of one workload. Each has a fixed width, so that it can be written
/// over a sample without a change to any of protobuf's lengths.
enum class Slot : std::uint8_t {
  index,
  suffix,
  uid,
  volume,
  node,
  host_ip,
  pod_ip,
  revision,
  answered,
  version,
  container_id,  ///< Each occurrence gets another.
  created,
  started,
  ready,
};
inline constexpr std::size_t slot_count = 14;

/// What a sample holds in a slot's place.
[[nodiscard]] std::string placeholder(Slot slot);

/// All that ever changes in a Pod.
struct PodState {
  std::uint32_t revision = 0;
  std::uint32_t answered = 0;
  std::uint64_t version = 0;
};

/// A name ends in five letters that look random, and from which the Pod's number can be had again.
[[nodiscard]] std::string suffix_of(std::size_t index);
[[nodiscard]] std::size_t index_in_name(std::string_view name);

/// A workload's sample, encoded once, from which each of its Pods is a copy and a few overwrites.
class PodMold {
 public:
  PodMold(const Json& sample, Encoding encoding);
  void append(std::string& out, std::size_t index, const PodState& state) const;

 private:
  struct Place {
    Slot slot;
    std::size_t offset;
  };
  Encoding encoding_;
  std::string bytes_;
  std::vector<Place> places_;
};

}  // namespace keelson::bench
