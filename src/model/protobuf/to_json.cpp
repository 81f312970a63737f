#include "model/protobuf/to_json.hpp"

#include <keelson/text.hpp>
#include <keelson/time.hpp>
#include "model/json/json_nesting.hpp"
#include "model/protobuf/validate.hpp"

#include <fmt/format.h>
#include <boost/locale/utf.hpp>

#include <algorithm>
#include <array>

namespace keelson::detail {
namespace {

/// The bytes that Go's encoder copies as they are.
constexpr auto is_verbatim = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0x20; byte < 0x80; ++byte) table[byte] = true;
  for (const char byte : {'"', '\\', '<', '>', '&'})
    table[static_cast<unsigned char>(byte)] = false;
  return table;
}();

/// Takes one character off `text`, and writes it as Go does in a string.
void append_escaped(std::string& out, std::string_view& text) {
  namespace utf = boost::locale::utf;
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  const char* next = text.data();
  const utf::code_point point = utf::utf_traits<char>::decode(next, text.data() + text.size());
  const bool valid = point != utf::illegal && point != utf::incomplete;
  const std::string_view character{text.data(), valid ? next : text.data() + 1};
  text.remove_prefix(character.size());
  if (const std::size_t place = special.find(character); place != std::string_view::npos) {
    out.append(1, '\\').append(1, letters[place]);
  } else if (!valid || point < 0x80 || point == 0x2028 || point == 0x2029) {
    fmt::format_to(std::back_inserter(out), "\\u{:04x}", valid ? point : 0xfffd);
  } else {
    out += character;
  }
}

void append_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto plain = static_cast<std::size_t>(
        std::ranges::find_if_not(text, [](unsigned char byte) { return is_verbatim[byte]; }) -
        text.begin());
    out.append(text.data(), plain);
    text.remove_prefix(plain);
    if (!text.empty()) append_escaped(out, text);
  }
  out += '"';
}

/// Without its white space, and with the escapes that Go adds.
void append_embedded_json(std::string& out, std::string_view text) {
  if (!is_embeddable_json(text)) return void(out += "null");
  for (JsonNesting nesting; !text.empty();) {
    const char letter = text.front();
    if (nesting.in_string() && letter != '"' && letter != '\\' &&
        !is_verbatim[static_cast<unsigned char>(letter)]) {
      append_escaped(out, text);
      continue;
    }
    if (nesting.in_string() || letter > ' ') out += letter;
    nesting.step(letter);
    text.remove_prefix(1);
  }
}

void append_integer(std::string& out, std::int64_t number) {
  const fmt::format_int digits{number};
  out.append(digits.data(), digits.size());
}

void append_time(std::string& out, std::string_view bytes, FieldType type) {
  const WallTime time{std::chrono::seconds{integer_field(bytes, 1)} +
                      std::chrono::microseconds{integer_field(bytes, 2) / 1000}};
  out += '"';
  out += type == FieldType::time ? format_time(time) : format_micro_time(time);
  out += '"';
}

/// Each member or element is written with a comma after it, of which this takes the last back.
void close_container(std::string& out, char closer) {
  if (out.back() == ',') out.pop_back();
  out += closer;
}

template <class Each>
void append_container(std::string& out, std::string_view brackets, std::string_view run,
                      Each each) {
  out += brackets.front();
  WireReader reader{run};
  for (WireField field; reader.next(field); out += ',') each(field);
  close_container(out, brackets.back());
}

bool is_null_if_absent(const ApiField& row) {
  return row.presence == Presence::pointer ||
         (row.presence == Presence::always &&
          (row.shape != FieldShape::one || row.type == FieldType::bytes));
}

void append_members(std::string& out, const ApiMessage& message, std::string_view bytes) {
  const auto name = [&](const ApiField& row) {
    out += '"';
    out.append(row.name).append("\":");
  };
  // The wire has them in the order of their numbers, which is not always that of the JSON.
  std::array<std::string_view, ApiMessage::most_fields> runs;
  for_each_member(message, bytes, [&](const WireMember& member) {
    runs[static_cast<std::size_t>(member.row - message.fields.data())] = member.run;
    return true;
  });
  for (std::size_t index = 0; index < message.fields.size(); ++index) {
    WireMember member{.row = &message.fields[index], .run = runs[index]};
    const ApiField& row = *member.row;
    if (!WireReader{member.run}.next(member.first)) {
      if (!is_null_if_absent(row)) continue;
      name(row);
      out += "null,";
    } else if (row.presence == Presence::inlined) {
      append_members(out, *row.message, member.first.bytes);
    } else if (!is_omitted(member)) {
      name(row);
      append_json_member(out, member);
      out += ',';
    }
  }
}

}  // namespace

bool is_json_null(const ApiField& row, const WireField& value) {
  switch (row.type) {
    case FieldType::time:
    case FieldType::micro_time:
    case FieldType::string_list: return value.bytes.empty();
    case FieldType::raw_json:
      return trim(bytes_field(value.bytes, 1)) == "null" || bytes_field(value.bytes, 1).empty();
    default: return value.number == 0;
  }
}

void append_json_value(std::string& out, const ApiField& row, const WireField& value) {
  if (is_json_null(row, value)) return void(out += "null");
  const std::string_view bytes = value.bytes;
  switch (row.type) {
    case FieldType::string: return append_string(out, bytes);
    case FieldType::bytes: return append_string(out, encode_base64(bytes));
    case FieldType::boolean: return void(out += value.integer != 0 ? "true" : "false");
    case FieldType::int32: return append_integer(out, static_cast<std::int32_t>(value.integer));
    case FieldType::int64: return append_integer(out, static_cast<std::int64_t>(value.integer));
    case FieldType::message: return append_json_object(out, *row.message, bytes, type_in_json(row));
    case FieldType::time:
    case FieldType::micro_time: return append_time(out, bytes, row.type);
    case FieldType::quantity: return append_string(out, bytes_field(bytes, 1));
    case FieldType::raw_json: return append_embedded_json(out, bytes_field(bytes, 1));
    case FieldType::int_or_string:
      if (integer_field(bytes, 1) == 1) return append_string(out, bytes_field(bytes, 3));
      return append_integer(out, static_cast<std::int32_t>(integer_field(bytes, 2)));
    case FieldType::string_list:
      return append_container(out, "[]", bytes,
                              [&](const WireField& each) { append_string(out, each.bytes); });
  }
}

void append_json_member(std::string& out, const WireMember& member) {
  const ApiField& row = *member.row;
  switch (row.shape) {
    case FieldShape::one: return append_json_value(out, row, member.first);
    case FieldShape::list:
      return append_container(out, "[]", member.run,
                              [&](const WireField& each) { append_json_value(out, row, each); });
    case FieldShape::map:
      return append_container(out, "{}", member.run, [&](const WireField& entry) {
        append_string(out, bytes_field(entry.bytes, 1));
        out += ':';
        append_json_value(out, row, find_field(entry.bytes, 2).value_or(WireField{}));
      });
  }
}

void append_json_object(std::string& out, const ApiMessage& message, std::string_view bytes,
                        const Kind* type) {
  out += '{';
  if (type != nullptr) {
    out += R"("kind":)";
    append_string(out, type->name);
    out += R"(,"apiVersion":)";
    append_string(out, type->api_version());
    out += ',';
  }
  append_members(out, message, bytes);
  close_container(out, '}');
}

}  // namespace keelson::detail
