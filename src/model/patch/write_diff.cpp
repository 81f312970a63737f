#include "model/patch/write_diff.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

#include <vector>

namespace keelson::detail {
namespace {

constexpr std::size_t shown_value_bytes = 2048;

class WriteDiff {
 public:
  explicit WriteDiff(bool all_secret) : all_secret_(all_secret) {}

  void compare(const std::string& path, const Json* before, const Json* after) {
    if (before != nullptr && after != nullptr && same_value(*before, *after)) return;
    if (has_members(before) && has_members(after)) return compare_members(path, before, after);
    if (before == nullptr) return add("+ {}: {}", path, show(path, *after));
    if (after == nullptr) return add("- {}: {}", path, show(path, *before));
    if (before->is_array() && after->is_array() &&
        before->get_array().size() == after->get_array().size()) {
      for (std::size_t at = 0; at < after->get_array().size(); ++at) {
        compare(fmt::format("{}/{}", path, at), &before->get_array()[at], &after->get_array()[at]);
      }
      return;
    }
    add("~ {}: {} -> {}", path, show(path, *before), show(path, *after));
  }

  [[nodiscard]] std::string text() const { return text_.empty() ? "no change" : text_; }

 private:
  static bool has_members(const Json* value) {
    return value == nullptr || (value->is_object() && !value->get_object().empty());
  }
  static const Json* member_of(const Json* value, std::string_view name) {
    return value == nullptr ? nullptr : value->get_object().if_contains(name);
  }

  void compare_members(const std::string& path, const Json* before, const Json* after) {
    for (const Json* side : {after, before}) {
      if (side == nullptr) continue;
      for (const auto& member : side->get_object()) {
        if (side != after && member_of(after, member.key()) != nullptr) continue;
        compare(path + '/' + escape_pointer(member.key()), member_of(before, member.key()),
                member_of(after, member.key()));
      }
    }
  }

  [[nodiscard]] std::string show(std::string_view path, const Json& value) const {
    // kubectl keeps a copy of a Secret's data in an annotation.
    const bool harmless =
        path == "/kind" || path == "/apiVersion" || path == "/type" ||
        (path.starts_with("/metadata/") && !path.starts_with("/metadata/annotations"));
    if ((all_secret_ && !harmless) || path == "/status/token") return "(hidden)";
    std::string text = to_text(value);
    if (text.size() <= shown_value_bytes) return text;
    return fmt::format("{}... ({} bytes)", truncate_utf8(text, shown_value_bytes), text.size());
  }

  template <class... Parts>
  void add(fmt::format_string<Parts...> shape, Parts&&... parts) {
    if (!text_.empty()) text_ += "; ";
    text_ += fmt::format(shape, std::forward<Parts>(parts)...);
  }

  bool all_secret_;
  std::string text_;
};

void drop_bookkeeping(Json& object) {
  Json* metadata = object.is_object() ? object.get_object().if_contains("metadata") : nullptr;
  if (metadata == nullptr || !metadata->is_object()) return;
  for (const char* name :
       {"managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"}) {
    metadata->get_object().erase(name);
  }
}

}  // namespace

std::string describe_write(const Kind& kind, Json before, Json after) {
  drop_bookkeeping(before);
  drop_bookkeeping(after);
  WriteDiff diff{kind.same_objects({"v1", "Secret"})};
  diff.compare("", before.is_null() ? nullptr : &before, &after);
  return diff.text();
}

}  // namespace keelson::detail
