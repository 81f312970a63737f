#include <keelson/patch.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

namespace keelson {
namespace {

/// The members by which Kubernetes tells a list's elements apart, the most telling first.
constexpr std::array<std::string_view, 11> identifying_members{
    "uid",  "name",          "type", "key", "mountPath", "devicePath",
    "path", "containerPort", "port", "ip",  "id"};

std::optional<std::string_view> identifying_member(const Json& element) {
  if (!element.is_object()) return std::nullopt;
  for (const std::string_view name : identifying_members) {
    if (element.get_object().contains(name)) return name;
  }
  return std::nullopt;
}

bool agree_on(std::string_view name, const Json& left, const Json& right) {
  if (!left.is_object() || !right.is_object()) return false;
  const Json* first = left.get_object().if_contains(name);
  const Json* second = right.get_object().if_contains(name);
  return first != nullptr && second != nullptr && same_value(*first, *second);
}

/// Works out which element of a list each element of its edited form came from.
class Lineage {
 public:
  Lineage(const JsonArray& before, const JsonArray& after)
      : before_(&before), after_(&after), origins_(after.size()), taken_(before.size()) {
    // Elements that look alike in the view can differ in the whole, so none moves without need.
    if (before.size() == after.size()) pair_by(&Lineage::unmoved);
    pair_by(&Lineage::unchanged);
    pair_by(&Lineage::same_identity);
    pair_by(&Lineage::same_place);
  }

  /// Empty for a new element.
  [[nodiscard]] std::optional<std::size_t> origin(std::size_t index) const {
    return origins_[index];
  }

 private:
  using Origin = std::optional<std::size_t>;

  void pair_by(Origin (Lineage::*rule)(std::size_t) const) {
    for (std::size_t index = 0; index < origins_.size(); ++index) {
      if (origins_[index]) continue;
      const Origin found = (this->*rule)(index);
      if (found) taken_[*found] = true;
      origins_[index] = found;
    }
  }

  [[nodiscard]] Origin unmoved(std::size_t index) const {
    return same_value((*before_)[index], (*after_)[index]) ? Origin{index} : std::nullopt;
  }

  [[nodiscard]] Origin unchanged(std::size_t index) const {
    for (std::size_t old = 0; old < taken_.size(); ++old) {
      if (!taken_[old] && same_value((*before_)[old], (*after_)[index])) return old;
    }
    return std::nullopt;
  }

  /// Of several with one identity, such as two mounts of a volume, the most alike.
  [[nodiscard]] Origin same_identity(std::size_t index) const {
    const Json& element = (*after_)[index];
    const auto identity = identifying_member(element);
    if (!identity) return std::nullopt;
    Origin best;
    std::ptrdiff_t best_likeness = 0;
    for (std::size_t old = 0; old < taken_.size(); ++old) {
      const Json& candidate = (*before_)[old];
      if (taken_[old] || !agree_on(*identity, element, candidate)) continue;
      const auto likeness = std::ranges::count_if(element.get_object(), [&](const auto& member) {
        return agree_on(member.key(), element, candidate);
      });
      if (likeness > best_likeness) {
        best = old;
        best_likeness = likeness;
      }
    }
    return best;
  }

  /// Counted from its predecessor, so that a removal further up does not shift it.
  [[nodiscard]] Origin same_place(std::size_t index) const {
    const Origin previous = index > 0 ? origins_[index - 1] : std::nullopt;
    const std::size_t place = previous ? *previous + 1 : index;
    return place < taken_.size() && !taken_[place] ? Origin{place} : std::nullopt;
  }

  const JsonArray* before_;
  const JsonArray* after_;
  std::vector<Origin> origins_;
  std::vector<bool> taken_;
};

const Json& zeros_under(const Json& zeros, std::string_view name) {
  static const Json none;
  const Json* found = zeros.is_object() ? zeros.get_object().if_contains(name) : nullptr;
  return found != nullptr ? *found : none;
}

void carry_elements(JsonArray& whole, const JsonArray& before, const JsonArray& after,
                    const Json& zeros) {
  const Lineage lineage{before, after};
  const bool zeroed = zeros.is_array() && zeros.get_array().size() == after.size();
  const Json none;
  JsonArray edited(whole.storage());
  edited.reserve(after.size());
  for (std::size_t index = 0; index < after.size(); ++index) {
    if (const auto origin = lineage.origin(index)) {
      detail::carry_edit(edited.emplace_back(std::move(whole[*origin])), before[*origin],
                         after[index], zeroed ? zeros.get_array()[index] : none);
    } else {
      edited.push_back(after[index]);
    }
  }
  whole = std::move(edited);
}

/// Carries over that the view no longer has the member `name`, which was `before`.
void clear_member(JsonObject& whole, std::string_view name, const Json& before, const Json& zero) {
  Json* held = whole.if_contains(name);
  if (held != nullptr && held->is_object() && before.is_object()) {
    for (const auto& member : before.get_object()) {
      clear_member(held->get_object(), member.key(), member.value(),
                   zeros_under(zero, member.key()));
    }
    // An emptied map is a value. An emptied struct is not, and has no empty `zero`.
    const bool emptied_map = zero.is_object() && zero.get_object().empty();
    if (held->get_object().empty() && !emptied_map) whole.erase(name);
  } else if (zero.is_null()) {
    whole.erase(name);
  } else {
    whole[name] = zero;
  }
}

void carry_members(JsonObject& whole, const JsonObject& before, const JsonObject& after,
                   const Json& zeros) {
  for (const auto& member : before) {
    if (after.contains(member.key())) continue;
    clear_member(whole, member.key(), member.value(), zeros_under(zeros, member.key()));
  }
  for (const auto& member : after) {
    const Json* old = before.if_contains(member.key());
    if (old != nullptr) {
      if (same_value(*old, member.value())) continue;
      detail::carry_edit(whole[member.key()], *old, member.value(),
                         zeros_under(zeros, member.key()));
    } else if (Json& held = whole[member.key()]; held.is_object() && member.value().is_object()) {
      // A view leaves out a struct in which it names nothing that is set.
      carry_members(held.get_object(), JsonObject{}, member.value().get_object(), Json());
    } else {
      held = member.value();
    }
  }
}

}  // namespace

void detail::carry_edit(Json& whole, const Json& before, const Json& after, const Json& zeros) {
  if (same_value(before, after)) return;
  if (before.is_object() && after.is_object()) {
    if (!whole.is_object()) whole.emplace_object();
    carry_members(whole.get_object(), before.get_object(), after.get_object(), zeros);
  } else if (before.is_array() && after.is_array() && whole.is_array() &&
             whole.get_array().size() == before.get_array().size()) {
    carry_elements(whole.get_array(), before.get_array(), after.get_array(), zeros);
  } else {
    whole = after;
  }
}

void carry_edit(Json& whole, const Json& before, const Json& after) {
  detail::carry_edit(whole, before, after, Json());
}

}  // namespace keelson
