#include <keelson/entry.hpp>
#include "model/entry/entry_schema.hpp"
#include "model/entry/packed_strings.hpp"
#include "model/protobuf/protobuf_cursor.hpp"
#include "model/protobuf/to_json.hpp"

#include <lz4.h>

#include <stdexcept>
#include <utility>

namespace keelson {
namespace {

std::string_view next_string(std::string_view& run) {
  return detail::unpack_string(run).value_or("");
}

}  // namespace

std::string_view Entry::part_or(Part which, std::string_view shared) const {
  return part(which) == detail::same_as_sibling ? shared : part(which);
}

Key Entry::key() const { return {std::string{ns()}, std::string{name()}}; }

std::optional<std::string_view> Entry::label(std::string_view label_key) const {
  for (std::string_view run = part_or(labels_part, schema_->labels); !run.empty();) {
    const std::string_view candidate = next_string(run);
    const std::string_view value = next_string(run);
    if (candidate == label_key) return value;
  }
  return std::nullopt;
}

Labels Entry::labels() const {
  Labels all;
  for (std::string_view run = part_or(labels_part, schema_->labels); !run.empty();) {
    const std::string_view label_key = next_string(run);
    all.emplace(label_key, next_string(run));
  }
  return all;
}

std::vector<OwnerView> Entry::owners() const {
  std::vector<OwnerView> all;
  for (std::string_view run = part_or(owners_part, schema_->owners); !run.empty();) {
    all.push_back({.api_version = next_string(run),
                   .kind = next_string(run),
                   .name = next_string(run),
                   .uid = next_string(run),
                   .controller = next_string(run) == "true"});
  }
  return all;
}

std::optional<std::string_view> Entry::field(std::string_view pointer) const {
  std::string_view run = part(fields_part);
  for (const std::string& declared : schema_->format->pointers) {
    const auto value = detail::unpack_string(run);
    if (declared == pointer) return value;
  }
  return std::nullopt;
}

std::string Entry::unpack() const {
  const std::string_view body = part(body_part);
  const std::string& dictionary = schema_->dictionary;
  std::string text(std::size_t{object_size_} + applied_size_, '\0');
  const int size = LZ4_decompress_safe_usingDict(
      body.data(), text.data(), static_cast<int>(body.size()), static_cast<int>(text.size()),
      dictionary.data(), static_cast<int>(dictionary.size()));
  if (std::cmp_not_equal(size, text.size())) throw std::logic_error{"a cache entry is corrupt"};
  return text;
}

Result<std::string> Entry::json() const {
  if (!readable_) {
    return Error{Errc::malformed, std::string{part(body_part)}}.during("reading " + key().text());
  }
  std::string text = unpack();
  text.resize(object_size_);
  const detail::EntryFormat& format = *schema_->format;
  if (format.message == nullptr) return text;
  std::string json;
  json.reserve(2 * text.size());
  detail::append_json_object(json, *format.message, text, &format.kind);
  return json;
}

bool Entry::read_into(void* out, detail::ValueReader read) const {
  if (!readable_) return false;
  const std::string text = unpack();
  const std::string_view object{text.data(), object_size_};
  const detail::EntryFormat& format = *schema_->format;
  return format.message != nullptr
             ? detail::read_protobuf(*format.message, object, format.kind, out, read)
             : detail::read_json_text(object, out, read);
}

Result<void> Entry::decode_into(void* out, detail::TreeDecoder decode) const {
  const auto text = json();
  if (!text) return text.error();
  const auto decoded = detail::parse_and_decode(*text, out, decode);
  return decoded ? decoded : decoded.error().during("decoding " + key().text());
}

std::string Entry::applied_fields() const {
  return applied_size_ == 0 ? "[]" : unpack().substr(object_size_);
}

std::size_t Entry::bytes() const { return sizeof(Entry) + ends_.back(); }

}  // namespace keelson
