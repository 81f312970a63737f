#pragma once
#include <keelson/detail/time_slice.hpp>
#include <keelson/mailbox.hpp>

#include <concepts>
#include <type_traits>
#include <vector>

namespace keelson {

/// A strand, a mailbox, and a handler whose state nothing else touches.
///
///     Actor<Tick> counter;
///     counter.mailbox().try_send(Tick{});                  // from any thread
///     co_await counter.run([&total](Tick) { ++total; });   // until stop()
template <class Message>
class Actor {
 public:
  /// `capacity` bounds the messages that wait; see `Mailbox`.
  explicit Actor(std::size_t capacity = 1024) : mailbox_(capacity) {}

  /// The address to hand to senders. It may outlive the actor.
  [[nodiscard]] const Mailbox<Message>& mailbox() const { return mailbox_; }

  /// Hands messages to `handler`, in order and one at a time, on a new strand of the caller's
  /// executor, and lets other work run about every millisecond. The handler returns `void`, or
  /// `Task<void>` if it must wait for something.
  ///
  /// Returns after `stop`, or with `cancelled`, or with `failed` if the handler throws. The mailbox
  /// is then closed, so an actor runs once.
  template <std::invocable<Message> Handler>
  [[nodiscard]] Task<Result<void>> run(Handler handler) const {
    return catch_cancellation(start(mailbox_, std::move(handler)));
  }
  /// The same on a strand of your own, for an actor that also has timers or coroutines there.
  template <std::invocable<Message> Handler>
  [[nodiscard]] Task<Result<void>> run(Executor strand, Handler handler) const {
    return run_on(std::move(strand), drain(mailbox_, std::move(handler)));
  }

  /// Ends `run` after the message in hand: a stop never queues behind a backlog, which is dropped.
  void stop() const { mailbox_.close(); }

 private:
  template <class Handler>
  static Task<Result<void>> start(Mailbox<Message> mailbox, Handler handler) {
    const Executor executor = co_await boost::asio::this_coro::executor;
    co_return co_await run_on(new_strand(executor), drain(std::move(mailbox), std::move(handler)));
  }

  template <class Handler>
  static Task<Result<void>> drain(Mailbox<Message> mailbox, Handler handler) {
    const std::unique_ptr<const Mailbox<Message>, void (*)(const Mailbox<Message>*)> closer{
        &mailbox, [](const Mailbox<Message>* ended) { ended->close(); }};
    detail::TimeSlice slice;
    std::vector<Message> batch;
    while (true) {
      auto received = co_await mailbox.receive(&batch);
      if (!received) co_return mailbox.closed() ? Result<void>{} : received;
      slice.restart();
      for (Message& message : batch) {
        if (mailbox.closed()) co_return Result<void>{};
        if constexpr (std::is_void_v<std::invoke_result_t<Handler&, Message>>) {
          handler(std::move(message));
        } else {
          co_await handler(std::move(message));
        }
        if (!slice.spent()) continue;
        if (auto resumed = co_await yield(); !resumed) co_return resumed;
        slice.restart();
      }
    }
  }

  Mailbox<Message> mailbox_;
};

}  // namespace keelson
