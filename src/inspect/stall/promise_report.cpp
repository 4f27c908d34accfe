#include "inspect/stall/promise_report.hpp"

#include <unordered_set>
#include <vector>

#include "flow/completion/edges.hpp"
#include "flow/job/promises.hpp"
#include "inspect/stall/shown_job.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail::hangs {
namespace {

const char* plight_of(const Completion& job) {
  if (!job.started) return " cannot start";
  return job.is_coroutine ? " is suspended in a co_await" : " waits for the future that it returned";
}

}  // namespace

// One walk from all promises at once, as many may share their dependents.
std::string describe_unset_promises() {
  constexpr std::size_t max_lines = 8;
  LineTally lines(max_lines);
  std::vector<Ref<Completion>> reached = awaited_promises();
  std::unordered_set<const Completion*> seen;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    Completion& completion = *reached[next];
    if (completion.outcome() != Outcome::pending) continue;
    if (completion.kind == Completion::Kind::job)
      lines.add(shown_job("job", completion.name, completion.origin.parent) + plight_of(completion),
                "with other names");

    const QueueLock lock(completion.state);
    for (const Waiter* waiter = lock.front(); waiter != nullptr; waiter = lock.after(*waiter)) {
      Completion* const job = job_behind(*waiter);
      if (job != nullptr && seen.insert(job).second) reached.push_back(Ref<Completion>::share(job));
    }
  }
  return lines.empty() ? "" : "Behind a promise that has not been set:\n" + lines.text();
}

}  // namespace weft::detail::hangs
