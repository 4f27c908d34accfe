#include "inspect/replay/stacks.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail::profiling {

const OpenUnit* Stacks::innermost_work(const Lane& lane) const {
  const auto is_work = [&](const OpenUnit& open) { return recording_->units[open.unit].kind != Kind::zone; };
  const auto innermost = std::find_if(lane.stack.rbegin(), lane.stack.rend(), is_work);
  if (innermost != lane.stack.rend()) return &*innermost;
  return lane.own_is_running ? &lane.own : nullptr;
}

Point Stacks::here(const Lane& lane) const {
  const OpenUnit* const work = innermost_work(lane);
  return {.unit = work != nullptr ? work->unit : none, .time = lane.time, .is_idle = lane.is_idle()};
}

void Stacks::start_own_code(Lane& lane, Nanos since, NameId name) {
  if (lane.own.unit == none) lane.own.unit = add_unit({.name = name, .kind = Kind::thread});
  lane.own.span = open_span(lane.own.unit, lane.slot, since);
  lane.own_is_running = true;
}

void Stacks::end_own_code(Lane& lane, Nanos time) {
  if (std::exchange(lane.own_is_running, false)) close_span(lane.own.span, time, Ending::finished);
  lane.own = {};
}

void Stacks::adopt_job(Lane& lane, NameId name) {
  const UnitId job = add_unit({.name = name});
  const Nanos since = lane.stack.empty() ? lane.time - 1 : recording_->spans[lane.stack.front().span].begin;
  lane.stack.insert(lane.stack.begin(), {job, open_span(job, lane.slot, std::max<Nanos>(since, 0))});
}

EndedWait Stacks::begin(Lane& lane, Word id, Word group, Unit unit, bool on_plain_stack) {
  EndedWait wait;
  OpenUnit open;
  if (unit.kind == Kind::zone) {
    open = {.unit = add_unit(unit, {here(lane).unit, unknown_time}),
            .spans_waits = on_plain_stack && here(lane).unit == lane.own.unit,
            .is_idle = unit.idle || lane.is_idle()};
  } else if (unit.kind == Kind::loop_piece || unit.kind == Kind::join_arm) {
    open = begin_part(group, unit);
  } else {
    open = begin_job(lane, id, unit, wait);
  }
  open.group = group;
  open.span = open_span(open.unit, lane.slot, lane.time);
  lane.stack.push_back(open);
  lane.just_ended = {};
  return wait;
}

OpenUnit Stacks::begin_part(Word group, Unit unit) {
  const Index call = submissions_->find(group);
  const Point origin = call != none ? (*submissions_)[call].origin : Point{};
  // A node of a sub-graph knows only the last part of its name.
  if (origin && recording_->units[origin.unit].kind != Kind::job) {
    const std::string_view own = recording_->names[unit.name],
                           callers = recording_->names[recording_->units[origin.unit].name];
    if (callers.ends_with(own) && callers.substr(0, callers.size() - own.size()).ends_with('/'))
      unit.name = recording_->units[origin.unit].name;
  }
  return {.unit = add_unit(unit, origin)};
}

OpenUnit Stacks::begin_job(const Lane& lane, Word id, Unit unit, EndedWait& wait) {
  Index index = submissions_->find(id);
  if (index == none) index = submissions_->add(id, {.time = unknown_time});
  Submission& submission = (*submissions_)[index];
  if (submission.unit != none) {
    wait = resume(submission.unit, lane.time, submission.dependencies.empty() ? Ending::yield : Ending::job);
    submissions_->start(index, {submission.unit, lane.time});
    return {.unit = submission.unit, .submission = index};
  }
  unit.ready = submission.ready;
  const UnitId run = add_unit(unit, submission.origin);
  runs_[run].submission = index;
  const bool is_node = unit.kind == Kind::graph_node;
  if (is_node && submission.origin) submissions_->add_node(runs_[submission.origin.unit].submission, index);
  const Nanos last_cause = submissions_->start(index, {run, lane.time});
  // A graph does not report when a node becomes ready.
  if (is_node) recording_->units[run].ready = std::max(submission.origin.time, last_cause);
  return {.unit = run, .submission = index};
}

