#pragma once

#include <string>

namespace weft::detail {

/// What a wait is for. It decides how a plain thread spends the wait, and is what reports show.
struct WaitReason {
  enum class Kind {
    // A plain thread helps with queued jobs, and pumps its ThreadQueues.
    counter,  // `object` is the WaitQueue, here and wherever nothing else is said.
    job,      // `object` is the Completion.
    scope,    // `object` is the ScopeState.
    all_jobs,
    event,
    condition,
    // It only helps.
    loop,
    park,  // No object.
    // It just blocks, unless there are no workers.
    mutex,
    shared_mutex,
    semaphore,
    background_turn,
    sleep,
    yield,  // No object.
  };

  Kind kind;
  const void* object = nullptr;
  const char* name = nullptr;

  bool lets_thread_pump() const { return kind < Kind::loop; }
  bool lets_thread_help() const { return kind < Kind::mutex; }
};

/// `mutex "name"`, or whatever else fits, for messages.
std::string describe(const WaitReason& reason);

}  // namespace weft::detail
