#include "scheduler/worker/blocking_pool.hpp"

#include <algorithm>
#include <utility>

#include "base/report.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wait_queue/permits.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/stall_watch.hpp"

namespace weft::detail {

BlockingPool::BlockingPool(const Settings& settings)
    : OwnQueue([](Counted& pool) { delete static_cast<BlockingPool*>(&pool); }, "blocking", nullptr,
               [](OwnQueue& pool) { static_cast<BlockingPool&>(pool).summon(); }),
      slot_permits(std::max(settings.external_threads / 4, 1U)),
      most_threads_(settings.blocking_threads),
      keep_alive_(settings.blocking_keep_alive) {}

Ref<OwnQueue> BlockingPool::open(const Settings& settings) {
  auto* const pool = new BlockingPool(settings);
  pool->list();
  return Ref<OwnQueue>::adopt(pool);
}

void BlockingPool::summon() {
  std::unique_lock lock(idle_lock_);
  if (is_one_on_its_way_ || is_stopping_ || (idle_.empty() && alive_ == most_threads_)) return;
  is_one_on_its_way_ = true;
  if (idle_.empty()) {
    alive_ += 1;
    lock.unlock();
    if (!start_thread()) go_on_without_new_thread();
    return;
  }
  Thread& thread = *idle_.back();
  idle_.pop_back();
  lock.unlock();
  thread.unpark();
}

bool BlockingPool::start_thread() {
  if (Simulator* const simulator = hooks.simulator) {
    simulator->start_worker([](void* pool) { static_cast<BlockingPool*>(pool)->live(); }, this);
    return true;
  }
  const auto entry = [](void* argument) {
    auto& own = *static_cast<OsThread*>(argument);
    platform::name_this_thread("weft-blocking");
    platform::stop_preempting_on_wake();  // Or each read could hold up a piece of the frame.
    own.pool->live();
    unregister_this_thread();
    own.pool->join_those_that_have_left(own);
  };
  const std::lock_guard lock(threads_mutex_);
  if (is_stopping_)
    return true;  // Another thread has run the job, and stop() may have been through the list.
  OsThread& thread = threads_.emplace_back();
  thread.pool = this;
  if (thread.handle.start(entry, &thread, alive_)) return true;
  threads_.pop_back();
  return false;
}

// A thread that has come to rest meanwhile was not summoned, since this one was on its way.
void BlockingPool::go_on_without_new_thread() {
  std::unique_lock lock(idle_lock_);
  alive_ = alive_ - 1;
  is_one_on_its_way_ = false;
  const bool has_idle_thread = !idle_.empty(), has_thread = alive_ != 0;
  lock.unlock();
  if (has_idle_thread) summon();
  if (has_thread) return;
  warn(Misuse::out_of_memory,
       {"The OS refused to start a thread, so blocking calls run on the workers for now."});
  while (Work* const job = pop()) requeue(EnterGuard(this_fiber()).slot(), *job, Priority::background);
}

void BlockingPool::live() {
  Fiber& self = this_fiber();
  Thread& thread = *self.thread;
  thread.is_guest = thread.is_for_blocking = true;
  thread.name = "blocking";
  {
    const std::lock_guard lock(idle_lock_);
    is_one_on_its_way_ = false;
  }
  do {
    while (Work* const job = pop()) {
      if (size() != 0) summon();
      checkpoint();
      run(self, *job);
      if (std::exchange(thread.is_guest, true)) continue;
      give_back_slot(thread);
      permits::give(slot_permits, 1);
    }
  } while (rest(thread));
}

// False if the thread is to end. A job is pushed before its summons takes the lock, so none is overlooked.
bool BlockingPool::rest(Thread& thread) {
  const Deadline deadline = deadline_after(keep_alive_);
  Doze doze(thread, false);
  std::unique_lock lock(idle_lock_);
  for (bool has_time = true; size() == 0;) {
    if (!has_time || is_stopping_) {
      alive_ = alive_ - 1;
      return false;
    }
    idle_.push_back(&thread);
    lock.unlock();
    has_time = doze.until(deadline);
    lock.lock();
    if (std::erase(idle_, &thread) == 0) is_one_on_its_way_ = false;
  }
  return true;
}

// So at most one thread that has ended keeps its stack.
void BlockingPool::join_those_that_have_left(OsThread& own) {
  const std::lock_guard lock(threads_mutex_);
  threads_.remove_if([](OsThread& other) { return other.has_left && (other.handle.join(), true); });
  own.has_left = true;
}

void BlockingPool::stop() {
  {
    const std::lock_guard lock(idle_lock_);
    is_stopping_ = true;
    for (Thread* const thread : idle_) thread->unpark();
  }
  std::list<OsThread> threads;
  {
    const std::lock_guard lock(threads_mutex_);
    threads.swap(threads_);
  }
  for (OsThread& thread : threads) thread.handle.join();
}

}  // namespace weft::detail
