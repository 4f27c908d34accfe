// Work that is kept from the workers: the state behind a ThreadQueue, and the blocking pool's queue.
#pragma once

#include <cstddef>
#include <vector>

#include "base/function_ref.hpp"
#include "base/spin_lock.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/queues/ready_list.hpp"
#include "weft/detail/ref.hpp"

namespace weft::detail {

/// Jobs bound for it hold references, so it outlives its ThreadQueue. Such a job must check is_closed() when
/// it is run, and skip itself if so.
class OwnQueue : public Counted {
 public:
  /// Is asked between two jobs, with the number that have run.
  using GoesOn = FunctionRef<bool(std::size_t count)>;

  static Ref<OwnQueue> open(const char* name, Thread& owner, bool runs_in_waits);

  /// As spawn(). A closed queue passes the job to the ordinary ones.
  void push(Fiber& self, Work& job, Priority priority);

  /// Passes a job to the ordinary queues, if it is still here.
  void hand_to_workers(Fiber& self, Work& job);

  /// Runs a job on the caller's stack, if it is still here.
  void take_back(Fiber& self, Work& job);

  /// For the owner: runs what is ready now, and says how many jobs it has run.
  std::size_t pump(Fiber& self, GoesOn goes_on);

  /// Aborts unless the caller is the owner, on its own stack.
  void require_owner(const Fiber& self) const;

  /// Says whether it did before.
  bool set_runs_in_waits(bool runs);

  /// Whether a wait of this thread for one of its jobs could never end.
  bool is_kept_from_waits_of(const Thread& thread) const { return owner_ == &thread && !runs_in_waits_; }

  /// Runs what it holds, all of which then skips itself.
  void close(Fiber& self);

  bool is_pool() const { return summon_ != nullptr; }
  bool is_closed() const { return closed_; }
  bool runs_in_waits() const { return runs_in_waits_; }
  const char* name() const { return name_; }
  std::size_t size() const { return size_; }

 protected:
  /// Has a pool's thread come for a job that has been pushed.
  using Summon = void (*)(OwnQueue& pool);

  OwnQueue(Destroy destroy, const char* name, Thread* owner, Summon summon);

  /// For as long as it is listed, loans and reports reach it.
  void list();
  void unlist();

  /// The most urgent job, or null.
  Work* pop();
  static void run(Fiber& self, Work& job);

 private:
  friend struct DebugLayout;
  friend void pump_next_queue(Fiber& self, GoesOn goes_on);
  friend void disown_queues(Thread& thread);
  friend void forget_queues(const Thread& thread);
  friend bool promote_in_own_queue(Work& job, Priority priority);
  friend void demote_in_own_queue(Work& job, Priority priority);
  friend void promote_in_own_queues(const JobGroup* group, Priority priority);

  std::size_t run_due_jobs(Fiber& self, GoesOn goes_on);
  bool remove(Work& job);
  void count(int jobs);
  void disown();

  const char* const name_;
  const Summon summon_;
  SpinLock lock_;
  Atomic<Thread*> owner_;
  ReadyList jobs_;
  Relaxed<std::size_t> size_;
  Relaxed<bool> runs_in_waits_ = true;  // Its jobs are then among the owner's `own_jobs`.
  Atomic<bool> closed_{false};
};

/// Pumps one of the calling thread's queues that has work and runs in waits, taking them in turn.
void pump_next_queue(Fiber& self, OwnQueue::GoesOn goes_on);

/// For a thread that is about to shut the scheduler down, which it cannot do before their jobs have run.
void let_queues_run_in_waits(const Thread& thread);

/// For a thread that exits. Its queues' jobs stay there until the queues are closed.
void disown_queues(Thread& thread);

/// For a simulated thread that is abandoned. Its queues are never closed, and leave the reports.
void forget_queues(const Thread& thread);

/// These move a job, in whichever queue has it, or the members of a group. The first says if one has.
bool promote_in_own_queue(Work& job, Priority priority);
void demote_in_own_queue(Work& job, Priority priority);
void promote_in_own_queues(const JobGroup* group, Priority priority);

void for_each_own_queue(FunctionRef<void(OwnQueue&)> visit);

inline constinit const std::vector<OwnQueue*>* open_own_queues = nullptr;  // The same, for debuggers.

}  // namespace weft::detail
