// Work that only one thread may run: the state behind a ThreadQueue.
#pragma once

#include <cstddef>
#include <vector>

#include "base/chain.hpp"
#include "base/function_ref.hpp"
#include "base/spin_lock.hpp"
#include "scheduler/job/thread.hpp"
#include "weft/detail/ref.hpp"

namespace weft::detail {

/// Jobs bound for it hold references, so it outlives its ThreadQueue. Such a job must check is_closed() when
/// it is run, and skip itself if so.
class OwnQueue : public Counted {
 public:
  static Ref<OwnQueue> open(const char* name, Thread& owner);

  /// As spawn(). A closed queue passes the job to the ordinary ones.
  void push(Fiber& self, Work& job);

  /// For the owner: runs what is ready now, and says how many that was.
  std::size_t pump(Fiber& self);

  /// Runs what it holds, all of which then skips itself.
  void close(Fiber& self);

  bool is_closed() const { return closed_; }
  const char* name() const { return name_; }
  std::size_t size() const { return size_; }

 private:
  friend struct DebugLayout;
  friend void pump_next_queue(Fiber& self);
  friend void disown_queues(Thread& thread);
  friend void forget_queues(const Thread& thread);
  friend void for_each_own_queue(FunctionRef<void(const OwnQueue&)> visit);

  OwnQueue(const char* name, Thread& owner);

  std::size_t run_ready(Fiber& self);
  Work* pop();
  void disown();

  const char* const name_;
  SpinLock lock_;
  Atomic<Thread*> owner_;
  Chain<Work> jobs_;
  Relaxed<std::size_t> size_;
  Atomic<bool> closed_{false};
};

/// Pumps one of the calling thread's queues that has work, taking them in turn.
void pump_next_queue(Fiber& self);

/// For a thread that exits. Its queues' jobs stay there until the queues are closed.
void disown_queues(Thread& thread);

/// For a simulated thread that is abandoned. Its queues are never closed, and leave the reports.
void forget_queues(const Thread& thread);

void for_each_own_queue(FunctionRef<void(const OwnQueue&)> visit);
inline constinit const std::vector<OwnQueue*>* open_own_queues = nullptr;  // The same, for debuggers.

}  // namespace weft::detail
