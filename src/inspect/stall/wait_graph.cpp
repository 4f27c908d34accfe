#include "inspect/stall/wait_graph.hpp"

#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/report.hpp"
#include "flow/coroutine/object_waits.hpp"
#include "flow/job/gather.hpp"
#include "inspect/stall/shown_job.hpp"
#include "inspect/text/text.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wait/wait.hpp"
#include "scheduler/wait_queue/countdown.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "sync/ownership.hpp"
#include "weft/jobs.hpp"

namespace weft::detail::hangs {
namespace {

using WaitKind = WaitReason::Kind;

WaitQueue& awaited_queue(const Wait& wait) { return *static_cast<WaitQueue*>(wait.reason.object); }

bool is_timed(const Wait& wait) { return wait.timer.waiter != nullptr; }

std::string owner_of(const JobContext& context, const Fiber& fiber) {
  if (context.job == nullptr) return fiber.pooled ? "a piece of a thread's loop or join" : "a thread";
  return shown_job(context.priority == Priority::background ? "background job" : "job", *context.job->label,
                   context.job->origin->parent);
}

std::string name_of(const Completion& completion) {
  if (completion.kind == Completion::Kind::promise) return "a promise to be set";
  if (completion.kind == Completion::Kind::gather) return "a combination of jobs or futures";
  return shown_job("job", completion.name, completion.origin.parent);
}

// The innermost context is the one that waits. Of those buried under it, the nearest says most.
std::string waiter_in(const Wait& wait) {
  std::string text = owner_of(wait.context, wait.fiber);
  const JobContext* below = wait.context.outer;
  while (below != nullptr && below->job == wait.context.job) below = below->outer;
  if (below != nullptr && (below->job != nullptr || !wait.fiber.pooled))
    text += join_text({" (on the stack of ", owner_of(*below, wait.fiber), ")"});
  // A loop keeps its caller on the thread with no guard.
  if (wait.fiber.pooled && wait.is_pinned && wait.reason.kind != WaitKind::loop) text += " (in StayOnThread)";
  return text;
}

/// Reads the program while no wait can end. It takes no EnterGuard.
class WaitReader {
 public:
  explicit WaitReader(const Registry& registry) {
    for_each_fiber(registry, [&](const Fiber& fiber) { add(fiber); });
  }

  // All waits are known before any lock is read, so a holder that is among them still holds it.
  WaitGraph read(std::span<const Ref<Completion>> suspects) && {
    for (const Ref<Completion>& job : suspects) follow(*job);
    for (std::size_t index = 0; index < waits_.size(); ++index) {
      const Wait& wait = *waits_[index];
      WaitGraph::Stuck& stuck = graph_.stuck[index];
      stuck.what = explain(wait, stuck);
      if (!is_timed(wait)) continue;
      stuck.obstacle.reset();
      if (wait.reason.kind != WaitKind::sleep) stuck.what += " (with a time-out)";
    }
    for (auto& [obstacle, edge] : group_edges_) {
      graph_.obstacles[obstacle].stuck.push_back(graph_.stuck.size());
      graph_.stuck.push_back(std::move(edge));
    }
    for (std::size_t next = 0; next != graph_.kept.size();) add_edges_of(*graph_.kept[next++]);  // It grows.
    return std::move(graph_);
  }

 private:
  struct ContextOwner {
    const JobContext* context = nullptr;
    const Fiber* fiber = nullptr;
    std::optional<std::size_t> stuck;
  };

  void add(const Fiber& fiber) {
    const Wait* const wait = fiber.waiting.read();
    if (wait == nullptr || wait->reason.kind == WaitKind::yield || wait->reason.kind == WaitKind::queue ||
        wait->ending != Waiter::Ending::none) {
      if (!fiber.pooled) contexts_[&fiber.outside_any_job] = {nullptr, &fiber, {}};
      const JobContext& innermost = *fiber.current.read();
      if (innermost.job != nullptr && !innermost.job->may_be_over)
        graph_.running.push_back({owner_of(innermost, fiber), Stopwatch(innermost.started).elapsed()});
      return;
    }
    const std::size_t index = waits_.size();
    waits_.push_back(wait);
    const bool blocks_thread = !fiber.pooled || wait->is_pinned;
    graph_.stuck.push_back({waiter_in(*wait), {}, wait->reason.kind, blocks_thread, {}});
    for (const JobContext* context = &wait->context; context != nullptr; context = context->outer) {
      contexts_[context] = {context, &fiber, index};
      if (context->job != nullptr) add_member(context->job->group, index);
      add_member(context->call, index);
    }
  }

