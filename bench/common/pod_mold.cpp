#include "bench/common/pod_mold.hpp"

#include <fmt/format.h>
#include <keelson/testkit/protobuf.hpp>

#include <algorithm>

#include "bench/common/dice.hpp"

namespace keelson::bench {
namespace {

using std::chrono::seconds;

constexpr std::size_t suffix_size = 5;
constexpr std::uint64_t suffixes = 27ULL * 27 * 27 * 27 * 27;
constexpr std::uint64_t scramble = 7'368'787;
constexpr std::uint64_t unscramble = 11'332'981;
static_assert(name_letters.size() == 27 && scramble * unscramble % suffixes == 1);

constexpr std::size_t place_of(Slot slot) { return static_cast<std::size_t>(slot); }
constexpr bool is_time(Slot slot) { return slot >= Slot::created; }

WallTime placeholder_time(Slot slot) { return WallTime{seconds{2'000'000'000 + place_of(slot)}}; }

/// In protobuf it is a varint, of five bytes for any time from 1978 to the year 3058.
std::string encoded_time(WallTime time, Encoding encoding) {
  if (encoding == Encoding::json) return format_time(time);
  auto count = static_cast<std::uint64_t>(time.time_since_epoch() / seconds{1});
  std::string bytes;
  for (; count >= 128; count >>= 7U) bytes += static_cast<char>(count | 128U);
  return bytes + static_cast<char>(count);
}

/// All but the containers' ids.
std::array<std::string, slot_count> slot_values(std::size_t index, const PodState& state,
                                                Encoding encoding, Dice& dice) {
  const std::size_t node = dice.below(5000);
  const auto octet = [&](std::size_t divisor) { return 100 + (index / divisor % 150); };
  std::array<std::string, slot_count> values{
      fmt::format("{:08}", index),
      suffix_of(index),
      dice.uid(),
      dice.letters(5),
      fmt::format("ip-10-42-{}-{}", 10 + (node / 150), 100 + (node % 150)),
      fmt::format("10.42.{}.{}", 10 + (node / 150), 100 + (node % 150)),
      fmt::format("10.{}.{}.{}", octet(22'500), octet(150), octet(1)),
      fmt::format("{:010}", state.revision),
      fmt::format("{:010}", state.answered),
      fmt::format("{:010}", state.version)};
  WallTime time = std::chrono::sys_days{std::chrono::year{2026} / 1 / 1};
  time += seconds{dice.below(std::size_t{30} * 86400)};
  for (const Slot stage : {Slot::created, Slot::started, Slot::ready}) {
    values.at(place_of(stage)) = encoded_time(time, encoding);
    time += seconds{1 + dice.below(20)};
  }
  return values;
}

}  // namespace

std::size_t first_event_size(std::string_view bytes, Encoding encoding) {
  if (encoding == Encoding::json) return bytes.find('\n') + 1;
  constexpr std::size_t prefix = 4;
  std::size_t size = 0;
  for (const char byte : bytes.substr(0, prefix))
    size = size << 8U | static_cast<unsigned char>(byte);
  return size + prefix <= bytes.size() ? size + prefix : 0;
}

std::string placeholder(Slot slot) {
  if (is_time(slot)) return format_time(placeholder_time(slot));
  static const auto values = [] {
    Dice dice{0};
    auto some = slot_values(0, {}, Encoding::json, dice);
    some.at(place_of(Slot::container_id)) = dice.hex(64);
    return some;
  }();
  std::string text(values.at(place_of(slot)).size(), '^');
  text[1] = static_cast<char>('a' + place_of(slot));
  return text;
}

std::string suffix_of(std::size_t index) {
  std::uint64_t digits = index * scramble;
  std::string suffix(suffix_size, ' ');
  for (char& letter : suffix) {
    letter = name_letters[digits % name_letters.size()];
    digits /= name_letters.size();
  }
  return suffix;
}

std::size_t index_in_name(std::string_view name) {
  std::uint64_t digits = 0;
  for (std::size_t back = 1; back <= std::min(suffix_size, name.size()); ++back) {
    digits = digits * name_letters.size() + name_letters.find(name[name.size() - back]);
  }
  return digits * unscramble % suffixes;
}

PodMold::PodMold(const Json& sample, Encoding encoding)
    : encoding_(encoding),
      bytes_(encoding == Encoding::json ? to_text(sample) : testkit::to_protobuf(sample)) {
  for (std::size_t place = 0; place < slot_count; ++place) {
    const auto slot = static_cast<Slot>(place);
    const std::string sought =
        is_time(slot) ? encoded_time(placeholder_time(slot), encoding) : placeholder(slot);
    for (auto at = bytes_.find(sought); at != std::string::npos; at = bytes_.find(sought, at + 1))
      places_.push_back({slot, at});
  }
}

void PodMold::append(std::string& out, std::size_t index, const PodState& state) const {
  Dice dice{index};
  auto values = slot_values(index, state, encoding_, dice);
  const std::size_t start = out.size();
  out += bytes_;
  for (const auto& [slot, offset] : places_) {
    std::string& value = values.at(place_of(slot));
    if (slot == Slot::container_id) value = dice.hex(64);
    std::ranges::copy(value, out.data() + start + offset);
  }
}

}  // namespace keelson::bench
