#include "flow/deadlock.hpp"

#include <chrono>
#include <cstddef>
#include <mutex>
#include <set>
#include <utility>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "flow/access_set.hpp"
#include "flow/completion.hpp"
#include "flow/pool_map.hpp"
#include "flow/strand.hpp"
#include "scheduler/core.hpp"
#include "scheduler/queue_lock.hpp"
#include "scheduler/thread.hpp"
#include "scheduler/wait.hpp"
#include "weft/detail/scope_state.hpp"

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
  using Entry = std::pair<const Completion*, const Frame*>;
  std::set<Entry, std::less<>, PoolAllocator<Entry>> waits;
};

/// The waits that no wait queue leads to: for a loop or join, by its Job, and for raw jobs, by their counter.
using HiddenWaits = PoolMap<const void*, PoolVector<const Frame*>>;

// Under FrozenWaits.
HiddenWaits find_hidden_waits(const Core& core) {
  HiddenWaits found;
  const auto look_at_fiber = [&](const Fiber& fiber) {
    const Wait* const wait = fiber.waiting;
    if (wait == nullptr || wait->timer.waiter != nullptr) return;
    if (wait->reason.kind == WaitReason::Kind::loop && wait->frame.job != nullptr)
      found[wait->frame.job].push_back(&wait->frame);
    if (wait->reason.kind != WaitReason::Kind::counter || wait->ending != Waiter::Ending::none) return;
    const QueueLock lock(*static_cast<WaitQueue*>(const_cast<void*>(wait->reason.object)));  // For the tag.
    if (wait->tag == 0) found[wait->reason.object].push_back(&wait->frame);
  };
  for (const Thread* thread = first_thread(); thread != nullptr; thread = thread->next_made)
    look_at_fiber(thread->own);
  for (const Fiber* fiber = core.fibers.first(); fiber != nullptr; fiber = fiber->next_made)
    look_at_fiber(*fiber);
  return found;
}

/// A breadth-first search for what cannot finish while one fiber waits. All that it finds is held up by the
/// caller, and so stays as it is meanwhile.
class BlockedJobs {
 public:
  BlockedJobs(const Fiber& self, std::size_t most, HiddenWaits hidden = {})
      : own_(self.frame->job),
        steps_left_(most),
        hidden_(std::move(hidden)),
        may_have_missed_(self.forks != 0) {
    add_frames({self.frame}, {});
    for (std::size_t next = 0; next < pending_.size() && steps_left_ != 0; ++next) {
      const auto [completion, queue, path] = pending_[next];
      add_waiters(completion.get(), *queue, path);
    }
  }

  /// Whether hidden waits could lead further.
  bool may_have_missed() const { return may_have_missed_; }

