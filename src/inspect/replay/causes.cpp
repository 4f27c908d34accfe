#include "inspect/replay/causes.hpp"

#include <algorithm>

#include "scheduler/hooks/wait_reason.hpp"

namespace weft::detail::profiling {
namespace {

Point delayed(Point cause, Nanos until) {
  cause.delay = until - cause.time;
  return cause;
}

}  // namespace

void Causes::submitted(const Lane& lane, const LogEvent& event) {
  submissions_.add(event.value, stacks_.here(lane));
}

// The address may be a counter's as well. Whichever has had it last has it now.
void Causes::depends(const LogEvent& event, NameId resource) {
  Index earlier = submissions_.find(event.more[0]);
  if (signals_.latest(event.more[0]) > (earlier != none ? submissions_[earlier].origin.time : unknown_time))
    earlier = submissions_.add_stand_in(signals_.share(event.more[0]));
  submissions_.add_dependency(earlier, submissions_.find(event.value),
                              {resource, event.has(LogEvent::writes)});
}

void Causes::declares(const LogEvent& event, NameId resource) {
  const Interval interval{static_cast<std::size_t>(event.more[1]), static_cast<std::size_t>(~event.more[2])};
  data_order_.declare(submissions_.find(event.value), event.more[0], interval,
                      {resource, event.has(LogEvent::writes)});
}

void Causes::launched(const LogEvent& event) {
  const Index run = submissions_.find(event.value);
  if (run == none) return;
  std::vector<Index>& runs = runs_[event.more[0]];
  const auto overlap = static_cast<std::size_t>(event.more[1]);
  if (!runs.empty()) {
    // It follows that for being the next run, and would do so whatever data they used.
    std::erase_if(submissions_[run].dependencies, [&](const Submission::Dependency& each) {
      return each.earlier == runs.back() && each.conflict.resource != unnamed;
    });
    if (overlap > 1) submissions_[run].overlapped = runs.back();
  }
  if (overlap <= runs.size()) submissions_.add_dependency(runs[runs.size() - overlap], run);
  runs.push_back(run);
}

void Causes::released(const Lane& lane, const LogEvent& event) {
  const Index index = submissions_.find(event.value);
  if (index == none || submissions_[index].unit != none) return;
  submissions_[index].ready = lane.time;
  // By a job that began before the recording.
  if (!stacks_.here(lane) && !lane.just_ended)
    submissions_.add_dependency(submissions_.add_stand_in(delayed(submissions_[index].origin, lane.time)),
                                index);
}

void Causes::signals(const Lane& lane, const LogEvent& event, bool is_foreign) {
  const Point here = stacks_.here(lane) ? stacks_.here(lane) : lane.just_ended;
  switch (static_cast<WaitReason::Kind>(event.kind)) {
    case WaitReason::Kind::job: {
      const bool is_outside = !here || (is_foreign && here.unit == lane.own.unit);
      const Nanos since = !is_outside ? lane.time : here ? stacks_.latest_span(here.unit).begin : 0;
      return set_promise(event.value, {here.unit, here ? here.time : lane.time}, since);
    }
    case WaitReason::Kind::game_clock:
    case WaitReason::Kind::channel_item:
    case WaitReason::Kind::event: return signals_.replace(event.value, here);
    default: return signals_.add(event.value, here);
  }
}

// A thread that has not waited in weft since the promise was made has heard of it in some way that no event
// shows. All that is known is how long it took to answer.
void Causes::set_promise(Word id, Point setter, Nanos setters_since) {
  Index index = submissions_.find(id);
  if (index == none || submissions_[index].unit != none) index = submissions_.add(id, {.time = setter.time});
  Submission& promise = submissions_[index];
  const bool is_unexplained =
      promise.origin && promise.origin.unit != setter.unit && setters_since <= promise.origin.time;
  promise.end = is_unexplained ? delayed(promise.origin, setter.time) : setter;
}

void Causes::awaited(const Lane& lane, const LogEvent& event, const EndedWait& wait) {
  const Point waiter = stacks_.here(lane);
  bool is_known = true;
  switch (static_cast<WaitReason::Kind>(event.kind)) {
    case WaitReason::Kind::job: is_known = follow_work(event.value, waiter); break;
    case WaitReason::Kind::all_jobs: signals_.hand_jobs_to(waiter); break;
    case WaitReason::Kind::scope:
    case WaitReason::Kind::loop: is_known = signals_.hand_to(event.value, waiter); break;
    default: {
      const Point cause = signals_.share(event.value);
      edges_.add(cause, waiter);
      is_known = static_cast<bool>(cause);
    }
  }
  // It began before the recording, so the wait keeps its length.
  if (!is_known)
    edges_.add(delayed(wait.begin, wait.waker ? wait.waker.time + wait.waker.delay : lane.time), waiter);
}

// Whoever has polled for the work would have done so for more frames if they had been quicker.
bool Causes::follow_work(Word id, Point waiter) {
  const Index index = submissions_.find(id);
  if (index == none || !waiter) return false;
  const UnitId poller = submissions_[index].poller;
  if (poller != none && (poller == waiter.unit || poller == recording_->units[waiter.unit].parent))
    return true;
  const Point end = submissions_.end_of(index);
  edges_.add(end, waiter);
  return static_cast<bool>(end);
}

void Causes::slept(const Lane& lane, const LogEvent& event, const EndedWait& wait) {
  edges_.add(delayed(wait.begin, lane.time - static_cast<Nanos>(event.value)), stacks_.here(lane));
}

void Causes::polled(const Lane& lane, const LogEvent& event) {
  const Index index = submissions_.find(event.value);
  if (index != none) submissions_[index].poller = stacks_.here(lane).unit;
}

void Causes::uses_lock(const Lane& lane, const LogEvent& event, NameId name, Nanos previous_event) {
  locks_.use(event, name, stacks_.here(lane), previous_event);
}

// The other kinds of wait may take several turns, and are reported once they are over.
void Causes::woken(const EndedWait& wait, Point resumed) {
  if (wait.reason == Ending::event || wait.reason == Ending::sleep || wait.reason == Ending::queue)
    edges_.add(wait.waker, resumed);
}

// No event shows what it was waiting for. If frames were quicker that would come sooner, so the time counts
// only from what the frame's own code has last done.
void Causes::unblocked(const Lane& lane, Nanos begin, Nanos end, UnitId frame_code) {
  Point here = stacks_.here(lane);
  here.time = end;
  Point cause{here.unit, begin};
  if (frame_code != none) {
    const Nanos last_seen = std::min(stacks_.latest_span(frame_code).end, end);
    if (last_seen > begin) cause = {frame_code, last_seen};
  }
  edges_.add(delayed(cause, end), here);
}

}  // namespace weft::detail::profiling
