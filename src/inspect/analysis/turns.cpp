// Work that takes turns on the critical path, for declared data or for a lock.
#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>

#include "inspect/analysis/advice.hpp"
#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

constexpr Nanos worth_advice = 20;  // Percent of the time.

struct Turn {
  NameId object = unnamed;
  Ending kind = Ending::job;  // That of a lock.
  Index round = 0;            // Changes with the frame, and whenever the path returns to a plain thread.
  Index span = none;
  Nanos time = 0;
};

// All the turns on the objects of one name.
struct Turns {
  Turn longest;
  Nanos time = 0;
  NameId main_user = unnamed;
  std::string users;
};

// Those that take enough of the time.
std::vector<Turns> add_up_turns(const Timeline& timeline, const Analysis& analysis, std::vector<Turn> turns) {
  const auto key_of = [](const Turn& turn) { return SortKey{turn.object, static_cast<int>(turn.kind)}; };
  sort_by(turns, key_of);
  std::vector<Turns> all;
  for (auto turn = turns.begin(); turn != turns.end();) {
    Turns sum{.longest = *turn, .users = {}};
    std::vector<Share> users;
    for (; turn != turns.end() && key_of(*turn) == key_of(sum.longest); ++turn) {
      users.push_back({timeline.unit_of(timeline.spans[turn->span]).name, turn->time});
      sum.time += turn->time;
      if (turn->time > sum.longest.time) sum.longest = *turn;
    }
    if (!is_share(sum.time, worth_advice, analysis.undisturbed_time)) continue;
    users = add_up(std::move(users));
    sum.main_user = users.front().owner;
    for (std::size_t rank = 0; rank < std::min(users.size(), most_per_topic); ++rank)
      sum.users += concat({rank == 0 ? "" : ", ", quoted_name(timeline.names[users[rank].owner])});
    if (users.size() > most_per_topic) sum.users += " and others";
    all.push_back(std::move(sum));
  }
  return all;
}

// A writer's time on the path after it had to wait for the resource. A reader waits for its input, and never
// for another reader, so it takes no turn.
std::vector<Turn> writers_turns(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Turn> turns;
  Index round = 0;
  for (const FrameFigures& frame : analysis.frames) {
    ++round;
    for (const PathStep& on : frame.path.steps) {
      const Step& step = analysis.graph.steps[on.step];
      const Unit& unit = timeline.units[step.unit];
      if (unit.kind == Kind::thread) ++round;
      if (on.resource != unnamed && on.writes)
        turns.push_back({.object = on.resource, .round = round, .span = step.span});
      if (turns.empty() || turns.back().round != round) continue;
      const UnitId writer = timeline.spans[turns.back().span].unit;
      if (step.unit == writer || unit.parent == writer) turns.back().time += on.time;
    }
  }
  return turns;
}

// One hand-over in a round is a stage of a pipeline, as it should be.
std::vector<Turn> repeated(std::vector<Turn> turns) {
  sort_by(turns, [](const Turn& turn) { return SortKey{turn.object}; });
  const auto follows = [&](std::size_t index) {
    return index > 0 && index < turns.size() && turns[index].object == turns[index - 1].object &&
           turns[index].round == turns[index - 1].round;
  };
  std::vector<Turn> kept;
  for (std::size_t index = 0; index < turns.size(); ++index) {
    if (follows(index) || follows(index + 1)) kept.push_back(turns[index]);
  }
  return kept;
}

// The time on the path from taking a lock to giving it to another that waits. A semaphore that one job gives
// and another takes is a signal, and nobody holds it.
std::vector<Turn> holders_turns(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Turn> turns;
  const StepGraph& graph = analysis.graph;
  for (const FrameFigures& frame : analysis.frames) {
    std::unordered_map<Index, const PathStep*> takers;  // By lock.
    for (const PathStep& on : frame.path.steps) {
      if (graph.needs[on.step].takes == none) continue;
      const Index index = timeline.lock_uses[graph.needs[on.step].takes].lock;
      const PathStep* const taker = std::exchange(takers[index], &on);
      if (timeline.locks[index].kind == Ending::channel) continue;
      if (taker == nullptr || !on.waited_for_lock ||
          graph.steps[taker->step].unit != graph.steps[(&on - 1)->step].unit)
        continue;
      const Lock& lock = timeline.locks[index];
      turns.push_back({.object = lock.name,
                       .kind = lock.kind,
                       .span = graph.steps[taker->step].span,
                       .time = on.start - taker->start});
    }
  }
  return turns;
}

}  // namespace

std::vector<Advice> advise_on_resources(const Timeline& timeline, const Analysis& analysis) {
  constexpr std::string_view remedy =
      "Declare ranges of it, declare reads where a job only reads, or give each writer its own copy.";
  std::vector<Advice> advice;
  for (const Turns& turns : add_up_turns(timeline, analysis, repeated(writers_turns(timeline, analysis)))) {
    advice.push_back({Advice::Topic::resource, turns.main_user, turns.time,
                      concat({quoted_name(timeline.names[turns.longest.object]),
                              " serialises the frame: runs of ", turns.users, " take turns to write it, for ",
                              frame_share_text(timeline, turns.time), " on the critical path. ", remedy}),
                      turns.longest.span});
  }
  return advice;
}

std::vector<Advice> advise_on_locks(const Timeline& timeline, const Analysis& analysis) {
  constexpr std::string_view remedy =
      "Hold it for less, or collect results in a PerThread and merge them afterwards.";
  std::vector<Advice> advice;
  for (const Turns& turns : add_up_turns(timeline, analysis, holders_turns(timeline, analysis))) {
    const Turn& turn = turns.longest;
    const std::string lock =
        turn.object == unnamed
            ? concat({"An unnamed ", to_text(turn.kind)})
            : concat({"The ", to_text(turn.kind), " ", quoted_name(timeline.names[turn.object])});
    const auto wait = std::ranges::find_if(analysis.waits, [&](const WaitFigures& figures) {
      return figures.reason == turn.kind && figures.object == turn.object;
    });
    const bool was_waited_for = wait != analysis.waits.end();
    advice.push_back({Advice::Topic::lock, was_waited_for ? wait->longest_waiter : turns.main_user,
                      turns.time,
                      concat({lock, " serialises the frame: runs of ", turns.users, " hold it in turn, for ",
                              frame_share_text(timeline, turns.time), " on the critical path. ", remedy}),
                      was_waited_for ? wait->longest : turn.span});
  }
  return advice;
}

}  // namespace weft::detail::profiling