  std::optional<std::string> explain(std::span<const Rival> rivals) const {
    for (const Rival& rival : rivals) {
      const auto found = paths_.find(&rival.job->state);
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

  struct Blocked {
    Ref<Completion> completion;  // Null for a Scope.
    WaitQueue* queue;
    Path path;
  };

  void add(Completion* completion, WaitQueue& queue, Path path) {
    if (path.first == nullptr) path.first = completion;
    if (completion != nullptr && completion->kind == Completion::Kind::job) path.last = completion;
    if (paths_.emplace(&queue, path).second)
      pending_.push_back({Ref<Completion>::share(completion), &queue, path});
  }

  void add(Completion& completion, Path path) { add(&completion, completion.state, path); }

  // A Job does not say what it is part of, but its request to cancel lies inside that.
  void add_owner_of(const Job& job, Path path) {
    if (job.cancel == nullptr) return;
    const auto bytes_of = [](auto* object) { return reinterpret_cast<std::byte*>(object); };
    Completion& sample = cancelled_completion();
    std::byte* const group = bytes_of(const_cast<void*>(job.group));
    const std::ptrdiff_t offset = bytes_of(&sample.cancel_request) - bytes_of(&sample);
    if (group + offsetof(ScopeState, cancel_request) == bytes_of(job.cancel)) {
      add(nullptr, reinterpret_cast<ScopeState*>(group)->shared, path);
    } else if (job.access.is_node || group + offset == bytes_of(job.cancel)) {
      add(*reinterpret_cast<Completion*>(bytes_of(job.cancel) - offset), path);
    }
  }

  void add_frames(PoolVector<const Frame*> frames, Path path) {
    if (path.first != nullptr && path.first->claim && path.first->claim->graph != 0) path.first = nullptr;
    while (!frames.empty()) {
      const Frame& frame = *frames.back();
      frames.pop_back();
      if (frame.outer != nullptr) frames.push_back(frame.outer);
      if (frame.job == nullptr) continue;
      const Job& job = *frame.job;
      may_have_missed_ = may_have_missed_ || job.cancel == nullptr;
      add_owner_of(job, path);
      for_each_lender(job.access, [&](const Declarations& list, std::uint32_t) {
        if (const Ref<Completion> lender = list.holder->unfinished_job()) add(*lender, path);
      });
      for (const void* const awaited : {static_cast<const void*>(&job), job.group}) {
        if (const auto waits = hidden_.extract(awaited))
          frames.insert(frames.end(), waits.mapped().begin(), waits.mapped().end());
      }
    }
  }

  void add_waiters(const Completion* completion, WaitQueue& queue, Path path) {
    PoolVector<const Frame*> frames;
    const auto& waits = immortal<RivalWaits>().waits;
    auto listed = waits.lower_bound(RivalWaits::Entry(completion, nullptr));
    for (; listed != waits.end() && listed->first == completion; ++listed) frames.push_back(listed->second);
    {
      const QueueLock lock(queue);
      for (Waiter* waiter = lock.front(); waiter != nullptr && steps_left_ != 0;
           waiter = lock.after(*waiter)) {
        --steps_left_;
        const Waiting role = completion != nullptr ? role_of(*waiter) : Waiting::fiber;
        if (role == Waiting::fiber) {
          const auto& wait = static_cast<Wait&>(*waiter);
          if (wait.timer.waiter == nullptr) frames.push_back(&wait.frame);
          may_have_missed_ = may_have_missed_ || wait.frame.job != nullptr;
        } else if (role == Waiting::coroutine) {
          add(job_of(*static_cast<Suspension&>(*waiter).strand), path);
        } else if (role != Waiting::for_first) {
          add(*static_cast<Edge&>(*waiter).dependent, path);
        }
      }
    }
    add_frames(std::move(frames), path);
  }

  const Job* const own_;
  std::size_t steps_left_;
  HiddenWaits hidden_;
  bool may_have_missed_;
  PoolVector<Blocked> pending_;
  PoolMap<const WaitQueue*, Path> paths_;
};

// A look at all fibers is left out while many wait here, since each of them would take one.
std::optional<std::string> search(const Fiber& self, std::span<const Rival> rivals, unsigned round) {
  const std::size_t most = first_search_size << round;
  const BlockedJobs blocked(self, most);
  std::optional<std::string> deadlock = blocked.explain(rivals);
  if (deadlock || !blocked.may_have_missed() || round < first_search_of_all_fibers ||
      immortal<RivalWaits>().waits.size() > first_search_size + rivals.size())
    return deadlock;
  visit_core([&](const Core& core) {
    const FrozenWaits frozen;
    deadlock = BlockedJobs(self, most, find_hidden_waits(core)).explain(rivals);
  });
  return deadlock;
}

}  // namespace

std::optional<std::string> find_deadlock(const Fiber& self, std::span<const Rival> rivals) {
  if (rivals.empty() || self.frame->job == nullptr) return std::nullopt;
  const std::lock_guard lock(immortal<RivalWaits>().lock);
  return search(self, rivals, 0);
}

std::optional<std::string> await_rivals(Fiber& self, std::span<const Rival> rivals) {
  if (rivals.empty()) return std::nullopt;
  auto& [mutex, waits] = immortal<RivalWaits>();
  std::optional<std::string> deadlock;
  std::unique_lock lock(mutex);
  for (const Rival& rival : rivals) waits.emplace(rival.job.get(), self.frame);
  auto awaited = rivals.begin();
  for (unsigned round = self.frame->job != nullptr ? 0 : searches; awaited != rivals.end(); ++round) {
    if (self.frame->job != nullptr) deadlock = search(self, rivals, round);
    if (deadlock) break;
    lock.unlock();
    const Deadline deadline =
        round < searches ? deadline_after(std::chrono::milliseconds(1 << round)) : never;
    while (awaited != rivals.end() && await(*awaited->job, deadline)) ++awaited;
    lock.lock();
  }
  for (const Rival& rival : rivals) waits.erase({rival.job.get(), self.frame});
  return deadlock;
}

void forget_rival_waits() {
  auto& [mutex, waits] = immortal<RivalWaits>();
  const std::lock_guard lock(mutex);
  waits.clear();
}

}  // namespace weft::detail