// Another thread may take a coroutine up before the one that suspended it has logged the end of its span.
// With no word of why it stopped, it has moved to another queue, or it is a job that returned a future.
EndedWait Stacks::resume(UnitId coroutine, Nanos time, Ending otherwise) {
  Run& run = runs_[coroutine];
  Span& last = recording_->spans[run.latest_span];
  if (last.ending == Ending::cut_off) close_span(run.latest_span, time, run.suspension, run.object);
  if (last.ending == Ending::finished) last.ending = otherwise;
  run.suspension = Ending::finished;
  return {{coroutine, last.end}, last.ending};
}

void Stacks::end(Lane& lane, Word more_items) {
  if (lane.stack.empty()) return;
  const OpenUnit open = lane.stack.back();
  lane.stack.pop_back();
  const Run& run = runs_[open.unit];
  if (open.span != run.latest_span) return;
  close_span(open.span, lane.time, run.suspension, is_wait(run.suspension) ? run.object : unnamed);
  Unit& unit = recording_->units[open.unit];
  if (unit.kind == Kind::zone || is_wait(run.suspension)) return;
  unit.items += static_cast<std::int64_t>(more_items);
  const Point end = lane.just_ended = {.unit = open.unit, .time = lane.time, .is_end = true};
  if (open.group != 0) signals_->add(open.group, end);
  if (open.submission == none) return;
  (*submissions_)[open.submission].end = end;
  signals_->add_job(end);
}

void Stacks::suspend(const Lane& lane, Ending reason, NameId object) {
  const OpenUnit* const work = innermost_work(lane);
  if (work == nullptr) return;
  runs_[work->unit].suspension = reason;
  runs_[work->unit].object = object;
}

void Stacks::wait(Lane& lane, Word fiber, Ending reason, NameId object, bool on_plain_stack) {
  Parked parked{.stack = {}, .wait = {here(lane), reason}};
  for (const OpenUnit& open : lane.stack) {
    if (!open.spans_waits) close_span(open.span, lane.time, reason, object);
  }
  if (on_plain_stack && std::exchange(lane.own_is_running, false)) {
    close_span(lane.own.span, lane.time, reason, object);
    parked.stopped_own_code = true;
  }
  parked.stack = std::exchange(lane.stack, {});
  parked_[fiber].push_back(std::move(parked));
  lane.just_ended = {};
}

void Stacks::wake(const Lane& lane, Word fiber) {
  const auto found = parked_.find(fiber);
  if (found == parked_.end() || found->second.empty()) return;
  EndedWait& wait = found->second.back().wait;
  wait.waker = here(lane) ? here(lane) : lane.just_ended;
  if (wait.waker) return;
  wait.waker = wait.begin;
  wait.waker.delay = lane.time - wait.begin.time;
}

EndedWait Stacks::go_on(Lane& lane, Word fiber) {
  lane.just_ended = {};
  std::vector<Parked>& waits = parked_[fiber];
  if (waits.empty()) return {};
  Parked parked = std::move(waits.back());
  waits.pop_back();
  if (parked.stopped_own_code) start_own_code(lane, lane.time, unnamed);
  lane.stack = std::move(parked.stack);
  for (OpenUnit& open : lane.stack) {
    if (!open.spans_waits) open.span = open_span(open.unit, lane.slot, lane.time);
    recording_->spans[open.span].bound = open.is_bound;
  }
  return parked.wait;
}

UnitId Stacks::add_unit(Unit unit, Point origin) {
  unit.parent = origin.unit;
  if (origin) unit.submitted = origin.time;
  recording_->units.push_back(unit);
  runs_.resize(recording_->units.size());
  return static_cast<UnitId>(recording_->units.size() - 1);
}

// It stays like this if the recording ends first.
Index Stacks::open_span(UnitId unit, unsigned slot, Nanos time) {
  recording_->spans.push_back({unit, slot, time, recording_->end, Ending::cut_off});
  return runs_[unit].latest_span = static_cast<Index>(recording_->spans.size() - 1);
}

void Stacks::close_span(Index span, Nanos time, Ending ending, NameId object) {
  Span& closed = recording_->spans[span];
  closed.end = std::max(time, closed.begin);
  closed.ending = ending;
  closed.object = object;
}

}  // namespace weft::detail::profiling
