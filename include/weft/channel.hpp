#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/detail/channel_state.hpp"

namespace weft {

/// A bounded queue between any number of jobs, coroutines and plain threads, with or without a scheduler.
/// Items come out in the order in which they went in, and waiters are served in order. An item is moved under
/// the channel's lock, so moving it must not throw or wait.
template <std::move_constructible T>
class Channel {
 public:
  /// With a capacity of 0, each push waits for a pop. The name, if given, shows in reports.
  explicit Channel(std::size_t capacity, const char* name = nullptr)
      : state_(detail::item_type<T>, capacity, name) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  /// Closes it, and destroys the items that are left.
  ~Channel() = default;

  /// Waits for room. False if it is closed first, or the calling job is cancelled; then `item` has not been
  /// moved from.
  bool push(T&& item) { return state_.transfer(std::addressof(item), true, true); }
  bool push(const T& item)
    requires std::copy_constructible<T>
  {
    return push(T(item));
  }

  /// Waits for an item. Empty once the channel is closed and has none left, or if the calling job is
  /// cancelled. A job whose wait has been cut short, here or in `push`, ends `cancelled`.
  [[nodiscard]] std::optional<T> pop() { return take(true); }

  /// These never wait, and fail where the others would.
  [[nodiscard]] bool try_push(T&& item) { return state_.transfer(std::addressof(item), true, false); }
  [[nodiscard]] bool try_push(const T& item)
    requires std::copy_constructible<T>
  {
    return try_push(T(item));
  }
  [[nodiscard]] std::optional<T> try_pop() { return take(false); }

  /// Awaitable in a `Task`: as `push` and `pop`. A cancelled coroutine ends there only if no item has changed
  /// hands, and otherwise at its next await.
  detail::PushRequest<T> async_push(T item) { return {state_, std::move(item)}; }
  detail::PopRequest<T> async_pop() { return {&state_}; }

  /// Fails all pushes, waiting or later. The items that it holds can still be popped. May be called again.
  void close() { state_.close(); }

  [[nodiscard]] bool is_closed() const { return state_.is_closed(); }
  /// How many items it holds just now.
  [[nodiscard]] std::size_t size() const { return state_.size(); }

 private:
  std::optional<T> take(bool waits) {
    std::optional<T> item;
    state_.transfer(std::addressof(item), false, waits);
    return item;
  }

  detail::ChannelState state_;
};

}  // namespace weft
