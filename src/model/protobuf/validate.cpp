#include "model/protobuf/validate.hpp"

#include <keelson/limits.hpp>
#include "model/json/json_handler.hpp"
#include "model/json/plain_json.hpp"
#include "model/protobuf/wire.hpp"

#include <fmt/format.h>

namespace keelson::detail {
namespace {

constexpr std::int64_t start_of_year_0 = -62'167'219'200;
constexpr std::int64_t start_of_year_10000 = 253'402'300'800;

/// Whether a message has nothing but the fields of `layout`, each at most once and in order. Its
/// nth letter is field n's type: 'i' for a varint, and 'b' for bytes.
bool has_layout(std::string_view bytes, std::string_view layout) {
  WireReader reader{bytes};
  std::uint64_t last = 0;
  for (WireField field; reader.next(field); last = field.number) {
    if (field.number <= last || field.number > layout.size() ||
        field.delimited != (layout[field.number - 1] == 'b')) {
      return false;
    }
  }
  return reader.at_end();
}

bool is_time(std::string_view bytes) {
  const std::int64_t seconds = integer_field(bytes, 1);
  const std::int64_t nanoseconds = integer_field(bytes, 2);
  return has_layout(bytes, "ii") && seconds >= start_of_year_0 && seconds < start_of_year_10000 &&
         nanoseconds >= 0 && nanoseconds < 1'000'000'000;
}

bool is_string_list(std::string_view bytes) {
  WireReader reader{bytes};
  for (WireField field; reader.next(field);) {
    if (field.number != 1 || !field.delimited) return false;
  }
  return reader.at_end();
}

class Validator {
 public:
  explicit Validator(UnknownFields unknown) : unknown_(unknown) {}

  bool message(const ApiMessage& type, std::string_view bytes) {
    WireReader reader{bytes};
    std::uint64_t last = 0;
    std::string_view last_key;
    for (WireField field; reader.next(field); last = field.number) {
      const ApiField* row = type.numbered(field.number);
      if (row == nullptr && unknown_ == UnknownFields::skip) continue;
      if (row == nullptr) return fail(type, field.number, "is not in this version of keelson");
      const bool again = field.number == last;
      if (field.number < last || (again && row->shape == FieldShape::one))
        return fail(type, field.number, "is repeated or out of order");
      // Most fields are strings, which need no more.
      if (row->type == FieldType::string && row->shape != FieldShape::map && field.delimited)
        continue;
      const bool valid =
          row->shape == FieldShape::map ? entry(*row, field, again, last_key) : value(*row, field);
      if (!valid) return fail(type, field.number, "has a value that it cannot have");
    }
    return reader.at_end() || fail(type, last, "is followed by bytes that are no field");
  }

  std::string problem;

 private:
  bool entry(const ApiField& row, const WireField& field, bool again, std::string_view& last_key) {
    WireReader reader{field.bytes};
    WireField key;
    if (!reader.next(key) || key.number != 1 || !key.delimited || (again && key.bytes <= last_key))
      return false;
    last_key = key.bytes;
    if (reader.at_end()) return row.type == FieldType::bytes;
    WireField held;
    return reader.next(held) && held.number == 2 && reader.at_end() && value(row, held);
  }

  bool value(const ApiField& row, const WireField& field) {
    const std::string_view bytes = field.bytes;
    switch (row.type) {
      case FieldType::boolean:
      case FieldType::int32:
      case FieldType::int64: return !field.delimited;
      case FieldType::string:
      case FieldType::bytes: return field.delimited;
      case FieldType::message: return field.delimited && message(*row.message, bytes);
      case FieldType::time:
      case FieldType::micro_time: return field.delimited && is_time(bytes);
      case FieldType::quantity: return field.delimited && has_layout(bytes, "b");
      case FieldType::string_list: return field.delimited && is_string_list(bytes);
      case FieldType::int_or_string:
        return field.delimited && has_layout(bytes, "iib") &&
               static_cast<std::uint64_t>(integer_field(bytes, 1)) <= 1;
      case FieldType::raw_json: break;
    }
    const std::string_view text = bytes_field(bytes, 1);
    return field.delimited && has_layout(bytes, "b") &&
           (text.empty() || row.name == "fieldsV1" || is_embeddable_json(text));
  }

  bool fail(const ApiMessage& type, std::uint64_t number, std::string_view why) {
    if (problem.empty()) problem = fmt::format("field {} of {} {}", number, type.name, why);
    return false;
  }

  UnknownFields unknown_;
};

}  // namespace

Result<void> validate_protobuf(const ApiMessage& message, std::string_view bytes,
                               UnknownFields unknown) {
  Validator validator{unknown};
  if (validator.message(message, bytes)) return {};
  return Error{Errc::malformed, std::move(validator.problem)};
}

bool is_embeddable_json(std::string_view text) {
  if (plain_value_length(text) == text.size()) return !text.empty();
  auto options = parse_options();
  options.max_depth -= 64;
  boost::json::basic_parser<DiscardingHandler> parser{options};
  boost::system::error_code failure;
  return parser.write_some(false, text.data(), text.size(), failure) == text.size() && !failure;
}

}  // namespace keelson::detail
