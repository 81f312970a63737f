#pragma once
#include <keelson/object.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keelson {
namespace detail {
struct EntrySchema;
class EntryBuilder;
}  // namespace detail

/// An owner reference, viewed inside an `Entry`.
struct OwnerView {
  std::string_view api_version;
  std::string_view kind;
  std::string_view name;
  std::string_view uid;
  bool controller = false;
};

/// One version of one object, as the cache holds it: the few fields that routing needs, which cost
/// nothing to read, beside the compressed object. It is immutable, so any thread may read it, and
/// its views live as long as it does.
class Entry {
 public:
  [[nodiscard]] std::string_view ns() const { return part(ns_part); }
  [[nodiscard]] std::string_view name() const { return part(name_part); }
  [[nodiscard]] Key key() const;
  [[nodiscard]] std::string_view uid() const { return part(uid_part); }
  [[nodiscard]] std::string_view resource_version() const { return part(version_part); }
  [[nodiscard]] std::int64_t generation() const { return generation_; }
  /// Whether it has a deletion timestamp.
  [[nodiscard]] bool deleting() const { return deleting_; }
  [[nodiscard]] std::optional<std::string_view> label(std::string_view label_key) const;
  [[nodiscard]] Labels labels() const;
  [[nodiscard]] std::vector<OwnerView> owners() const;

  /// The value at a JSON pointer that the watch declared in `Watch::pointers` or `Watch::indexes`:
  /// a string's own text, or the JSON of anything else. Empty if it is absent, null or undeclared.
  [[nodiscard]] std::optional<std::string_view> field(std::string_view pointer) const;

  /// False for an object that exists but is beyond `limits` or is not valid JSON.
  [[nodiscard]] bool readable() const { return readable_; }
  /// The object as the server gives it in JSON, less `managedFields`. Errors: `malformed` if not
  /// readable.
  [[nodiscard]] Result<std::string> json() const;
  /// The object as an `Object`, or as any described struct. Each call decodes it afresh.
  template <class T = Object>
  [[nodiscard]] Result<T> as() const {
    if constexpr (detail::Described<T>) {
      if (T quick{}; read_into(&quick, detail::read_erased<T>))
        return detail::with_origin<T>(std::move(quick), detail::origin_of_read(metadata_only_));
    }
    auto text = json();
    if (!text) return text.error();
    auto object = detail::read_as<T>(*text, metadata_only_);
    if (!object) return object.error().during("decoding " + key().text());
    return object;
  }

  /// The same, built where it will be shared.
  template <class T = Object>
  [[nodiscard]] Result<Ref<T>> as_shared() const {
    if constexpr (detail::Described<T> && std::is_default_constructible_v<T>) {
      std::shared_ptr<T> object = detail::new_blank<T>();
      if (!read_into(object.get(), detail::read_erased<T>)) {
        object = detail::new_blank<T>();
        if (auto decoded = decode_into(object.get(), detail::decode_erased<T>); !decoded)
          return decoded.error();
      }
      if (detail::Origin* origin = detail::origin_in(*object))
        *origin = detail::origin_of_read(metadata_only_);
      return Ref<T>{std::move(object)};
    } else {
      auto object = as<T>();
      if (!object) return object.error();
      return std::make_shared<const T>(std::move(*object));
    }
  }

  /// The `managedFields` entries that record this process's own applies, as a JSON list.
  [[nodiscard]] std::string applied_fields() const;
  /// The memory it occupies, less what it shares with other entries.
  [[nodiscard]] std::size_t bytes() const;

 private:
  friend class detail::EntryBuilder;
  enum Part : std::uint8_t {
    ns_part,
    name_part,
    uid_part,
    version_part,
    labels_part,
    owners_part,
    fields_part,
    body_part,
    part_count
  };
  [[nodiscard]] std::string_view part(Part which) const {
    const std::uint32_t start = which == 0 ? 0 : ends_[which - 1];
    return {data_ + start, ends_[which] - start};
  }
  /// A part, or if it is shared with the entry's siblings, `shared`.
  [[nodiscard]] std::string_view part_or(Part which, std::string_view shared) const;
  [[nodiscard]] std::string unpack() const;
  /// False means only that the JSON must be asked.
  [[nodiscard]] bool read_into(void* out, detail::ValueReader read) const;
  [[nodiscard]] Result<void> decode_into(void* out, detail::TreeDecoder decode) const;

  Ref<detail::EntrySchema> schema_;
  const char* data_ = nullptr;  // In the same allocation as the entry.
  std::int64_t generation_ = 0;
  std::array<std::uint32_t, part_count> ends_{};
  std::uint32_t object_size_ = 0;
  std::uint32_t applied_size_ = 0;
  bool deleting_ = false;
  bool readable_ = true;
  bool metadata_only_ = false;
};

/// What happened to one object. An object that was deleted and made again is two changes.
struct Change {
  Ref<Entry> before;     ///< Null if the object is new.
  Ref<Entry> after;      ///< Null if it was deleted, or left the watch's selector.
  bool initial = false;  ///< It comes from the first list, so it is backlog rather than news.
  bool inferred =
      false;  ///< A deletion that a relist revealed: `before` may not be its last state.

  [[nodiscard]] const Entry& latest() const { return after ? *after : *before; }
};

}  // namespace keelson
