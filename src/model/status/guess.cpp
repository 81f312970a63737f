#include "model/status/guess.hpp"
#include "model/status/json_path.hpp"
#include "model/status/vocabulary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keelson::judging {
namespace {

using Words = std::vector<std::string>;

/// How many maps and lists may lie between `status` and a field that counts.
constexpr int deepest = 3;

bool speaks_against(const ConditionView& entry, bool ready) {
  if (is_decisive_condition(entry.type)) return entry.status != "True" && !entry.status.empty();
  const bool holds = entry.status == "True" || entry.status.empty();
  switch (tone_of_condition(entry.type)) {
    case Tone::good: return !holds && !ready;
    case Tone::bad: return holds && (!ready || entry.type == "Degraded");
    case Tone::busy:
      // A Deployment's Progressing stays True once it is done, and is False if it gave up.
      if (!holds) return tone_of_state(entry.reason) == Tone::bad && !ready;
      return !ready && tone_of_state(entry.reason) != Tone::good;
    case Tone::neutral: break;
  }
  return false;
}

/// What a count of ready members is to reach: the spec's figure, or one beside it.
std::optional<std::int64_t> wanted_count(const Json& holder, const Json* spec) {
  for (const Json* place : {spec, &holder}) {
    if (place == nullptr) continue;
    for (const std::string_view name :
         {"/desiredReplicas", "/desiredNumberScheduled", "/desired", "/replicas", "/instances",
          "/size", "/expectedNodes", "/total"}) {
      if (const auto count = integer_at(*place, name)) return count;
    }
  }
  return std::nullopt;
}

/// Whether a number, or a fraction such as "1/3", says that members are missing.
bool falls_short(const Words& name, const Json& value, std::optional<std::int64_t> wanted) {
  const auto is_about_members = [](const std::string& word) {
    return is_among(word,
                    "available count healthy instances members nodes number pods ready "
                    "replicas status unavailable unhealthy unready updated");
  };
  if (!std::ranges::all_of(name, is_about_members)) return false;
  const std::string_view text = string_at(value, "");
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    const auto have = lenient_integer_at(Json(text.substr(0, slash)), "");
    return have && have < lenient_integer_at(Json(text.substr(slash + 1)), "");
  }
  const auto count = lenient_integer_at(value, "");
  if (!count) return false;
  if (has_any(name, "unavailable unhealthy unready")) return *count > 0;
  return has_any(name, "available healthy ready updated") && count < wanted;
}

bool is_empty(const Json& value) {
  return value.is_null() || value == Json("") || value == JsonArray{} || value == JsonObject{};
}

/// Gathers the first sign for, and the first against.
class Signs {
 public:
  explicit Signs(const Subject& subject)
      : subject_(&subject), ready_(subject.condition("Ready", "True") != nullptr) {
    read_conditions(subject.conditions, "");
    const Json* status = subject.find("/status");
    if (status == nullptr) return;
    if (status->is_string()) read_state("status", *status, 0);
    read_within("status", *status, 0);
  }

  [[nodiscard]] const std::string& in_favour() const { return in_favour_; }
  [[nodiscard]] const std::string& against() const { return against_; }

 private:
  void note(bool bad, std::string sign) {
    std::string& first = bad ? against_ : in_favour_;
    if (first.empty()) first = std::move(sign);
  }
  void note_field(bool bad, const std::string& path, const Json& value) {
    note(bad, fmt::format("{}: {}", path, plain_text(value)));
  }

  void read_conditions(const std::vector<ConditionView>& conditions, const std::string& place) {
    const bool ready = ready_ || std::ranges::any_of(conditions, [](const ConditionView& entry) {
                         return entry.is("Ready", "True");
                       });
    for (const ConditionView& entry : conditions) {
      const bool good = tone_of_condition(entry.type) == Tone::good;
      // Only the Gateway API's lists are known to count the generations of the object itself.
      const bool counts =
          place.starts_with(" in status.parents") || place.starts_with(" in status.ancestors");
      if (good && counts && entry.is_older_than(subject_->count("/metadata/generation"))) {
        note(true, fmt::format("{}{}, of an earlier generation", entry.text(), place));
      } else if (speaks_against(entry, ready)) {
        note(true, entry.text() + place);
      } else if (good && entry.status == "True") {
        note(false, entry.text() + place);
      }
    }
  }

  void read_state(const std::string& path, const Json& value, int depth) {
    const Tone tone = tone_of_state(plain_text(value));
    if (tone == Tone::neutral || (tone == Tone::good && depth > 0)) return;
    note_field(tone != Tone::good, path, value);
  }

  void read_field(const std::string& path, const Words& name, const Json& value, const Json& holder,
                  int depth) {
    // Beside a type, "False" is some condition's status, and may well be as it should be.
    const bool of_condition = value == Json("False") && find_at(holder, "/type") != nullptr;
    if (is_among(name.back(), "health phase state status") && value.is_string() && !of_condition) {
      read_state(path, value, depth);
    }
    if (depth > 1) return;
    const bool is_flag = is_among(name.front(), "available healthy is ready") &&
                         has_any(name, "available healthy ready");
    if (is_flag && value.is_bool()) note_field(!value.get_bool(), path, value);
    const bool is_error = is_among(name.front(), "error errors failure") &&
                          (name.size() == 1 || is_among(name.back(), "message msg reason"));
    if (is_error && !is_empty(value) && !value.is_number() && value != Json(false)) {
      note_field(true, path, value);
    }
    const Json* spec = depth == 0 ? subject_->find("/spec") : nullptr;
    if (falls_short(name, value, wanted_count(holder, spec))) note_field(true, path, value);
  }

  void read_within(const std::string& path, const Json& holder, int depth) {
    if (depth > deepest || (ready_ && depth > 0)) return;
    std::size_t index = 0;
    for (const Json& item : items_at(holder, "")) {
      read_within(fmt::format("{}[{}]", path, index++), item, depth + 1);
    }
    if (!holder.is_object()) return;
    if (depth > 0) read_conditions(conditions_in(holder), " in " + path);
    for (const auto& member : holder.get_object()) {
      const std::string_view key = member.key();
      const Words name = words_of(key);
      const std::string inner = fmt::format("{}.{}", path, key);
      const bool awaits_entries =
          key == "conditions" ? depth > 0 : key == "parents" || key == "ancestors";
      if (awaits_entries && member.value() == JsonArray{}) note_field(true, inner, member.value());
      // What was, or is only wanted, says nothing of what is.
      if (name.empty() ||
          has_any(name, "conditions desired events history prev previous spec target")) {
        continue;
      }
      read_field(inner, name, member.value(), holder, depth);
      read_within(inner, member.value(), depth + 1);
    }
  }

  const Subject* subject_;
  bool ready_;
  std::string in_favour_;
  std::string against_;
};

}  // namespace

StatusVerdict guess_status(const Subject& subject, StatusVerdict by_convention) {
  const Signs signs{subject};
  if (!signs.against().empty()) return in_progress("Guessed", "Guessed from " + signs.against());
  if (by_convention.assumed && !signs.in_favour().empty()) {
    by_convention.message = "Assumed: guessed from " + signs.in_favour();
  }
  return by_convention;
}

}  // namespace keelson::judging
