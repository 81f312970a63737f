#pragma once
#include <keelson/sync.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace keelson {

/// Messages on their way to one receiver. It is a cheap shared handle: any thread may send.
///
/// At most `capacity` sent messages wait, beside the batch that the receiver has in hand. Merged
/// messages do not count, since their keys bound them.
template <class Message>
class Mailbox {
 public:
  explicit Mailbox(std::size_t capacity = 1024) : state_(std::make_shared<State>()) {
    state_->capacity = std::max<std::size_t>(capacity, 1);
  }

  /// Waits for room. Errors: `cancelled`, also when the mailbox is closed.
  [[nodiscard]] Task<Result<void>> send(Message message) const {
    return catch_cancellation(send_when_room(state_, std::move(message)));
  }

  /// Errors: `throttled` when it is full, `cancelled` when it is closed.
  Result<void> try_send(Message message) const { return state_->push(message); }

  /// Sends without waiting. If the last message under `key` still waits, `absorb(earlier, message)`
  /// may fold this one into it and return true. Returns false if the mailbox is closed.
  template <class Absorb>
  bool merge(std::uint64_t key, Message message, Absorb absorb) const {
    const std::scoped_lock lock{state_->mutex};
    if (state_->closed) return false;
    const auto [place, fresh] = state_->merged.try_emplace(key, state_->waiting.size());
    if (!fresh && absorb(state_->waiting[place->second], message)) return true;
    place->second = state_->waiting.size();
    state_->append(message);
    return true;
  }

  /// Replaces `*batch` with all that waits, once anything does. Other work on the executor gets a
  /// turn first. Only one coroutine may receive. Errors: `cancelled`, also when it is closed.
  [[nodiscard]] Task<Result<void>> receive(std::vector<Message>* batch) const {
    return catch_cancellation(receive_when_ready(state_, batch));
  }

  /// Drops what waits, refuses more, and wakes the receiver and any blocked sender.
  void close() const {
    std::vector<Message> dropped;
    const std::scoped_lock lock{state_->mutex};
    state_->closed = true;
    dropped.swap(state_->waiting);
    state_->has_mail.open();
    state_->has_room.open();
  }
  [[nodiscard]] bool closed() const { return state_->closed; }

  [[nodiscard]] std::size_t size() const {
    const std::scoped_lock lock{state_->mutex};
    return state_->waiting.size();
  }

 private:
  /// Room beyond this, left by a burst such as a first list, is given back.
  static constexpr std::size_t kept_room = 4096;

  static Error closed_error() { return {Errc::cancelled, "the mailbox is closed"}; }

  struct State {
    std::mutex mutex;
    std::vector<Message> waiting;
    boost::unordered_flat_map<std::uint64_t, std::size_t> merged;
    std::size_t capacity = 0;
    std::size_t sent = 0;
    std::atomic<bool> closed = false;
    Gate has_mail;
    Gate has_room;

    void append(Message& message) {
      waiting.push_back(std::move(message));
      if (waiting.size() == 1) has_mail.open();
    }

    Result<void> push(Message& message) {
      const std::scoped_lock lock{mutex};
      if (closed) return closed_error();
      if (sent == capacity) {
        has_room.close();
        return Error{Errc::throttled, "the mailbox is full"};
      }
      ++sent;
      append(message);
      return {};
    }

    Result<void> take(std::vector<Message>& batch) {
      const std::scoped_lock lock{mutex};
      if (closed) return closed_error();
      batch.swap(waiting);
      if (merged.size() > kept_room) merged = decltype(merged){};
      merged.clear();
      if (std::exchange(sent, 0) == capacity) has_room.open();
      has_mail.close();
      return {};
    }
  };

  static Task<Result<void>> send_when_room(std::shared_ptr<State> state, Message message) {
    while (true) {
      if (auto pushed = state->push(message); !pushed.is(Errc::throttled)) co_return pushed;
      if (auto room = co_await state->has_room.wait(); !room) co_return room;
    }
  }

  static Task<Result<void>> receive_when_ready(std::shared_ptr<State> state,
                                               std::vector<Message>* batch) {
    batch->clear();
    if (batch->capacity() > kept_room) batch->shrink_to_fit();
    auto turn = state->has_mail.is_open() ? yield() : state->has_mail.wait();
    if (auto resumed = co_await std::move(turn); !resumed) co_return resumed;
    co_return state->take(*batch);
  }

  std::shared_ptr<State> state_;
};

}  // namespace keelson
