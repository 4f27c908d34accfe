#include "flow/data/deadlock.hpp"

#include <chrono>
#include <cstddef>
#include <mutex>
#include <set>
#include <utility>

#include "base/immortal.hpp"
#include "base/name.hpp"
#include "base/report.hpp"
#include "flow/completion/await.hpp"
#include "flow/completion/edges.hpp"
#include "flow/completion/lending.hpp"
#include "flow/data/access_set.hpp"
#include "flow/data/pool_map.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"
#include "weft/jobs.hpp"

namespace weft::detail {
namespace {

// A rival may begin to wait at any time, so the search is repeated: after 1 ms, and then at twice the
// interval and twice the size. A cycle that closes after the last, at 4 s, is left to the stall report, which
// a timer would silence.
constexpr std::size_t first_search_size = 256;
constexpr unsigned searches = 12;
constexpr unsigned first_search_of_all_fibers = 3;

/// The waits in await_rivals(). A search must see them although they are timed.
struct RivalWaits {
  SpinLock lock;  // Held for a whole search, so that only one member of a cycle gives way.
  using Entry = std::pair<const Completion*, const JobContext*>;
  std::set<Entry, std::less<>, PoolAllocator<Entry>> waits;
};

/// The waits that no wait queue leads to: for a loop or join, by its Job, and for a scope or raw jobs, by
/// their group.
using HiddenWaits = PoolMap<const void*, PoolVector<const JobContext*>>;

// Under FrozenStacks.
HiddenWaits find_hidden_waits(const Registry& registry) {
  HiddenWaits found;
  for_each_fiber(registry, [&](const Fiber& fiber) {
    const Wait* const wait = fiber.waiting.read();
    if (wait == nullptr || wait->timer.waiter != nullptr) return;
    const WaitReason& reason = wait->reason;
    if (reason.kind == WaitReason::Kind::loop && wait->context.job != nullptr)
      found[wait->context.job].push_back(&wait->context);
    if (reason.kind == WaitReason::Kind::scope) found[reason.object].push_back(&wait->context);
    if (reason.kind != WaitReason::Kind::counter || wait->ending != Waiter::Ending::none) return;
    const QueueLock lock(static_cast<CounterState*>(reason.object)->queue);  // For the tag.
    if (wait->tag == 0) found[reason.object].push_back(&wait->context);
  });
  return found;
}

/// A breadth-first search for what cannot finish while one fiber waits. All that it finds is held up by the
/// caller, and so stays as it is meanwhile.
class BlockedJobs {
 public:
  BlockedJobs(const Fiber& self, std::size_t most, HiddenWaits hidden = {})
      : own_(self.current->job),
        steps_left_(most),
        hidden_(std::move(hidden)),
        may_have_missed_(self.forks != 0) {
    add_contexts({self.current.get()}, {});
    for (std::size_t next = 0; next < pending_.size() && steps_left_ != 0; ++next) {
      const auto [completion, path] = pending_[next];
      add_waiters(*completion, path);
    }
  }

  /// Whether hidden waits could lead further.
  bool may_have_missed() const { return may_have_missed_; }

  std::optional<std::string> explain(std::span<const Rival> rivals) const {
    for (const Rival& rival : rivals) {
      const auto found = paths_.find(rival.job.get());
      if (found == paths_.end()) continue;
      const auto [first, last] = found->second;
      const std::string own = describe(own_), outer = first != nullptr ? named("job", first->name) : own;
      return join_text({named("job", last->name), " comes first",
                        rival.resource != nullptr ? " on " + named("resource", rival.resource) : "",
                        ", and cannot finish before ", own, own != outer ? ", inside " + outer + "," : "",
                        " does"});
    }
    return std::nullopt;
  }

 private:
  struct Path {
    const Completion* first = nullptr;  // That the caller is part of: a run only if no job waits for that.
    const Completion* last = nullptr;   // That is a job, and no join.
  };

  void add(Completion& completion, Path path) {
    if (path.first == nullptr) path.first = &completion;
    if (completion.kind == Completion::Kind::job) path.last = &completion;
    if (paths_.emplace(&completion, path).second)
      pending_.emplace_back(Ref<Completion>::share(&completion), path);
  }

  void add_owner_of(const Job& job, Path path) {
    const JobGroup::Type type = job.group != nullptr ? job.group->type : JobGroup::Type::other;
    if (type == JobGroup::Type::completion) add(static_cast<Completion&>(*job.group), path);
    if (type == JobGroup::Type::graph) add(*static_cast<RunParts*>(job.group)->run, path);
    may_have_missed_ = may_have_missed_ || type == JobGroup::Type::other;
  }

