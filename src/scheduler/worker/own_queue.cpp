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

// A counted job keeps the scheduler alive, so these guards always have a slot.
void run_own_job(Fiber& self, Work& job) {
  const BorrowedFloatModes modes(EnterGuard(self).slot().registry.float_modes);
  self.thread->clock = platform::ticks();
  Work* const successor = job.run(job, self, Priority::normal);
  const EnterGuard guard(self);
  if (successor != nullptr) return requeue(guard.slot(), *successor, Priority::normal);
  guard.slot().counters.leave(Stage::under_way);
  note_quiet(guard.slot().registry);
}

}  // namespace

OwnQueue::OwnQueue(const char* name, Thread& owner)
    : Counted([](Counted& queue) { delete static_cast<OwnQueue*>(&queue); }), name_(name), owner_(&owner) {}

Ref<OwnQueue> OwnQueue::open(const char* name, Thread& owner) {
  auto* const queue = new OwnQueue(name, owner);
  owner.disown_queues = disown_queues;
  auto& open = immortal<OpenQueues>();
  const std::lock_guard lock(open.lock);
  open.queues.push_back(queue);
  open_own_queues = &open.queues;
  return Ref<OwnQueue>::adopt(queue);
}

void OwnQueue::push(Fiber& self, Work& job) {
  const auto alive = Ref<OwnQueue>::share(this);  // The job's own reference may go as soon as it is listed.
  EnterGuard(self).slot().counters.enter(Stage::under_way);
  std::unique_lock lock(lock_);
  if (closed_) {
    lock.unlock();
    requeue(EnterGuard(self).slot(), job, Priority::normal);
    return;
  }
  jobs_.push_back(job);
  size_ += 1;
  Thread* const owner = owner_;
  if (owner == nullptr) return;
  ++owner->own_jobs;
  lock.unlock();
  owner->unpark();
}

Work* OwnQueue::pop() {
  const std::lock_guard lock(lock_);
  Work* const job = jobs_.pop_front();
  if (job == nullptr) return nullptr;
  size_ = size_ - 1;
  if (Thread* const owner = owner_) --owner->own_jobs;
  return job;
}

std::size_t OwnQueue::run_ready(Fiber& self) {
  const auto alive = Ref<OwnQueue>::share(this);  // One of the jobs may destroy the ThreadQueue.
  std::size_t count = 0;
  for (const std::size_t ready = size_; count < ready; ++count) {
    Work* const job = pop();
    if (job == nullptr) break;
    run_own_job(self, *job);
  }
  return count;
}

std::size_t OwnQueue::pump(Fiber& self) {
  Thread& thread = *self.thread;
  if (process_flags.forked) abort_in_forked_child("pump a ThreadQueue");
  if (owner_ != &thread || self.pooled) {
    abort_with(Misuse::wait_misuse, {named("ThreadQueue", name_), " is pumped by ",
                                     self.pooled ? describe(self.current->job) : "another thread",
                                     ". Only the thread that made it may do that, on its own stack."});
  }
  if (thread.pumping || self.forks != 0) return 0;
  thread.pumping = true;
  const std::size_t count = run_ready(self);
  thread.pumping = false;
  return count;
}

void OwnQueue::disown() {
  const std::lock_guard lock(lock_);
  if (Thread* const owner = owner_.exchange(nullptr)) owner->own_jobs -= static_cast<unsigned>(size_);
}

void OwnQueue::close(Fiber& self) {
  if (process_flags.forked) return;
  auto& open = immortal<OpenQueues>();
  {
    const std::lock_guard lock(open.lock);
    std::erase(open.queues, this);
  }
  disown();
  {
    const std::lock_guard lock(lock_);
    closed_ = true;
  }
  run_ready(self);
}

void pump_next_queue(Fiber& self) {
  auto& open = immortal<OpenQueues>();
  std::unique_lock lock(open.lock);
  const auto found = std::ranges::find_if(
      open.queues, [&](const OwnQueue* queue) { return queue->owner_ == self.thread && queue->size() != 0; });
  if (found == open.queues.end()) return;
  const auto queue = Ref<OwnQueue>::share(*found);
  std::rotate(found, found + 1, open.queues.end());
  lock.unlock();
  self.thread->pumping = true;
  queue->run_ready(self);
  self.thread->pumping = false;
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

void for_each_own_queue(FunctionRef<void(const OwnQueue&)> visit) {
  auto& open = immortal<OpenQueues>();
  const std::lock_guard lock(open.lock);
  for (const OwnQueue* const queue : open.queues) visit(*queue);
}

}  // namespace weft::detail
