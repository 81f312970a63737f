#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// \file
/// Protobuf's encoding, as far as Kubernetes uses it: varints, and bytes after their length.

namespace keelson::detail {

inline constexpr std::string_view protobuf_media_type = "application/vnd.kubernetes.protobuf";
/// Every body and every event's object starts with this.
inline constexpr std::string_view protobuf_magic{"k8s\0", 4};

struct WireField {
  std::uint64_t number = 0;
  bool delimited = false;
  std::uint64_t integer = 0;  ///< The varint, or the length.
  std::string_view bytes;
};

/// Steps through a message's fields. It stops at the first that is cut short or not valid.
class WireReader {
 public:
  explicit WireReader(std::string_view message)
      : at_(message.data()), end_(message.data() + message.size()) {}

  /// False at the end, or at a fault: `at_end` tells which.
  [[nodiscard]] bool next(WireField& field) {
    const char* const start = at_;
    if (header(field) && (!field.delimited || field.integer <= rest().size())) {
      field.bytes = {at_, field.delimited ? field.integer : 0};
      at_ += field.bytes.size();
      return true;
    }
    at_ = start;
    return false;
  }

  /// Reads a field as far as its length, and leaves its bytes. After false the reader is useless.
  [[nodiscard]] bool header(WireField& field) {
    std::uint64_t tag = 0;
    if (!varint(tag)) return false;
    field.number = tag >> 3U;
    field.delimited = (tag & 7U) == 2;
    return field.number != 0 && (field.delimited || (tag & 7U) == 0) && varint(field.integer);
  }

  [[nodiscard]] bool at_end() const { return at_ == end_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

 private:
  bool varint(std::uint64_t& value) {
    if (at_ != end_ && static_cast<unsigned char>(*at_) < 128) {
      value = static_cast<unsigned char>(*at_++);
      return true;
    }
    value = 0;
    for (unsigned shift = 0; at_ != end_ && shift < 64; shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(*at_++);
      value |= (byte & 127U) << shift;
      if (byte < 128) return true;
    }
    return false;
  }

  const char* at_;
  const char* end_;
};

/// The first field with this number.
[[nodiscard]] inline std::optional<WireField> find_field(std::string_view message,
                                                         std::uint64_t number) {
  WireReader reader{message};
  for (WireField field; reader.next(field);) {
    if (field.number == number) return field;
  }
  return std::nullopt;
}

/// These give an absent field as empty, or zero.
[[nodiscard]] inline std::string_view bytes_field(std::string_view message, std::uint64_t number) {
  return find_field(message, number).value_or(WireField{}).bytes;
}
[[nodiscard]] inline std::int64_t integer_field(std::string_view message, std::uint64_t number) {
  return static_cast<std::int64_t>(find_field(message, number).value_or(WireField{}).integer);
}

inline void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 128; value >>= 7U) out += static_cast<char>(value | 128U);
  out += static_cast<char>(value);
}

inline void put_integer(std::string& out, std::uint64_t number, std::int64_t value) {
  put_varint(out, number << 3U);
  put_varint(out, static_cast<std::uint64_t>(value));
}

inline void put_bytes(std::string& out, std::uint64_t number, std::string_view bytes) {
  put_varint(out, number << 3U | 2U);
  put_varint(out, bytes.size());
  out += bytes;
}

}  // namespace keelson::detail
