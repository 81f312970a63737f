#include <keelson/codec.hpp>
#include <keelson/testkit/protobuf.hpp>
#include "model/protobuf/validate.hpp"
#include "model/protobuf/wire.hpp"

#include <map>
#include <stdexcept>

namespace keelson::testkit {
namespace {

using detail::ApiField;
using detail::ApiMessage;
using detail::FieldShape;
using detail::FieldType;
using detail::put_bytes;
using detail::put_integer;

constexpr std::uint64_t unknown_field_number = 1000;

std::string message_bytes(const ApiMessage& message, const JsonObject& members, bool typed);

/// These throw if the value is of another type.
template <class T>
T json_as(const Json& value) {
  return from_json<T>(value).value();
}

std::string time_bytes(const Json& value) {
  std::string bytes;
  if (value.is_null()) return bytes;
  const auto time = json_as<WallTime>(value).time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  put_integer(bytes, 1, seconds.count());
  put_integer(bytes, 2, std::chrono::nanoseconds{time - seconds}.count());
  return bytes;
}

void put_value(std::string& out, std::uint64_t number, const ApiField& row, const Json& value) {
  std::string bytes;
  switch (row.type) {
    case FieldType::boolean: return put_integer(out, number, value.as_bool() ? 1 : 0);
    case FieldType::int32: return put_integer(out, number, json_as<std::int32_t>(value));
    case FieldType::int64: return put_integer(out, number, json_as<std::int64_t>(value));
    case FieldType::string: return put_bytes(out, number, value.as_string());
    case FieldType::bytes: bytes = json_as<Bytes>(value).value; break;
    case FieldType::message:
      bytes = message_bytes(*row.message, value.as_object(), type_in_json(row) != nullptr);
      break;
    case FieldType::time:
    case FieldType::micro_time: bytes = time_bytes(value); break;
    case FieldType::quantity: put_bytes(bytes, 1, value.as_string()); break;
    case FieldType::raw_json: put_bytes(bytes, 1, to_text(value)); break;
    case FieldType::string_list:
      for (const Json& each : value.as_array()) put_bytes(bytes, 1, each.as_string());
      break;
    case FieldType::int_or_string:
      put_integer(bytes, 1, value.is_string() ? 1 : 0);
      put_integer(bytes, 2, value.is_string() ? 0 : json_as<std::int32_t>(value));
      put_bytes(bytes, 3, string_at(value, ""));
      break;
  }
  put_bytes(out, number, bytes);
}

std::string field_bytes(const ApiField& row, const Json& value) {
  std::string out;
  const bool is_time = row.type == FieldType::time || row.type == FieldType::micro_time;
  if (value.is_null() && !is_time) return out;
  if (row.shape == FieldShape::one) {
    put_value(out, row.number, row, value);
  } else if (row.shape == FieldShape::list) {
    for (const Json& each : value.as_array()) put_value(out, row.number, row, each);
  } else {
    for (const auto& [key, each] : json_as<std::map<std::string, Json>>(value)) {
      std::string entry;
      put_bytes(entry, 1, key);
      put_value(entry, 2, row, each);
      put_bytes(out, row.number, entry);
    }
  }
  return out;
}

/// Adds to `used` the number of members that it could write.
std::string known_fields(const ApiMessage& message, const JsonObject& members, std::size_t& used) {
  std::map<std::uint8_t, std::string> fields;
  for (const ApiField& row : message.fields) {
    if (row.presence == detail::Presence::inlined) {
      put_bytes(fields[row.number], row.number, known_fields(*row.message, members, used));
    } else if (const Json* value = members.if_contains(row.name)) {
      try {
        fields[row.number] = field_bytes(row, *value);
        ++used;
      } catch (const std::exception&) {
        fields.erase(row.number);
      }
    }
  }
  std::string out;
  for (const auto& [number, bytes] : fields) out += bytes;
  return out;
}

std::string message_bytes(const ApiMessage& message, const JsonObject& members, bool typed) {
  std::size_t used = typed ? members.count("kind") + members.count("apiVersion") : 0;
  std::string out = known_fields(message, members, used);
  if (used < members.size()) put_integer(out, unknown_field_number, 1);
  return out;
}

const ApiMessage* message_for(const Kind& kind) {
  if (kind.name == "Status") return &detail::status_message();
  if (kind.name == "PartialObjectMetadata") return &detail::partial_object_message();
  return detail::message_of(kind);
}

std::string list_bytes(const ApiMessage& item_message, const Json& list) {
  std::string metadata;
  put_bytes(metadata, 2, string_at(list, "/metadata/resourceVersion"));
  put_bytes(metadata, 3, string_at(list, "/metadata/continue"));
  std::string out;
  put_bytes(out, 1, metadata);
  if (const JsonArray* items = list.at("items").if_array()) {
    for (const Json& item : *items)
      put_bytes(out, 2, message_bytes(item_message, item.as_object(), true));
  }
  return out;
}

std::string_view enveloped_in(std::string_view object) {
  return detail::bytes_field(object.substr(detail::protobuf_magic.size()), 2);
}

}  // namespace

bool has_protobuf(const Kind& kind) { return message_for(kind) != nullptr; }

bool fits_protobuf(const Json& object) {
  const ApiMessage* message =
      message_for({string_at(object, "/apiVersion"), string_at(object, "/kind")});
  return message != nullptr &&
         validate_protobuf(*message, message_bytes(*message, object.as_object(), true)).has_value();
}

std::string to_protobuf(const Json& object) {
  const std::string_view api_version = string_at(object, "/apiVersion");
  const std::string_view name = string_at(object, "/kind");
  const bool is_list = name.ends_with("List");
  const Kind kind{api_version, is_list ? name.substr(0, name.rfind("List")) : name};
  const ApiMessage* message = message_for(kind);
  if (message == nullptr) throw std::invalid_argument{kind.text() + " has no protobuf"};

  std::string type;
  put_bytes(type, 1, api_version);
  put_bytes(type, 2, name);
  std::string out{detail::protobuf_magic};
  put_bytes(out, 1, type);
  put_bytes(
      out, 2,
      is_list ? list_bytes(*message, object) : message_bytes(*message, object.as_object(), true));
  put_bytes(out, 3, "");
  put_bytes(out, 4, "");
  return out;
}

std::string protobuf_list_head(const Json& list, std::span<const std::string> objects) {
  const std::string empty = to_protobuf(list);
  const std::string_view envelope = std::string_view{empty}.substr(detail::protobuf_magic.size());
  const std::string_view metadata = detail::bytes_field(envelope, 2);
  std::size_t size = metadata.size();
  for (const std::string& object : objects) {
    const std::size_t item = enveloped_in(object).size();
    std::string length;
    detail::put_varint(length, item);
    size += 1 + length.size() + item;
  }
  std::string head{detail::protobuf_magic};
  put_bytes(head, 1, detail::bytes_field(envelope, 1));
  detail::put_varint(head, 2U << 3U | 2U);
  detail::put_varint(head, size);
  return head.append(metadata);
}

void append_protobuf_item(std::string& out, std::string_view object) {
  put_bytes(out, 2, enveloped_in(object));
}

void append_protobuf_event(std::string& out, std::string_view type, std::string_view object) {
  std::string inner;
  detail::put_varint(inner, 1U << 3U | 2U);
  detail::put_varint(inner, object.size());
  std::string head;
  put_bytes(head, 1, type);
  detail::put_varint(head, 2U << 3U | 2U);
  detail::put_varint(head, inner.size() + object.size());
  const std::size_t size = head.size() + inner.size() + object.size();
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(size >> shift);
  out.append(head).append(inner).append(object);
}

}  // namespace keelson::testkit
