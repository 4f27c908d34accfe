// How coroutines are driven.
//
// No coroutine ever resumes another. Each notes in its stack what should happen next and suspends, and a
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
#include "weft/detail/object_wait.hpp"
#include "weft/detail/returns_task.hpp"

namespace weft::detail {

struct Call;
struct CoroutineStack;

/// Where a coroutine runs.
struct Place {
  Ref<OwnQueue> queue;
  Priority priority = Priority::normal;
};

/// What cancelling the job does to one await.
enum class Shield {
  none,     // It ends the coroutine.
  awaiter,  // It reaches the awaited task, and the coroutine follows that task's outcome.
  all,      // Nothing.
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
  Call(TaskPromiseBase& promise, void* value, CoroutineStack* its_stack, Priority priority)
      : frame(std::coroutine_handle<>::from_address(promise.frame)),
        stack(its_stack),
        place{{}, priority},
        can_be_thrown_into(promise.can_be_thrown_into) {
    promise.call = this;
    promise.value = value;
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  WEFT_ALWAYS_INLINE ~Call() = default;

  std::coroutine_handle<> frame;
  CoroutineStack* stack;
  Call* caller = nullptr;  // Null at the base of a stack.
  FaultRef fault;
  [[no_unique_address]] Place place;
  // These share the padding of `place`. On Windows that takes types of one size.
  Outcome outcome : 8 = Outcome::done;
  Shield shield : 8 = Shield::none;  // Of its present await.
  unsigned can_be_thrown_into : 1;
  unsigned is_shielded : 1 = 0;  // It runs inside a shielded await.
};

/// The tasks of a when_all. Each is the base of a stack of its own.
struct Fork {
  CoroutineStack* parent = nullptr;
  CoroutineStack* branches = nullptr;
  std::uint32_t count = 0;
  Atomic<std::uint32_t> unfinished{0};
  Relaxed<bool> went_wrong = false;
};

/// A chain of coroutines that await each other, of which only the innermost can run. Its `group` is its job.
struct CoroutineStack : Work {
  enum class Step : std::uint8_t {
    leave_call,     // The innermost coroutine has ended. This is what holds if it notes nothing else.
    enter_call,     // `subject` is the Call.
    fork,           // `subject` is the Fork.
    await_outcome,  // `subject` is the Completion, or null for an empty handle.
    await_value,    // The same.
    await_counter,  // `subject` is the jobs::Counter.
    await_object,   // `subject` is the ObjectWait.
    delay,          // `subject` is the Deadline.
    move,           // The innermost coroutine has changed its place.
  };

  explicit CoroutineStack(Call* base) : Work(), innermost(base) {}

  /// A branch of `of_fork`, in the job of `parent`.
  CoroutineStack(Call& base, Fork& of_fork, const CoroutineStack& parent)
      : Work{parent.run, parent.group}, innermost(&base), fork(&of_fork) {}

  void take_step(Step which, void* about) {
    step = which;
    subject = about;
  }

  Call* innermost;
  Fork* fork = nullptr;  // That it is a branch of.
  void* subject = nullptr;
  Step step = Step::leave_call;
  bool has_passed_cancel_on = false;  // To what it awaits.
};

/// The stack at a job's base. It lies in the job's record.
struct Launch : CoroutineStack {
  Launch(TaskPromiseBase& promise, void* value)
      : CoroutineStack(nullptr), call(promise, value, this, Priority::normal) {
    innermost = &call;
  }

  Call call;
  void (*on_end)(Completion& job) = nullptr;  // Called once it has run, before the job finishes.
  ListLinks<Launch> links;                    // While it runs. See src/flow/completion/roster.hpp.
};

/// The job's `body`, which is only called to skip it, must destroy the frame.
WEFT_API void submit_coroutine(Completion& job, Launch& launch, const JobOptions& options,
                               Completion* source);

/// The same for a job that `awaiting` is going to wait for. It starts where that runs, and may use its data.
WEFT_API void submit_nested_coroutine(Completion& job, Launch& launch, const Call& awaiting);

/// Whether the coroutine is going to end at the await that it is about to begin.
WEFT_API bool ends_at_await(const Call& call);

/// As run_task(), for a coroutine that gives nothing.
WEFT_API void run_stand_in(TaskPromiseBase& promise, TaskTerms terms);

/// The call that speaks for a fork that went wrong: the first that failed, or else the first that was
/// cancelled.
WEFT_API const Call& worst_of(const Fork& fork);

WEFT_API void fail_call(Call& call, Outcome outcome, std::string_view why, std::exception_ptr exception);

/// Destroys a coroutine that has not started, and without recursion those that its arguments hold.
WEFT_API void drop_task(TaskPromiseBase& promise) noexcept;

[[noreturn]] WEFT_API void abort_empty_task();

}  // namespace weft::detail
