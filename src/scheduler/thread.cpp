#include "scheduler/thread.hpp"

#include <mutex>

#include "base/spin_lock.hpp"
#include "scheduler/lease.hpp"
#include "scheduler/own_queue.hpp"
#include "scheduler/seam.hpp"

namespace weft::detail {
namespace {

constinit SpinLock records_lock;
constinit Atomic<Thread*> made_records{nullptr};
constinit Thread* free_records = nullptr;

Thread* reuse_record() {
  const std::lock_guard lock(records_lock);
  Thread* const thread = free_records;
  if (thread != nullptr) free_records = thread->next_free;
  return thread;
}

}  // namespace

void Thread::park_until(Deadline deadline) {
  if (simulated) {
    seam.simulator.load()->park(*this, deadline);
  } else {
    parker.park_until(deadline);
  }
}

void Thread::unpark() {
  was_unparked.exchange(true);  // Not a store, which would cut off what an earlier caller has published.
  if (!simulated) {
    parker.unpark();
  } else if (Simulator* const simulator = seam.simulator) {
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
  return *thread;
}

WEFT_NOINLINE void unregister_this_thread() {
  Thread* const thread = current_thread;
  // A job that calls exit() gets here in mid-flight.
  if (thread == nullptr || thread->leased || thread->home != nullptr) return;
  give_back_slot(*thread);
  disown_queues(*thread);
  thread->overflow_stack.reset();
  thread->own.context.release_thread();
  thread->is_worker = false;
  current_thread = nullptr;

  const std::lock_guard lock(records_lock);
  thread->next_free = free_records;
  free_records = thread;
}

WEFT_NOINLINE Fiber& this_fiber() { return *platform::opaque(&this_fiber_on_entry()); }

}  // namespace weft::detail
