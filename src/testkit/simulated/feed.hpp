#pragma once
#include <keelson/sync.hpp>

#include <deque>
#include <mutex>
#include <variant>

#include "testkit/simulated/filter.hpp"

namespace keelson::testkit::simulated {

/// What one write did. `before` is null for a creation, and `after` for a deletion.
struct Transition {
  std::uint64_t version = 0;
  Ref<Stored> before;
  Ref<Stored> after;
};

enum class Ending : std::uint8_t { clean, dropped, silent };

struct FeedSettings {
  Form form;
  Filter filter;
  std::uint64_t after_version = 0;
  bool bookmarks = false;
  std::optional<Duration> timeout;
};

/// The bytes that one watch is owed. The server queues things; whoever carries them takes them.
class Feed {
 public:
  explicit Feed(FeedSettings settings) : settings_(std::move(settings)) {}
  [[nodiscard]] const FeedSettings& settings() const { return settings_; }

  /// Queues an object that was there from the start, which `hold` does not keep back.
  void add_initial(Ref<Stored> object);
  void add(Transition change);
  void add_bytes(std::string bytes);
  void add_bookmark(std::uint64_t version);
  void add_end_of_initial_events(std::uint64_t version);
  void add_error(const Error& error);
  void end(Ending ending);
  void truncate_next_change();
  void hold(bool held);

  [[nodiscard]] bool live() const;
  [[nodiscard]] std::size_t backlog() const;

  /// Appends some of what is due. If that is nothing, it gives the ending, or none while more may
  /// come, in which case `news` opens when it does.
  [[nodiscard]] std::optional<Ending> take(std::string& out);
  [[nodiscard]] const Gate& news() const { return news_; }

 private:
  struct Truncation {};
  using Item = std::variant<Transition, std::string, Truncation>;

  void queue(Item item, bool can_be_held);
  void render(std::string& out, const Transition& change) const;
  [[nodiscard]] std::string bookmark_line(std::uint64_t version, std::string_view more) const;

  FeedSettings settings_;
  Gate news_;
  mutable std::mutex mutex_;
  std::deque<Item> due_;
  std::deque<Item> held_;
  bool holding_ = false;
  bool truncating_ = false;
  std::optional<Ending> ending_;
};

}  // namespace keelson::testkit::simulated
