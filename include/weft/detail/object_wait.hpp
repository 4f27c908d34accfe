#pragma once

#include <cstdint>

#include "weft/detail/wait_queue.hpp"

namespace weft::detail {

/// What a coroutine asks of an event, a lock, a channel or a game clock. It lies in the awaiter.
struct ObjectWait {
  enum class Kind : std::uint8_t { event, mutex, semaphore, channel, game_time, game_frame };

  Kind kind = Kind::event;
  WaitQueue* queue = nullptr;
  const char* name = nullptr;
  std::int64_t amount = 0;  // Of permits; or the time or the frame to wait for.
  void* detail = nullptr;   // The Transfer, or the GameClockState.
  bool is_granted = false;  // From the await, unless that is withdrawn, until the coroutine has the result.
};

/// One that needs nothing else of its awaiter.
struct [[nodiscard]] PlainWait {
  ObjectWait wait;
};

}  // namespace weft::detail
