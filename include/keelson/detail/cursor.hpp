#pragma once
#include <keelson/json.hpp>
#include <keelson/time.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace keelson::detail {

class Cursor;

/// Each of these fills in the object at the address that it is given.
using ValueReader = bool (*)(Cursor&, void*);
using EntryReader = bool (*)(Cursor&, std::string_view name, void*);
using TreeDecoder = Result<void> (*)(const Json&, void*);

/// Finds a member, given its struct's address.
using MemberAddress = void* (*)(void*);

struct MemberReader {
  std::string_view name;
  MemberAddress address;
  ValueReader read_value;

  [[nodiscard]] bool read(Cursor& cursor, void* object) const {
    return read_value(cursor, address(object));
  }
};

/// Reads a value of compact JSON, or of protobuf, straight into structs with no tree between. It
/// explains nothing: a call that returns false leaves it useless, and means only that the tree must
/// be built to find the answer.
class Cursor {
 public:
  Cursor() = default;
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  virtual ~Cursor() = default;

  /// Passes the value if it is null. Unlike the others, this may be refused at no cost.
  [[nodiscard]] virtual bool null() = 0;
  [[nodiscard]] virtual bool boolean(bool& out) = 0;
  /// The view lasts until the next call.
  [[nodiscard]] virtual bool string(std::string_view& out) = 0;
  [[nodiscard]] virtual bool integer(std::int64_t& out) = 0;
  [[nodiscard]] virtual bool time(WallTime& out) = 0;
  /// Hands the value to `decode` as a tree.
  [[nodiscard]] virtual bool tree(void* out, TreeDecoder decode) = 0;
  /// An object, of which it passes over the unknown members and the nulls.
  [[nodiscard]] virtual bool members(std::span<const MemberReader> known, void* out) = 0;
  /// An object, each of whose members `each` is to read.
  [[nodiscard]] virtual bool entries(void* out, EntryReader each) = 0;
  /// A list, likewise.
  [[nodiscard]] virtual bool elements(void* out, ValueReader each) = 0;
  /// The length of that list, or 0 if it is not known.
  [[nodiscard]] virtual std::size_t size_hint() { return 0; }
};

/// Has `read` fill `out` from the whole of `text`.
[[nodiscard]] bool read_json_text(std::string_view text, void* out, ValueReader read);

}  // namespace keelson::detail
