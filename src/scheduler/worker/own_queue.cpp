#include "scheduler/worker/own_queue.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/wake/submit.hpp"

namespace weft::detail {
namespace {

struct OpenQueues {
  SpinLock lock;
  std::vector<OwnQueue*> queues;
};

}  // namespace

OwnQueue::OwnQueue(Destroy destroy, const char* name, Thread* owner, Summon summon)
    : Counted(destroy), name_(name), summon_(summon), owner_(owner) {}

Ref<OwnQueue> OwnQueue::open(const char* name, Thread& owner, bool runs_in_waits) {
  auto* const queue =
      new OwnQueue([](Counted& self) { delete static_cast<OwnQueue*>(&self); }, name, &owner, nullptr);
  queue->runs_in_waits_ = runs_in_waits;
  owner.disown_queues = disown_queues;
  queue->list();
  return Ref<OwnQueue>::adopt(queue);
}

void OwnQueue::list() {
  auto& open = immortal<OpenQueues>();
  const std::lock_guard lock(open.lock);
  open.queues.push_back(this);
  open_own_queues = &open.queues;
}

void OwnQueue::unlist() {
  auto& open = immortal<OpenQueues>();
  const std::lock_guard lock(open.lock);
  std::erase(open.queues, this);
}

// Under the lock.
void OwnQueue::count(int jobs) {
  size_ += static_cast<std::size_t>(jobs);
  if (Thread* const owner = owner_; owner != nullptr && runs_in_waits_)
    owner->own_jobs += static_cast<unsigned>(jobs);
}

// A lender marks the group before it takes the lock, so it finds the job, or its mark is read here.
void OwnQueue::push(Fiber& self, Work& job, Priority priority) {
  const auto alive = Ref<OwnQueue>::share(this);  // The job's own reference may go as soon as it is listed.
  EnterGuard(self).slot().counters.enter(Stage::under_way);
  std::unique_lock lock(lock_);
  if (closed_) {
    lock.unlock();
    requeue(EnterGuard(self).slot(), job, Priority::normal);
    return;
  }
  jobs_.push(job, std::min<Priority>(priority, job.group->lent));
  count(1);
  Thread* const owner = runs_in_waits_ ? owner_.load() : nullptr;
  lock.unlock();
  if (owner != nullptr) owner->unpark();
  if (is_pool()) summon_(*this);
}

bool OwnQueue::remove(Work& job) {
  const std::lock_guard lock(lock_);
  if (!jobs_.remove(job)) return false;
  count(-1);
  return true;
}

void OwnQueue::hand_to_workers(Fiber& self, Work& job) {
  if (remove(job)) requeue(EnterGuard(self).slot(), job, Priority::normal);
}

void OwnQueue::take_back(Fiber& self, Work& job) {
  if (remove(job)) run(self, job);
}

Work* OwnQueue::pop() {
  const std::lock_guard lock(lock_);
  std::size_t any = 1;
  Work* const job = jobs_.pop(any);
  if (job != nullptr) count(-1);
  return job;
}

// A counted job keeps the scheduler alive, so these guards always have a slot.
void OwnQueue::run(Fiber& self, Work& job) {
  const BorrowedFloatModes modes(EnterGuard(self).slot().registry.float_modes);
  Thread& thread = *self.thread;
  thread.clock = platform::ticks();
  const bool was_pumping = thread.pumping;
  thread.pumping = true;
  Work* const successor = job.run(job, self, Priority::normal);
  thread.pumping = was_pumping;
  const EnterGuard guard(self);
  if (successor != nullptr) return requeue(guard.slot(), *successor, Priority::normal);
  guard.slot().counters.leave(Stage::under_way);
  note_quiet(guard.slot().registry);
}

// A job that comes meanwhile runs only if it is more urgent than one that is due. So few may overtake that a
// job which queues itself again cannot keep the thread for ever.
std::size_t OwnQueue::run_due_jobs(Fiber& self, GoesOn goes_on) {
  const auto alive = Ref<OwnQueue>::share(this);  // One of the jobs may destroy the ThreadQueue.
  std::unique_lock lock(lock_);
  jobs_.make_all_due();
  std::size_t overtakers = size_, ran = 0;
  while (jobs_.has_due_jobs()) {
    Work& job = *jobs_.pop(overtakers);
    count(-1);
    lock.unlock();
    run(self, job);
    if (!goes_on(++ran)) break;
    lock.lock();
  }
  return ran;
}

void OwnQueue::require_owner(const Fiber& self) const {
  if (process_flags.forked) abort_in_forked_child("pump a ThreadQueue");
  if (owner_ == self.thread && !self.pooled) return;
  abort_with(Misuse::wait_misuse, {named("ThreadQueue", name_), " is pumped by ",
                                   self.pooled ? describe(self.current->job) : "another thread",
                                   ". Only the thread that made it may do that, on its own stack."});
}

std::size_t OwnQueue::pump(Fiber& self, GoesOn goes_on) {
  require_owner(self);
  return self.thread->pumping || self.forks != 0 ? 0 : run_due_jobs(self, goes_on);
}

bool OwnQueue::set_runs_in_waits(bool runs) {
  const std::lock_guard lock(lock_);
  const auto jobs = static_cast<int>(size_);
  count(-jobs);
  const bool ran = runs_in_waits_;
  runs_in_waits_ = runs;
  count(jobs);
  return ran;
}

void OwnQueue::disown() {
  const std::lock_guard lock(lock_);
  Thread* const owner = owner_.exchange(nullptr);
  if (owner != nullptr && runs_in_waits_) owner->own_jobs -= static_cast<unsigned>(size_);
}

void OwnQueue::close(Fiber& self) {
  if (process_flags.forked) return;
  unlist();
  disown();
  {
    const std::lock_guard lock(lock_);
    closed_ = true;
  }
  while (Work* const job = pop()) run(self, *job);
}

void pump_next_queue(Fiber& self, OwnQueue::GoesOn goes_on) {
  auto& open = immortal<OpenQueues>();
  std::unique_lock lock(open.lock);
  const auto found = std::ranges::find_if(open.queues, [&](const OwnQueue* queue) {
    return queue->owner_ == self.thread && queue->runs_in_waits() && queue->size() != 0;
  });
  if (found == open.queues.end()) return;
  const auto queue = Ref<OwnQueue>::share(*found);
  std::rotate(found, found + 1, open.queues.end());
  lock.unlock();
  queue->run_due_jobs(self, goes_on);
}

void let_queues_run_in_waits(const Thread& thread) {
  for_each_own_queue([&](OwnQueue& queue) {
    if (queue.is_kept_from_waits_of(thread)) queue.set_runs_in_waits(true);
  });
}

bool promote_in_own_queue(Work& job, Priority priority) {
  bool is_found = false;
  for_each_own_queue([&](OwnQueue& queue) {
    const std::lock_guard lock(queue.lock_);
    if (!queue.jobs_.holds(job, priority)) return;
    queue.jobs_.move(job, priority);
    is_found = true;
  });
  return is_found;
}

void demote_in_own_queue(Work& job, Priority priority) {
  for_each_own_queue([&](OwnQueue& queue) {
    const std::lock_guard lock(queue.lock_);
    if (queue.jobs_.holds(job, Priority::high) && !queue.jobs_.holds(job, priority))
      queue.jobs_.move(job, priority);
  });
}

void promote_in_own_queues(const JobGroup* group, Priority priority) {
  for_each_own_queue([&](OwnQueue& queue) {
    const std::lock_guard lock(queue.lock_);
    if (!queue.is_pool()) queue.jobs_.raise_members(group, priority);
  });
}

void disown_queues(Thread& thread) {
  auto& open = immortal<OpenQueues>();
  const std::lock_guard lock(open.lock);
  for (OwnQueue* const queue : open.queues) {
    if (queue->owner_ == &thread) queue->disown();
  }
}

void forget_queues(const Thread& thread) {
  auto& open = immortal<OpenQueues>();
  const std::lock_guard lock(open.lock);
  std::erase_if(open.queues, [&](OwnQueue* queue) {
    if (queue->owner_ != &thread) return false;
    queue->disown();
    return true;
  });
}

void for_each_own_queue(FunctionRef<void(OwnQueue&)> visit) {
  auto& open = immortal<OpenQueues>();
  const std::lock_guard lock(open.lock);
  for (OwnQueue* const queue : open.queues) visit(*queue);
}

}  // namespace weft::detail
