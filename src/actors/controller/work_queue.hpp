#pragma once
#include <keelson/controller.hpp>

#include <boost/intrusive/list.hpp>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

namespace keelson::detail {

enum class Priority : std::uint8_t { fresh, backlog };

/// Why a key is to run. Causes are few and shared, since a backlog holds one for every key.
using Cause = Ref<std::string>;

/// The keys of one controller, each held once. It owns no timer: it is told the time.
///
/// Fresh keys go first, but every eighth turn is the backlog's, so that it drains under any load.
/// Within each priority, namespaces take turns.
class WorkQueue {
 public:
  struct Item : boost::intrusive::list_base_hook<
                    boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    enum class State : std::uint8_t { resting, ready, running };
    const Key* key = nullptr;
    Cause cause;
    std::unique_ptr<std::string> last_error;
    TimePoint since;  ///< When it became ready; while it runs, when it started.
    std::optional<TimePoint> due;
    unsigned failures = 0;
    State state = State::resting;
    Priority priority = Priority::fresh;
    std::optional<Priority> again;  ///< It was added while it ran.
  };
  struct Turn {
    Item* item = nullptr;
    Duration waited{};
  };

  /// Without `fair`, it is first come, first served. `retry_rate` is for all keys together.
  WorkQueue(Backoff backoff, bool fair, std::optional<Rate> retry_rate = std::nullopt)
      : backoff_(backoff), fair_(fair), retry_rate_(retry_rate) {}

  /// Makes the key ready, overriding any delay, or has it run once more if it is running.
  /// Returns false if it was waiting for that already.
  bool add(Key key, Priority priority, Cause cause, TimePoint now);
  /// The key now stands for another object, which does not inherit the back-off, or for none.
  /// If it was only waiting for a change, it is forgotten.
  void forgive(const Key& key);
  /// Makes ready the keys whose delay has passed, as far as the retry rate allows, and counts them.
  std::size_t release_due(TimePoint now);

  /// The next key to run, if any is ready. Its item stays valid until `finish`.
  Turn take(TimePoint now);
  /// Returns when the key is next due, if it is delayed.
  std::optional<TimePoint> finish(Item& item, const Result<Next>& outcome, TimePoint now);
  /// Forgets a key, which may be one that was taken and will not be run.
  void drop(Item& item);
  /// The same for those that `unwanted` picks among the keys that are not running.
  void drop_if(const std::function<bool(const Item&)>& unwanted);

  [[nodiscard]] std::optional<TimePoint> next_due() const;
  [[nodiscard]] std::size_t ready() const {
    return ready(Priority::fresh) + ready(Priority::backlog);
  }
  [[nodiscard]] std::size_t ready(Priority priority) const {
    return lanes_[static_cast<std::size_t>(priority)].size;
  }
  [[nodiscard]] std::size_t delayed() const { return delayed_.size() + retries_.size(); }
  [[nodiscard]] const std::vector<Item*>& running() const { return running_; }
  [[nodiscard]] const std::unordered_set<const Item*>& failing() const { return failing_; }

 private:
  /// The ready keys of one priority, a line for each namespace.
  struct Lane {
    using Lines = std::map<std::string, boost::intrusive::list<Item>, std::less<>>;
    Lines lines;
    std::string last_served;
    std::size_t size = 0;
  };

  /// Keys that are due together go in key order, which unlike their addresses is always the same.
  struct Sooner {
    bool operator()(const Item* left, const Item* right) const {
      return std::tie(*left->due, *left->key) < std::tie(*right->due, *right->key);
    }
  };

  Lane& lane(Priority priority) { return lanes_[static_cast<std::size_t>(priority)]; }
  [[nodiscard]] std::string_view line_name(const Item& item) const;
  void enqueue(Item& item, Priority priority);
  void dequeue(Item& item);
  void clear_failures(Item& item);
  void cancel_delay(Item& item);
  /// From when the rate allows one more retry.
  [[nodiscard]] TimePoint next_retry_allowed() const;

  Backoff backoff_;
  bool fair_;
  std::optional<Rate> retry_rate_;
  TimePoint retries_paid_until_;  // When the rate will have made up for the retries so far.
  std::unordered_map<Key, Item> items_;
  std::array<Lane, 2> lanes_;
  std::set<Item*, Sooner> delayed_;
  std::set<Item*, Sooner> retries_;
  std::vector<Item*> running_;
  std::unordered_set<const Item*> failing_;
  unsigned fresh_in_a_row_ = 0;
};

}  // namespace keelson::detail
