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
#include "scheduler/queue_lock.hpp"
#include "scheduler/wait.hpp"
#include "weft/detail/scope_state.hpp"

namespace weft::detail {
namespace {

// A rival may begin to wait at any time, so the search is repeated: after 1 ms, and then at twice the
// interval and twice the size. A cycle that closes after the last, at 4 s, is left to the stall report, which
// a timer would silence.
constexpr std::size_t first_search_size = 256;
constexpr unsigned searches = 12;

/// The waits in await_rivals(). A search must see them although they are timed.
struct RivalWaits {
  SpinLock lock;  // Held for a whole search, so that only one member of a cycle gives way.
  using Entry = std::pair<const Completion*, const Frame*>;
  std::set<Entry, std::less<>, PoolAllocator<Entry>> waits;
};

/// A breadth-first search for what cannot finish while one fiber waits. All that it finds is held up by the
/// caller, and so stays as it is meanwhile.
class BlockedJobs {
 public:
  BlockedJobs(const Frame& frame, std::size_t most) : own_(frame.job), steps_left_(most) {
    add_frames(&frame, {});
    for (std::size_t next = 0; next < pending_.size() && steps_left_ != 0; ++next) {
      const auto [completion, queue, path] = pending_[next];
      add_waiters(completion.get(), *queue, path);
    }
  }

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

  void add_frames(const Frame* frame, Path path) {
    if (path.first != nullptr && path.first->claim && path.first->claim->graph != 0) path.first = nullptr;
    for (; frame != nullptr; frame = frame->outer) {
      if (frame->job == nullptr) continue;
      add_owner_of(*frame->job, path);
      for_each_lender(frame->job->access, [&](const Declarations& list, std::uint32_t) {
        if (const Ref<Completion> lender = list.holder->unfinished_job()) add(*lender, path);
      });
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
          if (const auto& wait = static_cast<Wait&>(*waiter); wait.timer.waiter == nullptr)
            frames.push_back(&wait.frame);
        } else if (role == Waiting::coroutine) {
          add(job_of(*static_cast<Suspension&>(*waiter).strand), path);
        } else if (role != Waiting::for_first) {
          add(*static_cast<Edge&>(*waiter).dependent, path);
        }
      }
    }
    for (const Frame* const frame : frames) add_frames(frame, path);
  }

  const Job* const own_;
  std::size_t steps_left_;
  PoolVector<Blocked> pending_;
  PoolMap<const WaitQueue*, Path> paths_;
};

}  // namespace

std::optional<std::string> find_deadlock(const Fiber& self, std::span<const Rival> rivals) {
  if (rivals.empty() || self.frame->job == nullptr) return std::nullopt;
  const std::lock_guard lock(immortal<RivalWaits>().lock);
  return BlockedJobs(*self.frame, first_search_size).explain(rivals);
}

std::optional<std::string> await_rivals(Fiber& self, std::span<const Rival> rivals) {
  if (rivals.empty()) return std::nullopt;
  auto& [mutex, waits] = immortal<RivalWaits>();
  std::optional<std::string> deadlock;
  std::unique_lock lock(mutex);
  for (const Rival& rival : rivals) waits.emplace(rival.job.get(), self.frame);
  auto awaited = rivals.begin();
  for (unsigned round = self.frame->job != nullptr ? 0 : searches; awaited != rivals.end(); ++round) {
    deadlock = BlockedJobs(*self.frame, first_search_size << round).explain(rivals);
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
