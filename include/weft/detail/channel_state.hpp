// A channel with the type of its items erased. src/sync/transfers.hpp has the protocol.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "weft/detail/compiler.hpp"
#include "weft/detail/wait_queue.hpp"

namespace weft::detail {

struct ItemType {
  std::size_t size;
  std::size_t alignment;
  /// Moves a T into an empty slot.
  void (*put)(void* slot, void* item) noexcept;
  /// Empties the slot: into a std::optional<T>, unless that is null.
  void (*take)(void* slot, void* optional) noexcept;
};

template <class T>
inline constexpr ItemType item_type{
    sizeof(T), alignof(T),
    [](void* slot, void* item) noexcept {
      std::construct_at(static_cast<T*>(slot), std::move(*static_cast<T*>(item)));
    },
    [](void* slot, void* optional) noexcept {
      if (optional != nullptr)
        static_cast<std::optional<T>*>(optional)->emplace(std::move(*static_cast<T*>(slot)));
      std::destroy_at(static_cast<T*>(slot));
    }};

struct WEFT_API ChannelState {
  ChannelState(const ItemType& of_type, std::size_t most_items, const char* its_name);
  ChannelState(const ChannelState&) = delete;
  ChannelState& operator=(const ChannelState&) = delete;
  ~ChannelState();

  /// Says whether it has happened.
  bool transfer(void* item, bool is_push, bool waits);
  void close();
  bool is_closed() const { return (queue.value() & closed_bit) != 0; }
  std::size_t size() const { return static_cast<std::size_t>(queue.value() / one_item); }

  // The parts of the queue's value.
  static constexpr std::int64_t closed_bit = 1;
  static constexpr std::int64_t one_item = 2;

  WaitQueue queue;
  std::size_t head = 0;             // Under the queue's lock.
  std::array<std::byte, 56> gap{};  // Keeps what is only read off the lock's cache line.
  std::byte* const ring;  // It has a slot to spare, through which an item goes straight to a waiter.
  const std::size_t capacity;
  const ItemType& type;
  const char* const name;
};

/// One push or pop.
struct Transfer {
  Transfer(ChannelState& at, void* its_item, bool pushes)
      : channel(&at), item(its_item), is_push(pushes), name(at.name), capacity(at.capacity) {}

  ChannelState* channel;
  void* item;  // The T to push, or the std::optional<T> to pop into.
  bool is_push;
  bool has_happened = false;

  // For an observer, which is told when the channel may be gone.
  const char* name;
  std::size_t capacity;
  std::size_t items_before = 0;
};

template <class T>
struct [[nodiscard]] PopRequest {
  ChannelState* channel;
};

/// No aggregate: g++ 12 would destroy the item twice.
template <class T>
struct [[nodiscard]] PushRequest {
  PushRequest(ChannelState& into, T&& value) : channel(&into), item(std::move(value)) {}

  ChannelState* channel;
  T item;
};

}  // namespace weft::detail