  std::size_t obstacle_of(const void* group) {
    const auto [entry, is_new] = groups_.try_emplace(group, graph_.obstacles.size());
    if (is_new) graph_.obstacles.emplace_back();
    return entry->second;
  }

  void add_member(const JobGroup* group, std::size_t stuck) {
    if (group == nullptr) return;
    const std::size_t obstacle = obstacle_of(group);
    graph_.obstacles[obstacle].stuck.push_back(stuck);
  }

  std::size_t follow(Completion& job) {
    if (followed_.insert(&job).second) graph_.kept.push_back(Ref<Completion>::share(&job));
    return obstacle_of(static_cast<const JobGroup*>(&job));
  }

  void add_edges_of(Completion& job) {
    if (job.outcome() != Outcome::pending || is_race(job)) return;
    if (job.is_graph_run && job.unmet == 0) {
      const std::vector<std::size_t> nodes = graph_.obstacles[obstacle_of(parts_of(job))].stuck;
      for (const std::size_t node : nodes) add_member(&job, node);
    }
    for_each_predecessor(job, [&](Completion& earlier) {
      add_member(&job, graph_.stuck.size());
      graph_.stuck.push_back({name_of(job), name_of(earlier), WaitKind::job, false, follow(earlier), true});
      return true;
    });
    add_object_waits_of(job);
  }

  void add_object_waits_of(Completion& job) {
    for_each_object_wait(job, [&](const Edge& edge) {
      const ObjectWait& wait = object_wait_of(*edge.stack);
      const WaitReason reason = reason_for(wait);
      WaitGraph::Stuck stuck{name_of(job), shown_object(reason), reason.kind, false, {}};
      if (reason.kind == WaitKind::mutex) stuck.what += explain_lock(*wait.queue, nullptr, edge.stack, stuck);
      if (reason.kind == WaitKind::semaphore) stuck.what += explain_permits(*wait.queue, edge);
      stuck.who += ", a coroutine,";
      add_member(&job, graph_.stuck.size());
      graph_.stuck.push_back(std::move(stuck));
    });
  }

  static std::string shown_object(const WaitReason& reason) {
    return describe({reason.kind, nullptr, shown_name(reason.name).c_str()});
  }

  std::string explain(const Wait& wait, WaitGraph::Stuck& stuck) {
    std::string object = shown_object(wait.reason);
    switch (wait.reason.kind) {
      case WaitKind::mutex:
      case WaitKind::shared_mutex:
        return object + explain_lock(awaited_queue(wait), &wait.context, nullptr, stuck);
      case WaitKind::semaphore: return object + explain_permits(awaited_queue(wait), wait);
      case WaitKind::group:
        return object + explain_group(*static_cast<GroupState*>(wait.reason.object), stuck);
      case WaitKind::counter: return object + explain_counter(wait, stuck);
      case WaitKind::job: return explain_completion(*static_cast<Completion*>(wait.reason.object), stuck);
      case WaitKind::scope:
      case WaitKind::loop: stuck.obstacle = obstacle_of(static_cast<JobGroup*>(wait.reason.object)); break;
      default: break;
    }
    return object;
  }

