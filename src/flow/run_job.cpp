#include "flow/run_job.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "flow/heir.hpp"
#include "scheduler/find_work.hpp"
#include "scheduler/own_queue.hpp"

namespace weft::detail {
namespace {

// The job goes back to being held, until the future that its body returned has finished.
Work* continue_after(Fiber& self, Completion& job, Completion& awaited, Priority band) {
  job.started = true;
  job.always = false;
  Lease(self).slot().ledger.held.add();
  Linker linker(job);
  linker.add(&awaited, Waiting::for_outcome);
  return linker.close() ? Releaser(self, band).release(job) : nullptr;
}

WEFT_NOINLINE Work* finish_or_continue(Fiber& self, Completion& job, Completion* awaited,
                                       const Verdict& verdict, bool ran, Priority band) {
  return awaited != nullptr ? continue_after(self, job, *awaited, band)
                            : Releaser(self, band).finish(job, verdict, ran);
}

WEFT_NOINLINE Work* run_with_care(Fiber& self, Completion& job, Priority band) {
  Verdict verdict = verdict_before_start(job);
  const bool starts = !job.started && verdict.outcome == Outcome::done;
  const bool ran = starts || job.started;
  if (starts) Lease(self).slot().stats.jobs_run += 1;
  Completion* const awaited = call_body(self, job, verdict);
  return finish_or_continue(self, job, awaited, verdict, ran, band);
}

// Nothing of its own is against its start, and it runs on a fiber of the pool.
WEFT_ALWAYS_INLINE bool is_plain(const Completion& job) {
  return !job.thread && !job.claim && job.fault.load() == nullptr && !job.cut_short && !job.started &&
         job.cancel_request.value() == 0;
}

WEFT_ALWAYS_INLINE void prefetch_heir(const Completion& job) {
  // Relaxed: it is not followed.
  const auto* const heir = reinterpret_cast<const std::byte*>(job.heir.load(std::memory_order_relaxed));
  if (heir == nullptr) return;
  platform::prefetch_to_write(heir);
  platform::prefetch_to_write(heir + platform::cache_line);
  platform::prefetch_to_write(heir + 2 * platform::cache_line);
  platform::prefetch_to_write(heir + 3 * platform::cache_line);
}

// A job that runs in place has no sole heir, since its waiter can see it. So this never buries a waiter.
WEFT_ALWAYS_INLINE Completion* go_on_to_heir(Fiber& self, const Core& core, Completion& job, Priority band) {
  Completion* const heir = find_sole_heir(job);
  if (heir == nullptr || heir->priority != band || !is_plain(*heir)) return nullptr;
  Thread& thread = *self.thread;
  if (!is_calm(thread, core, band) || thread.home->runs_one_job()) return nullptr;
  hand_over_to_heir(job, *heir);
  return heir;
}

}  // namespace

Work* run_scheduled_job(Work& work, Fiber& self, Priority band) {
  auto* job = &static_cast<Completion&>(work);
  if (alerts.all() != 0 || !is_plain(*job)) return run_with_care(self, *job, band);
  Verdict verdict;
  Completion* awaited = nullptr;
  std::uint64_t calls = 0;
  {
    const Core& core = self.thread->slot->core;
    Job running;
    const EnteredFrame frame(self, &running, band);
    for (Completion* next = job; next != nullptr; next = go_on_to_heir(self, core, *job, band)) {
      job = next;
      prefetch_heir(*job);
      running.name = job->name;
      running.group = job->group;
      running.cancel = &job->cancel_request;
      ++calls;
      awaited = job->body(*job, true);
      if (awaited != nullptr || !running.went_well()) [[unlikely]] {
        awaited = conclude_body(*job, running, awaited, verdict);
        break;
      }
    }
  }
  Slot& own = *self.thread->slot;
  own.stats.jobs_run += calls;
  own.ledger.released.add(calls - 1);  // Each heir took over the first job's entry as begun.
  return finish_or_continue(self, *job, awaited, verdict, true, band);
}

}  // namespace weft::detail
