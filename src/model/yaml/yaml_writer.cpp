#include <keelson/text.hpp>
#include <keelson/yaml.hpp>
#include "model/yaml/yaml_scalar.hpp"

#include <fmt/format.h>
#include <yaml.h>
#include <boost/locale/utf.hpp>

#include <new>

// NOLINTBEGIN(*-reinterpret-cast): libyaml's text is unsigned.
namespace keelson {
namespace {

/// Whether some YAML reader would take `text`, left bare, for something other than a string.
/// Readers other than kubectl also know dates and base-60 numbers.
bool looks_typed(std::string_view text) {
  const bool date_or_time = text.find_first_of("+-0123456789") == 0 &&
                            text.find_first_of("-:", 1) != std::string_view::npos &&
                            text.find_first_not_of("0123456789+-_:.TtZ ") == std::string_view::npos;
  return date_or_time || text == "<<" || text == "=" || !yaml::plain_scalar(text).is_string();
}

/// libyaml would write surrogates and code points beyond Unicode, and then refuse to read them.
bool is_unicode(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const auto* next = text.begin(); next != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return false;
  }
  return true;
}

/// libyaml falls back to quotes wherever the style asked for cannot hold the text.
yaml_scalar_style_t style_for(std::string_view text) {
  for (const std::string_view other_break : {"\r", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"}) {
    if (text.find(other_break) != std::string_view::npos) return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  }
  if (text.find('\n') == std::string_view::npos) {
    return looks_typed(text) ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE;
  }
  // A block that ends in blank lines would need an end-of-document marker after it.
  const bool blank_end = text == "\n" || text.ends_with("\n\n");
  return blank_end ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_LITERAL_SCALAR_STYLE;
}

class YamlWriter {
 public:
  explicit YamlWriter(std::string& out) {
    if (yaml_emitter_initialize(&emitter_) == 0) throw std::bad_alloc{};
    yaml_emitter_set_unicode(&emitter_, 1);
    yaml_emitter_set_width(&emitter_, -1);
    const auto append = [](void* text, unsigned char* bytes, std::size_t size) {
      static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
      return 1;
    };
    yaml_emitter_set_output(&emitter_, append, &out);
  }
  YamlWriter(const YamlWriter&) = delete;
  YamlWriter& operator=(const YamlWriter&) = delete;
  ~YamlWriter() { yaml_emitter_delete(&emitter_); }

  void write_document(const Json& value) {
    emit(yaml_stream_start_event_initialize(&event_, YAML_UTF8_ENCODING));
    emit(yaml_document_start_event_initialize(&event_, nullptr, nullptr, nullptr, 1));
    write(value);
    emit(yaml_document_end_event_initialize(&event_, 1));
    emit(yaml_stream_end_event_initialize(&event_));
  }

 private:
  void write(const Json& value) {
    if (value.is_object()) {
      emit(yaml_mapping_start_event_initialize(&event_, nullptr, nullptr, 1,
                                               YAML_BLOCK_MAPPING_STYLE));
      for (const auto& member : value.get_object()) {
        write_string(member.key());
        write(member.value());
      }
      emit(yaml_mapping_end_event_initialize(&event_));
    } else if (value.is_array()) {
      emit(yaml_sequence_start_event_initialize(&event_, nullptr, nullptr, 1,
                                                YAML_BLOCK_SEQUENCE_STYLE));
      for (const Json& item : value.get_array()) write(item);
      emit(yaml_sequence_end_event_initialize(&event_));
    } else if (value.is_string()) {
      write_string(value.get_string());
    } else {
      emit(scalar(value.is_double() ? fmt::format("{}", value.get_double()) : to_text(value),
                  YAML_PLAIN_SCALAR_STYLE));
    }
  }

  void write_string(std::string_view text) {
    if (is_unicode(text)) {
      emit(scalar(text, style_for(text)));
    } else {
      emit(scalar(encode_base64(text), YAML_PLAIN_SCALAR_STYLE, "tag:yaml.org,2002:binary"));
    }
  }

  int scalar(std::string_view text, yaml_scalar_style_t style, const char* tag = nullptr) {
    const int untagged = tag == nullptr ? 1 : 0;
    return yaml_scalar_event_initialize(&event_, nullptr, reinterpret_cast<const yaml_char_t*>(tag),
                                        reinterpret_cast<const yaml_char_t*>(text.data()),
                                        static_cast<int>(text.size()), untagged, untagged, style);
  }

  /// Sends `event_`, given what the call that made it returned. Only memory can run out.
  void emit(int made) {
    if (made == 0 || yaml_emitter_emit(&emitter_, &event_) == 0) throw std::bad_alloc{};
  }

  yaml_emitter_t emitter_{};
  yaml_event_t event_{};
};

}  // namespace

std::string to_yaml(const Json& value) {
  std::string text;
  YamlWriter{text}.write_document(value);
  return text;
}

}  // namespace keelson
// NOLINTEND(*-reinterpret-cast)