  // The waiter is either a context or a stack of coroutines. The queue's lock keeps a coroutine that holds it
  // alive.
  std::string explain_lock(WaitQueue& queue, const JobContext* context, const CoroutineStack* stack,
                           WaitGraph::Stuck& stuck) {
    const QueueLock lock(queue);
    const ownership::Holder holder = lock.value;
    const CoroutineStack* const holding_stack = ownership::stack_of(holder);
    const bool is_own = holding_stack != nullptr ? holding_stack == stack
                                                 : holder > 0 && ownership::context_of(holder) == context;
    if (holder == ownership::nobody || is_own) return ", which it is about to get";
    if (holding_stack != nullptr) {
      // Another branch of the same job may yet let go.
      Completion& job = job_of(*holding_stack);
      if (holding_stack->fork == nullptr) stuck.obstacle = follow(job);
      return ", held by " + name_of(job);
    }
    if (holder < 0) return ", held by " + profiling::count_text(-holder, "reader");

    const auto found = contexts_.find(ownership::context_of(holder));
    if (found == contexts_.end())
      return ", held by a job that is running, or that ended without unlocking it";
    const ContextOwner& owner = found->second;
    if (!owner.stuck) return ", held by a thread that is not waiting in weft";
    graph_.stuck[*owner.stuck].is_key = true;
    stuck.obstacle = graph_.obstacles.size();
    graph_.obstacles.push_back({{*owner.stuck}});
    return ", held by " + owner_of(*owner.context, *owner.fiber);
  }

  static std::string explain_permits(WaitQueue& queue, const Waiter& waiter) {
    const QueueLock lock(queue);  // It guards the tag.
    if (waiter.previous == nullptr || (waiter.tag == 1 && lock.value == 0)) return "";
    return join_text({", of which it needs ", profiling::count_text(waiter.tag, "permit"), " and ",
                      std::to_string(lock.value), lock.value == 1 ? " is free" : " are free"});
  }

  // Its members become edges, so that a cycle through the group is found.
  std::string explain_group(GroupState& group, WaitGraph::Stuck& stuck) {
    const QueueLock lock(group.unfinished);
    std::string example;
    stuck.obstacle = obstacle_of(&group);
    for (Completion* const member : group.members) {
      if (member->kind == Completion::Kind::promise) continue;
      if (example.empty()) example = ", such as " + name_of(*member);
      group_edges_.push_back(
          {*stuck.obstacle,
           {shown("group", group.name), name_of(*member), WaitKind::job, false, follow(*member), true}});
    }
    if (example.empty()) example = ": raw jobs, a scope's jobs, or on_cancel callbacks of unset promises";
    return join_text({", which has ",
                      profiling::count_text(countdown::count_in(lock.value), "unfinished member"), example});
  }

  std::string explain_counter(const Wait& wait, WaitGraph::Stuck& stuck) {
    auto& counter = *static_cast<CounterState*>(wait.reason.object);
    const auto [count, target] = [&] {
      const QueueLock lock(counter.queue);  // It guards the tag.
      return std::pair(countdown::count_in(lock.value), wait.tag);
    }();
    if (target == 0 && count != 0) stuck.obstacle = obstacle_of(static_cast<const JobGroup*>(&counter));
    return join_text({" to fall from ", std::to_string(count), " to ", std::to_string(target)});
  }

  std::string explain_completion(Completion& awaited, WaitGraph::Stuck& stuck) {
    std::string text = name_of(awaited);
    stuck.obstacle = follow(awaited);
    if (awaited.kind != Completion::Kind::job || awaited.outcome() != Outcome::pending) return text;
    if (awaited.unmet != 0) return text + ", which waits for a dependency";
    if (awaited.thread && awaited.thread->is_pool()) return text + ", a blocking call";
    if (awaited.thread) text += " of " + shown("ThreadQueue", awaited.thread->name());
    return text;
  }

  const FrozenStacks frozen_;
  std::vector<const Wait*> waits_;  // In step with the first of `graph_.stuck`.
  std::unordered_map<const JobContext*, ContextOwner> contexts_;
  std::unordered_map<const void*, std::size_t> groups_;  // To obstacles.
  std::unordered_set<const Completion*> followed_;
  std::vector<std::pair<std::size_t, WaitGraph::Stuck>> group_edges_;
  WaitGraph graph_;
};

}  // namespace

WaitGraph read_wait_graph(const Registry& registry, std::span<const Ref<Completion>> suspects) {
  return WaitReader(registry).read(suspects);
}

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
