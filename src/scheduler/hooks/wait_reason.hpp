#pragma once

#include <optional>
#include <string>

#include "weft/priority.hpp"

namespace weft::detail {

class Lender;

/// What a wait is for. It decides how a plain thread spends the wait, and is what reports show.
struct WaitReason {
  enum class Kind {
    // A plain thread helps with queued jobs, and pumps its ThreadQueues.
    counter,  // `object` is the CounterState.
    job,      // `object` is the Completion.
    scope,    // `object` is the ScopeState.
    all_jobs,
    group,  // `object` is the GroupState.
    queue,  // ThreadQueue::serve, which is idle, and helps only if there are no workers.
    event,  // `object` is the WaitQueue, here and wherever nothing else is said.
    condition,
    channel_item,
    channel_room,
    game_clock,  // Only coroutines.

    // It only helps.
    loop,  // `object` is the Latch.
    park,  // No object.

    // It just blocks, unless there are no workers.
    mutex,
    shared_mutex,
    semaphore,
    background_permit,
    sleep,
    yield,  // No object.
  };

  Kind kind;
  void* object = nullptr;
  const char* name = nullptr;

  /// The least urgent work that the wait needs, if that is known. Otherwise it is the waiter's own.
  std::optional<Priority> needs = {};

  /// Passes the lender's priority on to what is waited for.
  void (*lend)(void* object, Lender& lender) = nullptr;

  bool is_interruptible() const { return kind == Kind::channel_item || kind == Kind::channel_room; }
  bool lets_thread_pump() const { return kind < Kind::loop; }
  bool lets_thread_help() const { return kind < Kind::mutex && kind != Kind::queue; }
};

/// `mutex "name"`, or whatever else fits, for messages.
std::string describe(const WaitReason& reason);

}  // namespace weft::detail
