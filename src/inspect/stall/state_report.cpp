#include "inspect/stall/state_report.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <set>
#include <span>

#include "base/report.hpp"
#include "flow/completion/roster.hpp"
#include "inspect/stall/await_cycles.hpp"
#include "inspect/stall/promise_report.hpp"
#include "inspect/stall/wait_graph.hpp"
#include "inspect/text/line_tally.hpp"
#include "inspect/text/text.hpp"
#include "scheduler/api/live_stats.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft {
namespace detail {
namespace hangs {
namespace {

/// All that is read from the registry, so that the text can be written with no lock held.
struct Snapshot {
  Snapshot(const Registry& registry, std::span<const Ref<Completion>> suspects)
      : waits(read_wait_graph(registry, suspects)),
        stats(gather_stats(registry)),
        held(read_totals(registry).held),
        background_permits(registry.settings.background_permits),
        blocking_calls(registry.blocking_pool->size()),
        is_shutting_down(registry.phase != Phase::open) {}

  WaitGraph waits;
  LiveStats stats;
  std::uint64_t held;
  unsigned background_permits;
  std::size_t blocking_calls;
  bool is_shutting_down;
};

std::string counted(std::uint64_t count, std::string_view noun) {
  return profiling::count_text(static_cast<std::int64_t>(count), noun);
}

std::string line_for(const WaitGraph::Stuck& stuck) {
  return join_text({stuck.who, " waits for ", stuck.what});
}

std::string describe_cycle(const WaitGraph& graph, const Cycle& cycle) {
  constexpr std::size_t max_steps = 12;
  std::vector<std::string> steps;
  for (const std::size_t member : cycle) steps.push_back(line_for(graph.stuck[member]));
  // So that the text does not depend on which member was found first.
  const auto first = static_cast<std::size_t>(std::ranges::min_element(steps) - steps.begin());

  std::string text = "Deadlock, in a cycle of " + counted(steps.size(), "wait") + ":\n";
  for (std::size_t step = 0; step < std::min(steps.size(), max_steps); ++step)
    text += join_text({"  ", std::to_string(step + 1), ". ", steps[(first + step) % steps.size()], "\n"});
  if (steps.size() > max_steps) text += "  and " + std::to_string(steps.size() - max_steps) + " more\n";
  return text;
}

std::string describe_cycles(const WaitGraph& graph, const std::vector<Cycle>& cycles) {
  constexpr std::size_t max_cycles = 2;
  std::set<std::string> distinct;
  for (const Cycle& cycle : cycles) distinct.insert(describe_cycle(graph, cycle));
  while (distinct.size() > max_cycles) distinct.erase(std::prev(distinct.end()));

  std::string text;
  for (const std::string& cycle : distinct) text += cycle;
  if (cycles.size() > distinct.size())
    text += "Not shown: " + counted(cycles.size() - distinct.size(), "more cycle") + ".\n";
  return text;
}

std::string describe_waits(const WaitGraph& graph) {
  constexpr std::size_t max_lines = 16;
  const std::vector<Cycle> cycles = find_cycles(graph);
  std::vector<bool> is_in_cycle(graph.stuck.size());
  for (const Cycle& cycle : cycles) {
    for (const std::size_t member : cycle) is_in_cycle[member] = true;
  }

  LineTally lines(max_lines);
  for (std::size_t index = 0; index < graph.stuck.size(); ++index) {
    if (is_in_cycle[index] || graph.stuck[index].is_edge) continue;
    const WaitGraph::Stuck& stuck = graph.stuck[index];
    std::string object = describe(WaitReason{stuck.kind});
    constexpr std::string_view unnamed = "an unnamed";
    if (const std::size_t at = object.find(unnamed); at != std::string::npos)
      object.replace(at, unnamed.size(), "some");
    lines.add(line_for(stuck), "waiting for " + object, stuck.is_key);
  }
  if (lines.empty())
    return cycles.empty() ? "No job or thread is in a wait.\n" : describe_cycles(graph, cycles);
  return join_text(
      {describe_cycles(graph, cycles), cycles.empty() ? "Waiting:\n" : "Also waiting:\n", lines.text()});
}

// A simulation's report must be the same each time, and so has no times.
std::string describe_running(std::vector<WaitGraph::Running> running) {
  constexpr std::size_t max_lines = 8;
  if (running.empty()) return "";
  if (!is_simulated()) std::ranges::sort(running, std::ranges::greater(), &WaitGraph::Running::time);
  std::string text = "Running:\n";
  for (const WaitGraph::Running& job : std::span(running).first(std::min(running.size(), max_lines))) {
    const std::string time = profiling::duration_text(static_cast<profiling::Nanos>(job.time));
    text += join_text({"  ", job.who, is_simulated() ? "" : ", for " + time, "\n"});
  }
  if (running.size() > max_lines) text += "  and " + std::to_string(running.size() - max_lines) + " more\n";
  return text;
}

std::string describe_thread_queues() {
  constexpr std::size_t max_lines = 4;
  LineTally lines(max_lines);
  for_each_own_queue([&](const OwnQueue& queue) {
    if (const std::size_t size = queue.size(); size != 0 && !queue.is_pool()) {
      lines.add(join_text({shown("ThreadQueue", queue.name()), " holds ", counted(size, "ready job"),
                           queue.runs_in_waits() ? "" : ", which do not run in waits"}),
                "with ready jobs");
    }
  });
  return lines.empty() ? "" : "Not pumped by the thread that made it:\n" + lines.text();
}

std::string describe_scheduler(const Snapshot& state) {
  const LiveStats& stats = state.stats;
  const std::size_t queued = std::accumulate(stats.queued.begin(), stats.queued.end(), std::size_t{0});
  const std::size_t background = stats.queued[static_cast<std::size_t>(Priority::background)];
  std::string text;
  if (stats.workers == 0 && queued + stats.ready_fibers != 0) {
    text += "There are no workers, so jobs run only while a thread waits outside StayOnThread.\n";
  } else if (background != 0) {
    text += join_text({"Queued: ", counted(background, "background job"), ". Only workers run those, ",
                       std::to_string(state.background_permits),
                       " at a time (Config::max_background); a waiting thread does not help.\n"});
  }
  if (state.blocking_calls != 0) {
    text += join_text({"Queued: ", counted(state.blocking_calls, "blocking call"), ", with ",
                       counted(stats.blocking_threads, "thread"), " busy (Config::blocking_threads).\n"});
  }
  if (state.is_shutting_down) text += "Shutdown has begun.\n";
  return join_text({text, "Jobs: ", std::to_string(stats.parked_fibers), " parked, ",
                    std::to_string(stats.ready_fibers), " ready to go on, ", std::to_string(queued),
                    " queued, ", std::to_string(state.held),
                    " behind a dependency. Workers: ", std::to_string(stats.sleeping_workers), " of ",
                    std::to_string(stats.workers), " asleep."});
}

void add_coroutines_at_objects(std::vector<Ref<Completion>>& suspects) {
  for (Ref<Completion>& job : roster::coroutines_at_objects()) suspects.push_back(std::move(job));
}

std::string write_up(const Snapshot& state) {
  return join_text({describe_waits(state.waits), describe_running(state.waits.running),
                    describe_unset_promises(), describe_thread_queues(), describe_scheduler(state)});
}

}  // namespace

std::string describe_deadlocks(bool some_wait_is_old) {
  std::vector<Ref<Completion>> suspects = find_await_cycles();
  if (suspects.empty() && !some_wait_is_old) return "";
  add_coroutines_at_objects(suspects);
  WaitGraph graph;
  visit_registry([&](const Registry& registry) { graph = read_wait_graph(registry, suspects); });
  return describe_cycles(graph, find_cycles(graph));
}

}  // namespace hangs
}  // namespace detail

std::string dump_state() {
  auto suspects = detail::hangs::find_await_cycles();
  detail::hangs::add_coroutines_at_objects(suspects);
  std::optional<detail::hangs::Snapshot> state;
  detail::visit_registry([&](const detail::Registry& registry) { state.emplace(registry, suspects); });
  return state ? detail::hangs::write_up(*state) : "No scheduler is alive.";
}

}  // namespace weft
