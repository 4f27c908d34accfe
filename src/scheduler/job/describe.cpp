// The few words by which diagnostics name a job or a wait.
#include "base/name.hpp"
#include "base/report.hpp"
#include "scheduler/hooks/wait_reason.hpp"
#include "scheduler/job/job.hpp"

namespace weft::detail {

std::string describe(const Job* job) {
  return job != nullptr ? named("job", *job->label, job->origin->parent) : "code outside any job";
}

std::string describe(const WaitReason& reason) {
  using Kind = WaitReason::Kind;
  switch (reason.kind) {
    case Kind::counter: return "a counter";
    case Kind::job: return named("job or future", reason.name);
    case Kind::scope: return named("scope", reason.name);
    case Kind::all_jobs: return "all jobs to finish";
    case Kind::group: return named("group", reason.name);
    case Kind::queue: return "a job for " + named("ThreadQueue", reason.name);
    case Kind::event: return named("event", reason.name);
    case Kind::condition: return named("condition variable", reason.name);
    case Kind::channel_item: return "an item from " + named("channel", reason.name);
    case Kind::channel_room: return "room in " + named("channel", reason.name);
    case Kind::game_clock: return named("game clock", reason.name);
    case Kind::loop: return "the rest of " + named("loop or join", reason.name);
    case Kind::park: return "jobs::resume";
    case Kind::mutex: return named("mutex", reason.name);
    case Kind::shared_mutex: return named("shared mutex", reason.name);
    case Kind::semaphore: return named("semaphore", reason.name);
    case Kind::background_permit: return "a permit to run background work";
    case Kind::sleep: return "the end of a sleep";
    case Kind::yield: break;
  }
  return "its next turn";
}

}  // namespace weft::detail