  void add_contexts(PoolVector<const JobContext*> contexts, Path path) {
    if (path.first != nullptr && path.first->access_set && path.first->access_set->graph != 0)
      path.first = nullptr;
    while (!contexts.empty()) {
      const JobContext& context = *contexts.back();
      contexts.pop_back();
      if (context.outer != nullptr) contexts.push_back(context.outer);
      if (context.job == nullptr) continue;
      const Job& job = *context.job;
      add_owner_of(job, path);
      for_each_lender(job.access, [&](const Declarations& list, std::uint32_t) {
        if (const Ref<Completion> lender = list.holder->unfinished_job()) add(*lender, path);
      });
      for (const void* const awaited :
           {static_cast<const void*>(&job), static_cast<const void*>(job.group)}) {
        if (const auto waits = hidden_.extract(awaited))
          contexts.insert(contexts.end(), waits.mapped().begin(), waits.mapped().end());
      }
    }
  }

  void add_waiters(Completion& completion, Path path) {
    PoolVector<const JobContext*> contexts;
    const auto& waits = immortal<RivalWaits>().waits;
    auto listed = waits.lower_bound(RivalWaits::Entry(&completion, nullptr));
    for (; listed != waits.end() && listed->first == &completion; ++listed)
      contexts.push_back(listed->second);
    {
      const EnterGuard guard(this_fiber());  // For the lists, which grow under the lock.
      const QueueLock lock(completion.state);
      for (Waiter* waiter = lock.front(); waiter != nullptr && steps_left_ != 0;
           waiter = lock.after(*waiter)) {
        --steps_left_;
        const Waiting role = role_of(*waiter);
        if (role == Waiting::fiber) {
          const auto& wait = static_cast<Wait&>(*waiter);
          if (wait.timer.waiter == nullptr) contexts.push_back(&wait.context);
          may_have_missed_ = may_have_missed_ || wait.context.job != nullptr;
        } else if (role != Waiting::for_first) {
          add(*job_behind(*waiter), path);
        }
      }
    }
    add_contexts(std::move(contexts), path);
  }

  const Job* const own_;
  std::size_t steps_left_;
  HiddenWaits hidden_;
  bool may_have_missed_;
  PoolVector<std::pair<Ref<Completion>, Path>> pending_;
  PoolMap<const Completion*, Path> paths_;
};

// A look at all fibers is left out while many wait here, since each of them would take one.
std::optional<std::string> search(const Fiber& self, std::span<const Rival> rivals, unsigned round) {
  const std::size_t most = first_search_size << round;
  const BlockedJobs blocked(self, most);
  std::optional<std::string> deadlock = blocked.explain(rivals);
  if (deadlock || !blocked.may_have_missed() || round < first_search_of_all_fibers ||
      immortal<RivalWaits>().waits.size() > first_search_size + rivals.size())
    return deadlock;
  visit_registry([&](const Registry& registry) {
    const FrozenStacks frozen;
    deadlock = BlockedJobs(self, most, find_hidden_waits(registry)).explain(rivals);
  });
  return deadlock;
}

}  // namespace

std::optional<std::string> find_deadlock(const Fiber& self, std::span<const Rival> rivals) {
  if (rivals.empty() || self.current->job == nullptr) return std::nullopt;
  const std::lock_guard lock(immortal<RivalWaits>().lock);
  return search(self, rivals, 0);
}

std::optional<std::string> await_rivals(Fiber& self, std::span<const Rival> rivals) {
  if (rivals.empty()) return std::nullopt;
  auto& [mutex, waits] = immortal<RivalWaits>();
  for (const Rival& rival : rivals) lend_before_waiting(self, *rival.job);
  std::optional<std::string> deadlock;
  std::unique_lock lock(mutex);
  for (const Rival& rival : rivals) waits.emplace(rival.job.get(), self.current.get());
  auto awaited = rivals.begin();
  for (unsigned round = self.current->job != nullptr ? 0 : searches; awaited != rivals.end(); ++round) {
    if (self.current->job != nullptr) deadlock = search(self, rivals, round);
    if (deadlock) break;
    lock.unlock();
    const Deadline deadline =
        round < searches ? deadline_after(std::chrono::milliseconds(1 << round)) : never;
    while (awaited != rivals.end() && await(*awaited->job, deadline)) ++awaited;
    lock.lock();
  }
  for (const Rival& rival : rivals) waits.erase({rival.job.get(), self.current.get()});
  return deadlock;
}

void forget_rival_waits() {
  auto& [mutex, waits] = immortal<RivalWaits>();
  const std::lock_guard lock(mutex);
  waits.clear();
}

}  // namespace weft::detail
