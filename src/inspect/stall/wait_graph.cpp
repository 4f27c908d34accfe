#include "inspect/stall/wait_graph.hpp"

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "base/report.hpp"
#include "inspect/text/line_tally.hpp"
#include "inspect/text/text.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wait_queue/countdown.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "scheduler/wait/wait.hpp"
#include "sync/ownership.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail::hangs {
namespace {

using Reason = WaitReason::Kind;

WaitQueue& awaited_queue(const Wait& wait) {
  return *static_cast<WaitQueue*>(const_cast<void*>(wait.reason.object));
}

bool is_timed(const Wait& wait) { return wait.timer.waiter != nullptr; }

std::string owner_of(const JobContext& frame, const Fiber& fiber) {
  if (frame.job == nullptr) return fiber.pooled ? "a piece of a thread's loop or join" : "a thread";
  return shown(frame.priority == Priority::background ? "background job" : "job", frame.job->name);
}

// The innermost frame is the one that waits. Of those buried under it, the nearest says most.
std::string waiter_in(const Wait& wait) {
  std::string text = owner_of(wait.frame, wait.fiber);
  const JobContext* below = wait.frame.outer;
  while (below != nullptr && below->job == wait.frame.job) below = below->outer;
  if (below != nullptr && (below->job != nullptr || !wait.fiber.pooled))
    text += join_text({" (on the stack of ", owner_of(*below, wait.fiber), ")"});
  if (wait.fiber.pooled && wait.fiber.pins != 0) text += " (in StayOnThread)";
  return text;
}

/// Reads the program while no wait can end. It takes no lease and no reference.
class WaitReader {
 public:
  explicit WaitReader(const Registry& registry) {
    for (const Thread* thread = first_thread(); thread != nullptr; thread = thread->next_made)
      add(thread->own);
    for (const Fiber* fiber = registry.fibers.first(); fiber != nullptr; fiber = fiber->next_made) add(*fiber);
  }

  // All waits are known before any lock is read, so a holder that is among them still holds it.
  WaitGraph read() && {
    for (std::size_t index = 0; index < waits_.size(); ++index) {
      const Wait& wait = *waits_[index];
      WaitGraph::Stuck& stuck = graph_.stuck[index];
      stuck.what = explain(wait, stuck);
      if (!is_timed(wait)) continue;
      stuck.obstacle.reset();
      if (wait.reason.kind != Reason::sleep) stuck.what += " (with a time-out)";
    }
    return std::move(graph_);
  }

 private:
  struct FrameOwner {
    const JobContext* frame = nullptr;
    const Fiber* fiber = nullptr;
    std::optional<std::size_t> stuck;
  };

  void add(const Fiber& fiber) {
    const Wait* const wait = fiber.waiting;
    if (wait == nullptr || wait->ending != Waiter::Ending::none) {
      if (!fiber.pooled) frames_[ownership::holder_for(&fiber.outside_any_job)] = {nullptr, &fiber, {}};
      return;
    }
    const std::size_t index = waits_.size();
    waits_.push_back(wait);
    const bool blocks_thread = !fiber.pooled || fiber.pins != 0;
    graph_.stuck.push_back({waiter_in(*wait), {}, wait->reason.kind, blocks_thread, {}});
    for (const JobContext* frame = &wait->frame; frame != nullptr; frame = frame->outer) {
      frames_[ownership::holder_for(frame)] = {frame, &fiber, index};
      if (frame->job == nullptr || frame->job->group == nullptr) continue;
      const auto [group, is_new] = groups_.try_emplace(frame->job->group, graph_.obstacles.size());
      if (is_new) graph_.obstacles.emplace_back();
      graph_.obstacles[group->second].stuck.push_back(index);
    }
  }

  std::string explain(const Wait& wait, WaitGraph::Stuck& stuck) {
    std::string object = describe({wait.reason.kind, nullptr, shown_name(wait.reason.name).c_str()});
    switch (wait.reason.kind) {
      case Reason::mutex:
      case Reason::shared_mutex: return object + explain_lock(wait, stuck);
      case Reason::counter: return object + explain_counter(wait, stuck);
      case Reason::job: return explain_completion(*static_cast<const Completion*>(wait.reason.object), stuck);
      case Reason::scope: stuck.obstacle = members_of(wait.reason.object); break;
      default: break;
    }
    return object;
  }

