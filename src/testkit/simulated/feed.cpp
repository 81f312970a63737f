#include "testkit/simulated/feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "testkit/simulated/status.hpp"

namespace keelson::testkit::simulated {

void Feed::queue(Item item, bool can_be_held) {
  const std::scoped_lock lock{mutex_};
  if (ending_) return;
  (holding_ && can_be_held ? held_ : due_).push_back(std::move(item));
  if (due_.size() == 1) news_.open();
}

void Feed::add_initial(Ref<Stored> object) { queue(Transition{.after = std::move(object)}, false); }

void Feed::add(Transition change) {
  if (change.version > settings_.after_version) queue(std::move(change), true);
}

void Feed::add_bytes(std::string bytes) { queue(std::move(bytes), false); }
void Feed::truncate_next_change() { queue(Truncation{}, true); }

std::string Feed::bookmark_line(std::uint64_t version, std::string_view more) const {
  return fmt::format(R"({{"type":"BOOKMARK","object":{}"metadata":{{"resourceVersion":"{}"{}}}}}}})"
                     "\n",
                     settings_.form.opening(), version, more);
}

void Feed::add_bookmark(std::uint64_t version) {
  if (!settings_.bookmarks || version < settings_.after_version) return;
  queue(bookmark_line(version, ""), true);
}

void Feed::add_end_of_initial_events(std::uint64_t version) {
  add_bytes(bookmark_line(version, R"(,"annotations":{"k8s.io/initial-events-end":"true"})"));
}

void Feed::add_error(const Error& error) {
  add_bytes(R"({"type":"ERROR","object":)" + status_text(error) + "}\n");
  end(Ending::clean);
}

void Feed::end(Ending ending) {
  const std::scoped_lock lock{mutex_};
  if (!ending_) ending_ = ending;
  held_.clear();
  news_.open();
}

void Feed::hold(bool held) {
  const std::scoped_lock lock{mutex_};
  holding_ = held;
  if (held) return;
  std::ranges::move(held_, std::back_inserter(due_));
  held_.clear();
  news_.open();
}

bool Feed::live() const {
  const std::scoped_lock lock{mutex_};
  return !ending_;
}

std::size_t Feed::backlog() const {
  const std::scoped_lock lock{mutex_};
  return due_.size() + held_.size();
}

void Feed::render(std::string& out, const Transition& change) const {
  const bool was_in = change.before && settings_.filter.matches(*change.before);
  const bool is_in = change.after && settings_.filter.matches(*change.after);
  if (is_in) {
    out += was_in ? R"({"type":"MODIFIED","object":)" : R"({"type":"ADDED","object":)";
    settings_.form.append(out, *change.after);
  } else if (was_in) {
    // An object that leaves a selector is shown as it last matched, like one that is deleted.
    Stored last = *change.before;
    last.version = change.version;
    out += R"({"type":"DELETED","object":)";
    settings_.form.append(out, last);
  } else {
    return;
  }
  out += "}\n";
}

std::optional<Ending> Feed::take(std::string& out) {
  constexpr std::size_t batch_bytes = std::size_t{256} << 10U;
  const std::scoped_lock lock{mutex_};
  while (!due_.empty() && out.size() < batch_bytes) {
    const Item item = std::move(due_.front());
    due_.pop_front();
    if (const auto* bytes = std::get_if<std::string>(&item)) {
      // Injected bytes are a read of their own, so that a test chooses where the stream is split.
      out += *bytes;
      if (!out.empty()) break;
    } else if (const auto* change = std::get_if<Transition>(&item)) {
      const std::size_t start = out.size();
      render(out, *change);
      if (!truncating_ || out.size() == start) continue;
      out.resize((start + out.size()) / 2);
      due_.clear();
      held_.clear();
      ending_ = Ending::dropped;
    } else {
      truncating_ = true;
    }
  }
  if (!out.empty()) return std::nullopt;
  news_.close();
  return ending_;
}

}  // namespace keelson::testkit::simulated
