#include "inspect/analysis/advice.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

#include "inspect/text/sorting.hpp"
#include "inspect/text/text.hpp"

namespace weft::detail::profiling {
namespace {

constexpr Nanos small_job = 1'000;
constexpr Nanos scheduling_cost = 100;  // Of one job, roughly. Decides whether small jobs matter.

std::string frame_share_text(const Timeline& timeline, Nanos total) {
  return concat(
      {duration_text(total / timeline.frame_count()), timeline.frame_count() > 1 ? " a frame" : ""});
}

// Judged by p90, not the median: half of a tree of joins does nothing but fork, however large its leaves.
std::vector<Advice> advise_on_small_jobs(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Advice> advice;
  for (const NameFigures& name : analysis.names) {
    const Nanos cost = name.count * scheduling_cost;
    if (!is_scheduled(name.kind) || name.time.p90 >= small_job || name.count < 100) continue;
    if (!is_share(cost, 1, timeline.length())) continue;
    const std::int64_t batch = worthwhile_job / std::max<Nanos>(name.time.p90, 10);
    const std::int64_t items = batch * std::max<std::int64_t>(name.items / name.count, 1);
    const auto grain = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(items)));
    std::string_view remedy = "Batch them, or use parallel_for with";
    if (name.kind == Kind::loop_piece) remedy = "Try";
    if (name.kind == Kind::join_arm) remedy = "Stop splitting sooner: try";
    advice.push_back(
        {Advice::Topic::too_small, name.name, cost,
         concat({quoted_name(timeline.names[name.name]),
                 " is too small to pay for its scheduling: ", count_text(name.count, to_text(name.kind)),
                 " with a median of ", duration_text(name.time.p50), ". ", remedy, " a grain of ",
                 number_text(grain), name.kind == Kind::join_arm ? " of today's leaves." : "."})});
  }
  return advice;
}

// A unit's time on the critical path after it had to wait for a resource.
struct Turn {
  NameId resource = unnamed;
  Index round = 0;  // Changes with the frame, and whenever the path returns to a plain thread.
  UnitId user = none;
  Nanos time = 0;
};

// By resource. One hand-over in a round is a producer and its consumer, as it should be, and is left out.
std::vector<Turn> repeated_turns(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Turn> turns{{}};
  Index round = 0;
  for (const FrameFigures& frame : analysis.frames) {
    ++round;
    for (const PathStep& on : frame.path.steps) {
      const UnitId id = analysis.graph.steps[on.step].unit;
      if (timeline.units[id].kind == Kind::thread) ++round;
      if (on.resource != unnamed) turns.push_back({.resource = on.resource, .round = round, .user = id});
      Turn& turn = turns.back();
      if (turn.round == round && (id == turn.user || timeline.units[id].parent == turn.user))
        turn.time += on.time;
    }
  }
  sort_by(turns, [](const Turn& turn) { return SortKey{turn.resource}; });
  const auto follows = [&](std::size_t index) {
    return index < turns.size() && turns[index].resource == turns[index - 1].resource &&
           turns[index].round == turns[index - 1].round;
  };
  std::vector<Turn> repeated;
  for (std::size_t index = 1; index < turns.size(); ++index) {
    if (follows(index) || follows(index + 1)) repeated.push_back(turns[index]);
  }
  return repeated;
}

std::vector<Advice> advise_on_resources(const Timeline& timeline, const Analysis& analysis) {
  constexpr std::string_view remedy =
      "Declare ranges of it, declare reads where a job only reads, or give each writer its own copy.";
  const std::vector<Turn> turns = repeated_turns(timeline, analysis);
  std::vector<Advice> advice;
  for (auto turn = turns.begin(); turn != turns.end();) {
    const NameId resource = turn->resource;
    std::vector<Share> users;
    Nanos time = 0;
    for (; turn != turns.end() && turn->resource == resource; ++turn) {
      users.push_back({timeline.units[turn->user].name, turn->time});
      time += turn->time;
    }
    if (!is_share(time, 20, timeline.length())) continue;
    users = add_up(std::move(users));
    std::string who;
    for (std::size_t rank = 0; rank < std::min(users.size(), most_per_topic); ++rank) {
      who += concat({rank == 0 ? "" : ", ", quoted_name(timeline.names[users[rank].owner])});
    }
    advice.push_back({Advice::Topic::resource, users.front().owner, time,
                      concat({quoted_name(timeline.names[resource]), " serialises the frame: runs of ", who,
                              users.size() > most_per_topic ? " and others" : "", " take turns on it for ",
                              frame_share_text(timeline, time), " on the critical path. ", remedy})});
  }
  return advice;
}

std::vector<Advice> advise_on_locks(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Advice> advice;
  for (const WaitFigures& wait : analysis.waits) {
    const bool is_lock = wait.reason == Ending::mutex || wait.reason == Ending::semaphore;
    if (!is_lock || !is_share(wait.total, 10, timeline.length())) continue;
    const std::string lock =
        wait.object == unnamed
            ? concat({"An unnamed ", to_text(wait.reason)})
            : concat({"The ", to_text(wait.reason), " ", quoted_name(timeline.names[wait.object])});
    // Waits overlap, so their sum may be many times the recording's length.
    const Nanos cost = std::min(wait.total / std::max(analysis.cores, 1U), timeline.length());
    advice.push_back(
        {Advice::Topic::lock, wait.longest_waiter, cost,
         concat({lock, " serialises the frame: waits for it add up to ",
                 frame_share_text(timeline, wait.total), ", most of all in ",
                 quoted_name(timeline.names[wait.longest_waiter]),
                 ". Hold it for less, or collect results in a PerThread and merge them afterwards."})});
  }
  return advice;
}

std::vector<Advice> advise_on_serial_code(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Advice> advice;
  for (const NameFigures& name : analysis.names) {
    if (name.kind != Kind::thread || analysis.work == 0 || !is_share(name.critical, 50, timeline.length()))
      continue;
    advice.push_back(
        {Advice::Topic::serial, name.name, name.critical,
         concat(
             {quoted_name(timeline.names[name.name]), " spends ", frame_share_text(timeline, name.critical),
              " on the critical path outside any job, which no number of cores shortens. Unless it is waiting"
              " for the display or for input, move that work into jobs; a Zone shows where it goes."})});
  }
  return advice;
}

void put_most_costly_first(std::vector<Advice>& advice) {
  sort_by(advice, [](const Advice& piece) { return SortKey{-piece.cost}; });
}

}  // namespace

std::vector<Advice> advise(const Timeline& timeline, const Analysis& analysis) {
  std::vector<Advice> all;
  for (const auto rule : {advise_on_long_tails, advise_on_small_jobs, advise_on_resources, advise_on_locks,
                          advise_on_serial_code}) {
    std::vector<Advice> advice = rule(timeline, analysis);
    put_most_costly_first(advice);
    for (std::size_t rank = 0; rank < std::min(advice.size(), most_per_topic); ++rank) {
      all.push_back(std::move(advice[rank]));
    }
  }
  put_most_costly_first(all);
  return all;
}

std::string_view to_text(Advice::Topic topic) {
  switch (topic) {
    case Advice::Topic::long_tail: return "long tail";
    case Advice::Topic::too_small: return "too small";
    case Advice::Topic::resource: return "resource";
    case Advice::Topic::lock: return "lock";
    case Advice::Topic::serial: return "serial code";
  }
  return {};
}

}  // namespace weft::detail::profiling
