#include "actors/events/event_object.hpp"

#include <keelson/text.hpp>

#include <fmt/format.h>

namespace keelson::detail {
namespace {

constexpr std::string_view event_name_letters = "abcdefghijklmnopqrstuvwxyz0123456789";
constexpr std::string_view reporter_letters =
    "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// The runs of `letters` in `text`, joined by what stood between them if that is one character of
/// `joints`, and otherwise by a dash.
std::string legal_event_word(std::string_view text, std::string_view letters,
                             std::string_view joints) {
  std::string word;
  std::string gap;
  for (const char c : text) {
    if (letters.find(c) == std::string_view::npos) {
      gap += c;
      continue;
    }
    if (!word.empty() && !gap.empty()) {
      word += gap.size() == 1 && joints.find(gap.front()) != std::string_view::npos ? gap : "-";
    }
    gap.clear();
    word += c;
  }
  return word.empty() ? "unnamed" : word;
}

/// An Event's name is a DNS subdomain, which that of a ClusterRole, say, need not be.
std::string event_name(std::string_view object, std::int64_t stamp) {
  constexpr std::size_t room = 253 - 17;
  return fmt::format("{}.{:x}", legal_event_word(object.substr(0, room), event_name_letters, "."),
                     stamp);
}

/// A qualified name: "signer", or "example.com/signer".
std::string event_reporter(std::string_view reporter) {
  std::string prefix;
  if (const auto slash = reporter.find('/'); slash != std::string_view::npos) {
    prefix = legal_event_word(reporter.substr(0, std::min<std::size_t>(slash, 253)),
                              event_name_letters, ".") +
             '/';
    reporter.remove_prefix(slash + 1);
  }
  return prefix + legal_event_word(reporter.substr(0, 63), reporter_letters, "._");
}

std::string event_text(std::string_view text, std::size_t bytes, std::string_view if_empty = {}) {
  if (text.empty()) return std::string{if_empty};
  return std::string{truncate_utf8(printable(truncate_utf8(text, bytes)), bytes)};
}

}  // namespace

Object make_event(const EventReport& report, std::string_view reporter, std::string_view instance,
                  WallTime time, std::int64_t stamp) {
  constexpr std::size_t short_field = 128;
  constexpr std::size_t longest_note = 1024;
  const ObjectRef& subject = report.regarding;
  return {JsonObject{
      {"apiVersion", "events.k8s.io/v1"},
      {"kind", "Event"},
      {"metadata", JsonObject{{"name", event_name(subject.key.name, stamp)},
                              {"namespace", subject.key.ns.empty() ? "default" : subject.key.ns}}},
      {"eventTime", format_micro_time(time)},
      {"reportingController", event_reporter(reporter)},
      {"reportingInstance", event_text(instance, short_field, "unknown")},
      {"type", report.type == EventType::warning ? "Warning" : "Normal"},
      {"action", event_text(report.action, short_field, "Reconcile")},
      {"reason", event_text(report.reason, short_field, "Unknown")},
      {"note", event_text(report.note, longest_note)},
      {"regarding", JsonObject{{"apiVersion", subject.kind.api_version()},
                               {"kind", subject.kind.name},
                               {"namespace", subject.key.ns},
                               {"name", subject.key.name},
                               {"uid", subject.uid}}}}};
}

}  // namespace keelson::detail
