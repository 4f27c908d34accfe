#include "inspect/replay/stacks.hpp"

#include <algorithm>
#include <utility>

namespace weft::detail::profiling {

UnitId Stacks::running(const Lane& lane) const {
  const auto is_work = [&](const OpenUnit& open) { return recording_->units[open.unit].kind != Kind::zone; };
  const auto innermost = std::find_if(lane.stack.rbegin(), lane.stack.rend(), is_work);
  if (innermost != lane.stack.rend()) return innermost->unit;
  return lane.own_is_running ? lane.own.unit : none;
}

void Stacks::start_own_code(Lane& lane, Nanos since) {
  if (lane.own.unit == none) lane.own.unit = add_unit({.kind = Kind::thread});
  lane.own.span = open_span(lane.own.unit, lane.slot, since);
  lane.own_is_running = true;
}

void Stacks::end_own_code(Lane& lane, Nanos time) {
  if (std::exchange(lane.own_is_running, false)) close_span(lane.own.span, time, Ending::finished);
  lane.own = {};
}

void Stacks::begin(Lane& lane, Word id, Unit unit, bool on_plain_stack) {
  OpenUnit open;
  if (unit.kind == Kind::zone) {
    open = {.unit = add_unit(unit), .spans_waits = on_plain_stack && running(lane) == lane.own.unit};
  } else {
    open = begin_work(lane, id, unit);
  }
  open.span = open_span(open.unit, lane.slot, lane.time);
  lane.stack.push_back(open);
}

OpenUnit Stacks::begin_work(const Lane& lane, Word id, Unit unit) {
  Index index = submissions_->find(id);
  if (const UnitId earlier = index != none ? (*submissions_)[index].unit : none; earlier != none) {
    const bool is_same_kind = recording_->units[earlier].kind == unit.kind;
    if (is_same_kind && unit.kind == Kind::job) return resume_coroutine(index, unit);
    if (!is_same_kind || unit.kind != Kind::loop_piece) index = none;  // It was another's, at this address.
  }
  if (index == none) {
    // The first arm of a join is never submitted. Anything else was, before the recording.
    index = submissions_->add(id, {.parent = unit.kind == Kind::join_arm ? running(lane) : none});
  }

  Submission& submission = (*submissions_)[index];
  unit.parent = submission.parent;
  unit.submitted = submission.submitted;
  unit.ready = submission.ready;
  submission.unit = add_unit(unit);
  if (running(lane) == submission.parent) submission.callers_piece = none;
  return {.unit = submission.unit, .submission = index};
}

OpenUnit Stacks::resume_coroutine(Index submission, Unit unit) {
  const UnitId coroutine = (*submissions_)[submission].unit;
  Ending& last_stretch = recording_->spans[latest_span_[coroutine]].ending;
  if (last_stretch == Ending::finished) {
    last_stretch = Ending::job;
    return {.unit = coroutine, .submission = submission};
  }
  // It is running elsewhere, so this is a branch of a when_all.
  unit.parent = coroutine;
  return {.unit = add_unit(unit)};
}

void Stacks::end(Lane& lane, Word more_items) {
  if (lane.stack.empty()) return;
  const OpenUnit open = lane.stack.back();
  lane.stack.pop_back();
  close_span(open.span, lane.time, Ending::finished);
  Unit& unit = recording_->units[open.unit];
  if (unit.kind == Kind::zone) return;
  lane.just_ended = open.unit;
  unit.items += static_cast<std::int64_t>(more_items);
  if (open.submission == none) return;
  (*submissions_)[open.submission].last_span = open.span;
  if (unit.kind == Kind::loop_piece) note_end_of_piece(lane, open);
}

// A loop's caller spins a little for its helpers, which no event shows. Its own last piece is made to last as
// long as theirs, so that what it does next follows all of them.
void Stacks::note_end_of_piece(const Lane& lane, const OpenUnit& piece) {
  Submission& loop = (*submissions_)[piece.submission];
  if (loop.parent != none && running(lane) == loop.parent) {
    loop.callers_piece = piece.span;
  } else if (loop.callers_piece != none) {
    Span& callers = recording_->spans[loop.callers_piece];
    const bool caller_is_waiting = recording_->spans[latest_span_[loop.parent]].ending != Ending::cut_off;
    if (!caller_is_waiting) callers.end = std::max(callers.end, lane.time);
  }
}

void Stacks::wait(Lane& lane, Word fiber, Ending reason, NameId object, bool on_plain_stack) {
  Parked parked{.stack = {}, .waiter = running(lane), .reason = reason};
  for (const OpenUnit& open : lane.stack) {
    if (!open.spans_waits) close_span(open.span, lane.time, reason, object);
  }
  if (on_plain_stack && std::exchange(lane.own_is_running, false)) {
    close_span(lane.own.span, lane.time, reason, object);
    parked.stopped_own_code = true;
  }
  parked.stack = std::exchange(lane.stack, {});
  parked_[fiber].push_back(std::move(parked));
}

void Stacks::wake(const Lane& lane, Word fiber) {
  const auto found = parked_.find(fiber);
  if (found == parked_.end() || found->second.empty()) return;
  const Parked& parked = found->second.back();
  // A job is counted off only after it has ended.
  const bool awaits_work =
      parked.reason == Ending::counter || parked.reason == Ending::job || parked.reason == Ending::loop;
  const bool by_ending = awaits_work && lane.just_ended != none;
  const UnitId waker = by_ending ? lane.just_ended : running(lane);
  if (waker == none || parked.waiter == none || parked.reason == Ending::sleep) return;
  if (by_ending && recording_->units[waker].parent == parked.waiter) return;  // The analysis joins children.
  recording_->edges.push_back({waker, parked.waiter, unnamed, by_ending ? unknown_time : lane.time});
}

void Stacks::go_on(Lane& lane, Word fiber) {
  std::vector<Parked>& waits = parked_[fiber];
  if (waits.empty()) return;
  Parked parked = std::move(waits.back());
  waits.pop_back();
  if (parked.stopped_own_code) start_own_code(lane, lane.time);
  lane.stack = std::move(parked.stack);
  for (OpenUnit& open : lane.stack) {
    if (!open.spans_waits) open.span = open_span(open.unit, lane.slot, lane.time);
  }
}

UnitId Stacks::add_unit(const Unit& unit) {
  recording_->units.push_back(unit);
  latest_span_.push_back(none);
  return static_cast<UnitId>(recording_->units.size() - 1);
}

// It stays like this if the recording ends first.
Index Stacks::open_span(UnitId unit, unsigned slot, Nanos time) {
  recording_->spans.push_back({unit, slot, time, recording_->end, Ending::cut_off});
  return latest_span_[unit] = static_cast<Index>(recording_->spans.size() - 1);
}

void Stacks::close_span(Index span, Nanos time, Ending ending, NameId object) {
  Span& closed = recording_->spans[span];
  closed.end = std::max(time, closed.begin);
  closed.ending = ending;
  closed.object = object;
}

}  // namespace weft::detail::profiling