  std::string explain_lock(const Wait& wait, WaitGraph::Stuck& stuck) {
    const ownership::Holder holder = awaited_queue(wait).value();
    if (holder == ownership::nobody || holder == ownership::holder_for(&wait.frame))
      return ", which it is about to get";
    if (holder < 0) return ", held by " + profiling::count_text(-holder, "reader");

    const auto found = frames_.find(holder);
    if (found == frames_.end()) return ", held by a job that is running, or that ended without unlocking it";
    const FrameOwner& owner = found->second;
    if (!owner.stuck) return ", held by a thread that is not waiting in weft";
    graph_.stuck[*owner.stuck].is_key = true;
    stuck.obstacle = graph_.obstacles.size();
    graph_.obstacles.push_back({{*owner.stuck}});
    return ", held by " + owner_of(*owner.frame, *owner.fiber);
  }

  std::string explain_counter(const Wait& wait, WaitGraph::Stuck& stuck) const {
    const auto [count, target] = [&] {
      const QueueLock lock(awaited_queue(wait));  // It guards the tag.
      return std::pair(countdown::count_in(lock.value), wait.tag);
    }();
    if (target == 0 && count != 0) stuck.obstacle = members_of(wait.reason.object);
    return join_text({" to fall from ", std::to_string(count), " to ", std::to_string(target)});
  }

  std::string explain_completion(const Completion& awaited, WaitGraph::Stuck& stuck) const {
    if (awaited.kind == Completion::Kind::promise) return "a promise to be set";
    if (awaited.kind == Completion::Kind::gather) return "a combination of jobs or futures";
    std::string text = shown("job", awaited.name);
    if (awaited.outcome() != Outcome::pending) return text;
    if (awaited.unmet != 0) return text + ", which waits for a dependency";
    stuck.obstacle = members_of(awaited.group);
    if (awaited.thread) text += " of " + shown("ThreadQueue", awaited.thread->name());
    return text;
  }

  std::optional<std::size_t> members_of(const void* group) const {
    const auto found = groups_.find(group);
    return found != groups_.end() ? std::optional(found->second) : std::nullopt;
  }

  const FrozenStacks frozen_;
  std::vector<const Wait*> waits_;  // In step with `graph_.stuck`.
  std::unordered_map<ownership::Holder, FrameOwner> frames_;
  std::unordered_map<const void*, std::size_t> groups_;  // To obstacles.
  WaitGraph graph_;
};

}  // namespace

WaitGraph read_wait_graph(const Registry& registry) { return WaitReader(registry).read(); }

// Depth first. An obstacle's waiters share one cursor into it, so no edge is followed twice.
std::vector<Cycle> find_cycles(const WaitGraph& graph) {
  constexpr std::size_t off_path = ~std::size_t{0};
  std::vector<std::size_t> depth(graph.stuck.size(), off_path);
  std::vector<bool> is_cleared(graph.stuck.size());
  std::vector<std::size_t> cursors(graph.obstacles.size());
  std::vector<std::size_t> path;
  std::vector<Cycle> cycles;

  const auto enter = [&](std::size_t stuck) {
    depth[stuck] = path.size();
    path.push_back(stuck);
  };
  const auto back_up_to = [&](std::size_t length) {
    for (; path.size() > length; path.pop_back()) is_cleared[path.back()] = true;
  };
  for (std::size_t start = 0; start < graph.stuck.size(); ++start) {
    if (!is_cleared[start]) enter(start);
    while (!path.empty()) {
      const std::optional<std::size_t> obstacle = graph.stuck[path.back()].obstacle;
      if (!obstacle || cursors[*obstacle] == graph.obstacles[*obstacle].stuck.size()) {
        back_up_to(path.size() - 1);
        continue;
      }
      const std::size_t next = graph.obstacles[*obstacle].stuck[cursors[*obstacle]];
      if (is_cleared[next]) {
        ++cursors[*obstacle];
      } else if (depth[next] == off_path) {
        enter(next);
      } else {
        cycles.emplace_back(path.begin() + static_cast<std::ptrdiff_t>(depth[next]), path.end());
        back_up_to(depth[next]);
      }
    }
  }
  return cycles;
}

}  // namespace weft::detail::hangs
