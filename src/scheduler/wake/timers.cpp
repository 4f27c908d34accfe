#include "scheduler/wake/timers.hpp"

#include <mutex>
#include <vector>

#include "base/immortal.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "scheduler/wake/submit.hpp"

namespace weft::detail::timers {
namespace {

/// A binary heap in which each timer knows its place, so that any of them can be removed.
class TimerHeap {
 public:
  TimerHeap() { timers_.reserve(1024); }

  const std::vector<Timer*>& all() const { return timers_; }

  void make_room() {
    if (timers_.size() == timers_.capacity()) timers_.reserve(2 * timers_.size());
  }

  void add(Timer& timer) {
    timers_.push_back(&timer);
    settle(timer, timers_.size() - 1);
    publish();
  }

  void remove(Timer& timer) {
    if (timer.position == Timer::not_pending) return;
    Timer& last = *timers_.back();
    timers_.pop_back();
    if (&last != &timer) settle(last, timer.position);
    timer.position = Timer::not_pending;
    publish();
  }

  SpinLock lock;

 private:
  void place(Timer& timer, std::size_t position) {
    timers_[position] = &timer;
    timer.position = position;
  }

  // Moves the hole up or down to where `timer` belongs.
  void settle(Timer& timer, std::size_t hole) {
    for (; hole > 0 && timer.deadline < timers_[(hole - 1) / 2]->deadline; hole = (hole - 1) / 2) {
      place(*timers_[(hole - 1) / 2], hole);
    }
    for (std::size_t child = 2 * hole + 1; child < timers_.size(); hole = child, child = 2 * hole + 1) {
      if (child + 1 < timers_.size() && timers_[child + 1]->deadline < timers_[child]->deadline) ++child;
      if (timer.deadline <= timers_[child]->deadline) break;
      place(*timers_[child], hole);
    }
    place(timer, hole);
  }

  void publish() const {
    const Deadline first = timers_.empty() ? never : timers_.front()->deadline;
    summary.earliest = first.time_since_epoch().count();
    summary.pending = timers_.size();
  }

  std::vector<Timer*> timers_;
};

// The waiter's `next` may still be in use by its queue, so these are woken one by one and not as a Chain.
Waiter* expire(TimerHeap& heap, Timer& timer) {
  heap.remove(timer);
  return timer.waiter->claim(Waiter::Ending::timed_out) ? timer.waiter : nullptr;
}

void see_that_someone_watches() {
  platform::full_fence();  // Pairs with a sleeper's: it sees the timer, or we see it.
  if (Thread* const watcher = summary.watcher) {
    watcher->unpark();
    return;
  }
  const EnterGuard guard(this_fiber());
  if (guard && guard.slot().registry.idle.sleepers() != 0) wake_for(guard.slot(), Level::high, 1);
}

}  // namespace

bool start(Timer& timer, FunctionRef<bool()> enlist) {
  Thread& thread = *this_fiber().thread;
  thread.has_timer_near = true;  // Until keep_time() knows better.
  thread.jobs_until_clock = 1;
  auto& heap = immortal<TimerHeap>();
  timer.waiter->timed = true;
  std::unique_lock lock(heap.lock);
  heap.make_room();
  if (!enlist()) return false;
  const bool is_earliest = timer.deadline < earliest();
  heap.add(timer);
  lock.unlock();
  if (is_earliest) see_that_someone_watches();
  return true;
}

bool stop(Timer& timer, WaitQueue* queue) {
  auto& heap = immortal<TimerHeap>();
  {
    const std::lock_guard lock(heap.lock);
    heap.remove(timer);
  }
  if (timer.waiter->ending.load() != Waiter::Ending::timed_out) return false;
  if (queue != nullptr) QueueLock(*queue).remove(*timer.waiter);
  return true;
}

void fire_until(Deadline time) {
  auto& heap = immortal<TimerHeap>();
  while (earliest() <= time) {
    std::unique_lock lock(heap.lock);
    if (earliest() > time) return;
    Waiter* const waiter = expire(heap, *heap.all().front());
    lock.unlock();
    if (waiter != nullptr) waiter->wake(*waiter);
  }
}

void cut_sleeps_short(const GroupState* group) {
  auto& heap = immortal<TimerHeap>();
  std::vector<Waiter*> sleepers;
  {
    const std::lock_guard lock(heap.lock);
    for (Timer* const timer : std::vector(heap.all())) {
      const Origin* const sleeper = timer->sleeper;
      if (sleeper == nullptr ||
          (group != nullptr && (sleeper->group != group || !is_group_cancelled(*sleeper))))
        continue;
      if (Waiter* const waiter = expire(heap, *timer)) sleepers.push_back(waiter);
    }
  }
  for (Waiter* const waiter : sleepers) waiter->wake(*waiter);
}

void forget_all() {
  auto& heap = immortal<TimerHeap>();
  const std::lock_guard lock(heap.lock);
  while (!heap.all().empty()) heap.remove(*heap.all().back());
  summary.watcher = nullptr;
}

Watch::Watch(Thread& thread) {
  Thread* nobody = nullptr;
  watching_ = need_a_watcher() && summary.watcher.compare_exchange_strong(nobody, &thread);
  platform::full_fence();  // Pairs with see_that_someone_watches(): it sees us, or deadline() sees its timer.
}

Watch::~Watch() {
  if (watching_) summary.watcher = nullptr;
}

}  // namespace weft::detail::timers
