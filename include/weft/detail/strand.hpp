// How coroutines are driven.
//
// No coroutine ever resumes another. Each notes in its strand what should happen next and suspends, and a
// loop in the library takes that step. So the stack stays flat whether or not the compiler makes tail calls,
// and a frame is never shown to another thread before its own thread has left it.
#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string_view>

#include "weft/detail/future_state.hpp"

namespace weft::detail {

struct Call;
struct Strand;

/// Where a coroutine runs.
struct Place {
  Ref<OwnQueue> queue;
  Priority priority = Priority::normal;
};

/// What a promise knows.
struct TaskPromiseBase {
  union {
    void* frame = nullptr;  // Until it is started.
    void* value;            // From then on: the std::optional for its result.
  };
  union {
    bool can_be_thrown_into = false;  // Until it is started or dropped.
    Call* call;
    TaskPromiseBase* next_doomed;
  };
};

/// One running coroutine. It lives with whoever awaits that, since a frame is destroyed as soon as it ends.
struct Call {
  /// Becomes the owner of the promise's frame. `value` is the std::optional for its result.
  Call(TaskPromiseBase& promise, void* value, Strand* its_strand, Priority priority)
      : frame(std::coroutine_handle<>::from_address(promise.frame)),
        strand(its_strand),
        place{{}, priority},
        can_be_thrown_into(promise.can_be_thrown_into) {
    promise.call = this;
    promise.value = value;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  std::coroutine_handle<> frame;
  Strand* strand;
  Call* caller = nullptr;  // Null at the base of a strand.
  FaultRef fault;
  Place place;
  Outcome outcome = Outcome::done;
  bool can_be_thrown_into;
};

/// The tasks of a when_all. Each is the base of a strand of its own.
struct Fork {
  Strand* parent = nullptr;
  Strand* branches = nullptr;
  std::uint32_t count = 0;
  Atomic<std::uint32_t> unfinished{0};
  Relaxed<bool> went_wrong = false;
};

/// A coroutine in the wait queue of a completion or a counter.
struct Suspension : Waiter {
  Strand* strand = nullptr;
  void* object = nullptr;
};

/// A chain of coroutines that await each other, of which only the innermost can run. Its `group` is its job.
struct Strand : Work {
  enum class Step : std::uint32_t {
    leave_call,     // The innermost coroutine has ended. This is what holds if it notes nothing else.
    enter_call,     // `subject` is the Call.
    fork,           // `subject` is the Fork.
    await_outcome,  // `subject` is a Suspension, whose `object` is a Completion.
    await_value,    // The same.
    await_counter,  // The same, with a jobs::Counter.
    delay,          // `subject` is the Deadline.
    move,           // The innermost coroutine has changed its place.
  };

  explicit Strand(Call& base) : Work(), innermost(&base) {}

  /// A branch of `of_fork`, in the job of `parent`.
  Strand(Call& base, Fork& of_fork, const Strand& parent)
      : Work{parent.run, nullptr, parent.group}, innermost(&base), fork(&of_fork) {}

  void take_step(Step which, void* about) {
    step = which;
    subject = about;
  }

  Call* innermost;
  Fork* fork = nullptr;  // That it is a branch of.
  void* subject = nullptr;
  std::uint32_t siblings_done = 0;  // Just before it, on the same thread, and not yet counted off.
  Step step = Step::leave_call;
};

/// The part of a launched task's record that has no value in it.
struct Launch {
  Launch(TaskPromiseBase& promise, void* value)
      : call(promise, value, &strand, Priority::normal), strand(call) {}

  Call call;
  Strand strand;
};

/// `launch` lies in the job's record. Its `run` must call the second of these, and its `body`, which is only
/// called to skip it, must destroy the frame.
WEFT_API void submit_coroutine(Completion& job, Launch& launch, const JobOptions& options);
WEFT_API Work* start_coroutine(Completion& job, Launch& launch, Fiber& self, Priority band);

/// The call that speaks for a fork that went wrong: the first that failed, or else the first that was
/// cancelled.
WEFT_API const Call& worst_of(const Fork& fork);

WEFT_API void fail_call(Call& call, Outcome outcome, std::string_view why, std::exception_ptr exception);

/// Destroys a coroutine that has not started, and without recursion those that its arguments hold.
WEFT_API void drop_task(TaskPromiseBase& promise) noexcept;

[[noreturn]] WEFT_API void abort_empty_task();

}  // namespace weft::detail
