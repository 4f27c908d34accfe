#include "scheduler/job/thread.hpp"

#include <mutex>
#include <utility>

#include "base/spin_lock.hpp"
#include "platform/exit.hpp"
#include "scheduler/hooks/hooks.hpp"

namespace weft::detail {
namespace {

constinit SpinLock records_lock;
constinit Thread* free_records = nullptr;

Thread* reuse_record() {
  const std::lock_guard lock(records_lock);
  Thread* const thread = free_records;
  if (thread != nullptr) free_records = thread->next_free;
  return thread;
}

// A thread never ends in a job, so this is exit(). The job must not move while that runs.
void note_exit_from_a_job() {
  Thread* const thread = current_thread;
  if (thread == nullptr || !(thread->fiber->pooled || thread->fiber->forks != 0 || thread->pumping)) return;
  process_flags.exiting = true;
  thread->is_exiting = true;
  ++thread->fiber->pins;
}

}  // namespace

void Thread::park_until(Deadline deadline) {
  if (simulated) {
    hooks.simulator.load()->park(*this, deadline);
  } else {
    parker.park_until(deadline);
  }
}

void Thread::unpark() {
  if (!simulated) {
    parker.unpark();
  } else if (Simulator* const simulator = hooks.simulator) {
    simulator->unpark(*this);
  }
}

Thread* first_thread() { return made_records; }

void add_thread(Thread& thread) {
  const std::lock_guard lock(records_lock);
  thread.next_made = made_records;
  made_records = &thread;
}

WEFT_NOINLINE Thread& register_this_thread() {
  Thread* thread = reuse_record();
  if (thread == nullptr) {
    thread = new Thread();
    add_thread(*thread);
  }
  thread->own.context.adopt_thread();
  current_thread = thread;
  platform::call_at_thread_exit(unregister_this_thread);
  platform::call_before_static_destructors(note_exit_from_a_job);
  return *thread;
}

WEFT_NOINLINE void unregister_this_thread() {
  Thread* const thread = current_thread;
  // A job that calls exit() gets here in mid-flight.
  if (thread == nullptr || thread->entered || thread->stack != nullptr || process_flags.forked) return;
  for (const auto undo :
       {std::exchange(thread->give_back_slot, nullptr), std::exchange(thread->disown_queues, nullptr)}) {
    if (undo != nullptr) undo(*thread);
  }
  thread->overflow_stack.reset();
  thread->own.context.release_thread();
  thread->is_worker = thread->is_for_blocking = thread->is_guest = false;
  thread->name = nullptr;
  current_thread = nullptr;

  const std::lock_guard lock(records_lock);
  thread->next_free = free_records;
  free_records = thread;
}

FrozenStacks::FrozenStacks() {
  for (Backoff backoff; process_flags.frozen.exchange(true);) backoff.pause();
  platform::heavy_fence();  // Pairs with the light one in Published::replace().
}

FrozenStacks::~FrozenStacks() { process_flags.frozen = false; }

WEFT_NOINLINE Fiber& this_fiber() { return *platform::opaque(&this_fiber_on_entry()); }

}  // namespace weft::detail
