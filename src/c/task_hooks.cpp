// Loops for a library that brings its own idea of workers, as Box2D does.
//
// Its solver enqueues one task for each worker, and all but the first spin until that one has finished. The
// scheduler's queues keep no order, so as ordinary jobs the spinners could take every thread, and for good.
// Here the tasks wait in a list of their own, and the jobs are only helpers, which take from its front.
#include <algorithm>
#include <cstdint>
#include <mutex>
#include <numeric>
#include <vector>

#include "base/spin_lock.hpp"
#include "c/arguments.hpp"
#include "scheduler/job/job.hpp"
#include "weft/detail/memory.hpp"
#include "weft/jobs.hpp"
#include "weft/scheduler.hpp"

namespace weft::detail::c {
namespace {

class TaskHooks {
 public:
  struct Task {
    Task(TaskHooks& owner, weft_task_function* body, void* argument, int32_t items, int32_t pieces)
        : hooks(owner), function(body), context(argument), count(items), ranges(pieces), unfinished(pieces) {}

    TaskHooks& hooks;
    weft_task_function* const function;
    void* const context;
    const int32_t count;
    const int32_t ranges;  // Of even length.
    int32_t taken = 0;     // Under the lock.
    jobs::Counter unfinished;
  };

  TaskHooks(const char* name, uint32_t worker_count)
      : name_(name), worker_count_(worker_count), free_workers_(worker_count - 1) {
    std::iota(free_workers_.rbegin(), free_workers_.rend(), callers_worker + 1);
  }

  ~TaskHooks() {
    while (!tasks_.empty()) finish(*tasks_.front());
    if (!is_work_abandoned()) helpers_.wait();
  }

  Task& enqueue(weft_task_function* function, int32_t count, int32_t min_range, void* context) {
    constexpr uint32_t ranges_per_worker = 4;
    const int32_t ranges = std::clamp(count / std::max(min_range, 1), 1,
                                      static_cast<int32_t>(ranges_per_worker * worker_count_));
    Task& task = make_pooled<Task>(*this, function, context, count, ranges);
    const std::size_t most_helpers = process_flags.forked ? 0 : std::min(worker_count_ - 1, worker_count());
    std::unique_lock lock(lock_);
    tasks_.push_back(&task);
    const std::size_t wanted = std::min(helpers_out_ + static_cast<std::size_t>(ranges), most_helpers);
    const std::size_t missing = wanted - std::min(wanted, helpers_out_);
    helpers_out_ += missing;
    lock.unlock();
    for (std::size_t i = 0; i < missing; ++i) send_helper();
    return task;
  }

  // It takes nothing but its own task, which is why a spinner never gets ahead of the first task here either.
  void finish(Task& task) {
    std::unique_lock lock(lock_);
    while (task.taken != task.ranges) run_range(task, callers_worker, lock);
    std::erase(tasks_, &task);
    lock.unlock();
    task.unfinished.wait();
    destroy_pooled(task);
  }

 private:
  static constexpr uint32_t callers_worker = 0;

  void send_helper() {
    if (jobs::run({[](void* self) { static_cast<TaskHooks*>(self)->help(); }, this, name_}, &helpers_))
      return;
    const std::lock_guard lock(lock_);  // The scheduler is shutting down, so the caller does it all.
    --helpers_out_;
  }

  void help() {
    std::unique_lock lock(lock_);
    const uint32_t worker = free_workers_.back();
    free_workers_.pop_back();
    while (Task* const task = oldest_with_a_range()) run_range(*task, worker, lock);
    free_workers_.push_back(worker);
    --helpers_out_;
  }

  Task* oldest_with_a_range() const {
    const auto found =
        std::ranges::find_if(tasks_, [](const Task* task) { return task->taken != task->ranges; });
    return found != tasks_.end() ? *found : nullptr;
  }

  static void run_range(Task& task, uint32_t worker, std::unique_lock<SpinLock>& lock) noexcept {
    const int64_t range = task.taken++;
    lock.unlock();
    const auto first_item = [&](int64_t of) { return static_cast<int32_t>(of * task.count / task.ranges); };
    task.function(first_item(range), first_item(range + 1), worker, task.context);
    task.unfinished.decrement();  // The task may now be gone.
    lock.lock();
  }

  const char* const name_;
  const uint32_t worker_count_;
  jobs::Counter helpers_;

  SpinLock lock_;             // Guards the rest.
  std::vector<Task*> tasks_;  // Those that have not been finished, oldest first.
  std::vector<uint32_t> free_workers_;
  std::size_t helpers_out_ = 0;  // Queued or running.
};

}  // namespace
}  // namespace weft::detail::c

using namespace weft::detail::c;

weft_status weft_task_hooks_create(const char* name, uint32_t worker_count, weft_task_hooks** hooks) {
  return giving(__func__, hooks, "hooks", [&](weft_task_hooks*& made) -> weft_status {
    if (worker_count < 1 || worker_count > 4096)
      return refuse_value("worker_count", worker_count, "from 1 to 4096");
    made = reinterpret_cast<weft_task_hooks*>(new TaskHooks(lasting_name(name), worker_count));
    return WEFT_OK;
  });
}

void weft_task_hooks_destroy(weft_task_hooks* hooks) { delete reinterpret_cast<TaskHooks*>(hooks); }

void* weft_enqueue_task(weft_task_function* function, int32_t count, int32_t min_range, void* context,
                        void* hooks) {
  TaskHooks::Task* task = nullptr;
  guarded(__func__, [&]() -> weft_status {
    if (function == nullptr) return refuse_null("function");
    if (count <= 0) return WEFT_OK;
    if (hooks == nullptr) {
      function(0, count, 0, context);  // Which is what NULL tells the library.
      return refuse_null("hooks");
    }
    task = &static_cast<TaskHooks*>(hooks)->enqueue(function, count, min_range, context);
    return WEFT_OK;
  });
  return task;
}

void weft_finish_task(void* task, void* /*hooks*/) {
  if (auto* const started = static_cast<TaskHooks::Task*>(task)) started->hooks.finish(*started);
}
