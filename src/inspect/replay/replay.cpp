#include "inspect/replay/replay.hpp"

#include <functional>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "inspect/replay/causes.hpp"
#include "inspect/replay/pause_finder.hpp"
#include "scheduler/hooks/observer.hpp"

namespace weft::detail::profiling {
namespace {

Kind kind_of(detail::Unit::Kind kind) {
  switch (kind) {
    case detail::Unit::Kind::job: return Kind::job;
    case detail::Unit::Kind::graph_node: return Kind::graph_node;
    case detail::Unit::Kind::loop_piece: return Kind::loop_piece;
    case detail::Unit::Kind::join_arm: return Kind::join_arm;
    case detail::Unit::Kind::zone: return Kind::zone;
  }
  return Kind::job;
}

Ending reason_of(const LogEvent& event) {
  using Reason = WaitReason::Kind;
  switch (static_cast<Reason>(event.kind)) {
    case Reason::counter: return Ending::counter;
    case Reason::job:
    case Reason::scope:
    case Reason::group:
    case Reason::all_jobs: return Ending::job;
    case Reason::loop: return Ending::loop;
    case Reason::mutex:
    case Reason::shared_mutex: return Ending::mutex;
    case Reason::semaphore: return Ending::semaphore;
    case Reason::game_clock:
    case Reason::sleep: return Ending::sleep;
    case Reason::background_permit:
    case Reason::yield: return Ending::yield;
    case Reason::channel_item:
    case Reason::channel_room: return Ending::channel;
    case Reason::queue: return Ending::queue;
    case Reason::event:
    case Reason::condition:
    case Reason::park: return Ending::event;
  }
  return Ending::event;
}

/// A log, with its next event in hand.
struct LogReader : Lane {
  LogCopy* log = nullptr;
  LogEvent event;
  std::string_view name;
  NameId thread_name = unnamed;
  bool has_begun = false;
  Nanos first_seen = 0;  // Since when its first slot may have been its own.
  unsigned spare_slot = none;
  Index sleep = none;
  Nanos previous_event = 0;  // Other than `usage`.
  EndedWait wait;            // That ended with it.
  PauseFinder pauses;
  Nanos blocked_since = unknown_time;  // In the OS, before its own code was known of.
};

class Replay {
 public:
  explicit Replay(Tape& tape)
      : tape_(&tape), readers_(tape.logs.size()), causes_(recording_), stacks_(causes_.stacks()) {
    recording_.begin = tape.to_nanoseconds(tape.begin);
    recording_.end = tape.to_nanoseconds(tape.end);
    for (Index index = 0; index < readers_.size(); ++index) {
      readers_[index].log = &tape.logs[index];
      readers_[index].time = readers_[index].first_seen = recording_.begin;
      readers_[index].pauses = PauseFinder(recording_.begin);
    }
    for (const Ticks mark : tape.marks) recording_.frame_marks.push_back(tape.to_nanoseconds(mark));
    recording_.frame_markers.resize(tape.marks.size(), none);
    choose_first_slots();
  }

  Recording run() && {
    std::uint64_t replayed = 0;
    for (Index index = 0; index < readers_.size(); ++index) queue_next_event(index);
    for (; !queue_.empty(); ++replayed) {
      const Index index = std::get<Index>(queue_.top());
      queue_.pop();
      play(readers_[index]);
      queue_next_event(index);
    }
    for (LogReader& reader : readers_) finish(reader);
    list_threads();
    recording_.begin = tape_->to_nanoseconds(tape_->first_frame);
    recording_.dropped = {tape_->earlier_frames,
                          static_cast<std::int64_t>(tape_->events - std::min(replayed, tape_->events))};
    recording_.is_excerpt = tape_->is_excerpt;
    return std::move(recording_);
  }

 private:
  using Type = LogEvent::Type;
  using Turn = std::tuple<Ticks, bool, Index>;

  [[nodiscard]] bool is_on_tape(const LogEvent& event) const {
    return event.time >= tape_->begin && event.time <= tape_->end;
  }

  // A thread without a slot is shown in the first that it takes, or else in a spare one.
  void choose_first_slots() {
    unsigned spare = tape_->workers;
    for (LogReader& reader : readers_) {
      reader.slot = none;
      for (std::string_view name; !reader.log->at_end();) {
        const LogEvent event = reader.log->next(name);
        if (!is_on_tape(event) || event.slot == LogEvent::no_slot) continue;
        if (reader.slot == none) reader.slot = event.slot;
        spare = std::max(spare, event.slot + 1U);
      }
      reader.log->rewind();
    }
    spare_slot_ = spare;
  }

  void queue_next_event(Index index) {
    LogReader& reader = readers_[index];
    while (!reader.log->at_end()) {
      reader.event = reader.log->next(reader.name);
      if (!is_on_tape(reader.event)) continue;
      queue_.emplace(reader.event.time, reader.event.type >= LogEvent::Type::began, index);
      return;
    }
  }

  void take_slot(LogReader& reader) {
    unsigned slot = reader.event.slot != LogEvent::no_slot ? reader.event.slot : reader.slot;
    if (slot == none || reader.event.on_guest) {
      if (reader.spare_slot == none) reader.spare_slot = spare_slot_++;
      slot = reader.spare_slot;
    }
    if (std::exchange(reader.slot, slot) != slot) stacks_.end_own_code(reader, reader.time);
    LogReader* const previous = std::exchange(holders_[reader.slot], &reader);
    if (previous == nullptr || previous == &reader) return;
    if (previous->slot == reader.slot) stacks_.end_own_code(*previous, previous->time);
    reader.first_seen = reader.time;
  }

  // No two events of a thread have the same time, and no event has an earlier one than its cause.
  void play(LogReader& reader) {
    const LogEvent& event = reader.event;
    present_ =
        std::min(std::max({tape_->to_nanoseconds(event.time), present_, reader.time + 1}), recording_.end);
    reader.pauses.advance(recording_, reader, present_);
    reader.time = present_;
    take_slot(reader);
    if (event.type == Type::usage) return note_usage(reader);
    const bool is_first = !std::exchange(reader.has_begun, true);
    const Nanos since = is_first ? reader.first_seen : reader.time - 1;

    if (shows_own_code(reader)) {
      stacks_.start_own_code(reader, since, reader.thread_name);
      if (reader.blocked_since != unknown_time) note_block(reader, reader.blocked_since, reader.time - 1);
    }
    reader.blocked_since = unknown_time;

    const bool explains_wait =
        event.type == Type::slept || (event.type == Type::awaited && reason_of(event) == reader.wait.reason);
    if (!explains_wait) finish_wait(reader);
    const EndedWait wait = std::exchange(reader.wait, {});
    if (event.type == Type::awaited || event.type == Type::slept || event.type == Type::acquired)
      stacks_.suspend(reader, Ending::finished);
    if (event.type == Type::woke_up && is_first) fall_asleep(reader, since);
    dispatch(reader, wait);
    reader.pauses.note_spin(event.type == Type::spins);
    reader.previous_event = reader.time;
  }

  void finish_wait(LogReader& reader) {
    const EndedWait wait = std::exchange(reader.wait, {});
    causes_.woken(wait,
                  {.unit = wait.begin.unit, .time = reader.previous_event, .is_idle = reader.is_idle()});
  }

  // What a plain thread did after its last event is not known: it may well have ended.
  void finish(LogReader& reader) {
    finish_wait(reader);
    reader.pauses.note_spin(is_foreign(reader) && reader.stack.empty() && reader.own_is_running);
    reader.pauses.advance(recording_, reader, recording_.end);
  }

  // For the first time. Other events may come from a thread that is inside a wait, or in a job of its queue.
  [[nodiscard]] bool shows_own_code(const LogReader& reader) const {
    const LogEvent& event = reader.event;
    if (!event.on_plain_stack || event.on_guest || reader.own.unit != none || stacks_.here(reader))
      return false;
    switch (event.type) {
      case Type::began: return !event.has(LogEvent::from_thread_queue);
      case Type::submitted:
      case Type::signals: return !reader.just_ended;
      case Type::present:
      case Type::waits:
      case Type::awaited:
      case Type::acquired:
      case Type::releases: return true;
      default: return false;
    }
  }

  void dispatch(LogReader& reader, const EndedWait& wait) {
    const LogEvent& event = reader.event;
    switch (event.type) {
      case Type::submitted: return causes_.submitted(reader, event);
      case Type::released: return causes_.released(reader, event);
      case Type::depends: return causes_.depends(event, name_of(reader));
      case Type::declares: return causes_.declares(event, name_of(reader));
      case Type::launched: return causes_.launched(event);
      case Type::signals: return causes_.signals(reader, event, is_foreign(reader));
      case Type::awaited: return causes_.awaited(reader, event, wait);
      case Type::slept: return causes_.slept(reader, event, wait);
      case Type::polled: return causes_.polled(reader, event);
      case Type::acquired:
      case Type::releases: return causes_.uses_lock(reader, event, name_of(reader), reader.previous_event);
      case Type::began: return begin(reader);
      case Type::ended: return stacks_.end(reader, event.value);
      case Type::suspends: return stacks_.suspend(reader, reason_of(event), name_of(reader));
      case Type::waits:
        return stacks_.wait(reader, event.value, reason_of(event), name_of(reader), event.on_plain_stack);
      case Type::wakes: return stacks_.wake(reader, event.value);
      case Type::continues: return go_on(reader);
      case Type::stole:
        return recording_.steals.push_back({reader.slot, static_cast<unsigned>(event.value), reader.time});
      case Type::fell_asleep: return fall_asleep(reader, reader.time);
      case Type::woke_up:
        if (reader.sleep != none) recording_.sleeps[std::exchange(reader.sleep, none)].end = reader.time;
        return;
      case Type::present: return note_presence(reader);
      case Type::spins:
      case Type::usage: return;
    }
  }

  NameId name_of(const LogReader& reader) {
    return reader.name.empty() ? unnamed : recording_.names.intern(reader.name);
  }

  [[nodiscard]] bool is_foreign(const LogReader& reader) const {
    return tape_->frame_log == none || &reader != &readers_[tape_->frame_log];
  }

  void begin(LogReader& reader) {
    const LogEvent& event = reader.event;
    const Kind kind = kind_of(static_cast<detail::Unit::Kind>(event.kind));
    const Unit unit{.name = name_of(reader),
                    .kind = kind,
                    .items = static_cast<std::int64_t>(event.more[1]),
                    .grain = std::max<std::int64_t>(static_cast<std::int64_t>(event.more[2]), 1),
                    .background = event.has(LogEvent::background),
                    .idle = event.has(LogEvent::idle),
                    .blocking = event.on_guest};
    reader.wait = stacks_.begin(reader, event.value, event.more[0], unit, event.on_plain_stack);
    if (event.has(LogEvent::from_thread_queue) && !event.on_guest &&
        (kind == Kind::job || kind == Kind::graph_node))
      stacks_.bind(reader);
  }

  void go_on(LogReader& reader) {
    reader.wait = stacks_.go_on(reader, reader.event.value);
    if (reader.event.on_plain_stack && reader.own.unit == none && !stacks_.here(reader))
      stacks_.start_own_code(reader, reader.time, reader.thread_name);
  }

  void note_presence(LogReader& reader) {
    if (reader.event.has(LogEvent::in_job) && !stacks_.here(reader))
      stacks_.adopt_job(reader, name_of(reader));
    const UnitId unit = stacks_.here(reader).unit;
    const auto mark = std::ranges::lower_bound(tape_->marks, reader.event.time);
    const bool is_mark = mark != tape_->marks.end() && *mark == reader.event.time;
    if (is_mark || frame_code_ == none) frame_code_ = unit;
    if (!is_mark) return;
    const auto index = static_cast<std::size_t>(mark - tape_->marks.begin());
    recording_.frame_marks[index] = reader.time;
    recording_.frame_markers[index] = unit;
  }

  void note_usage(LogReader& reader) {
    const LogEvent& event = reader.event;
    if (const NameId name = name_of(reader);
        std::exchange(reader.thread_name, name) != name && name != unnamed) {
      if (reader.own.unit != none) recording_.units[reader.own.unit].name = name;
    }
    if (reader.thread_name != unnamed) names_[reader.slot] = reader.thread_name;
    if (!event.has(LogEvent::is_measured)) return;
    const Pause lost =
        reader.pauses.place(reader, tape_->length_of(event.value) - static_cast<Nanos>(event.more[0]));
    if (lost.begin == lost.end) return;
    if (!event.has(LogEvent::has_blocked)) return recording_.pauses.push_back(lost);
    if (reader.own.unit == none) reader.blocked_since = lost.begin;
    note_block(reader, lost.begin, lost.end);
  }

  // In a job or on the frame's thread, such time holds up the frame as work does.
  void note_block(const LogReader& reader, Nanos begin, Nanos end) {
    if (!is_foreign(reader) || !reader.own_is_running || stacks_.here(reader).unit != reader.own.unit) return;
    begin = std::max(begin, stacks_.latest_span(reader.own.unit).begin);
    if (begin >= end) return;
    recording_.pauses.push_back({reader.slot, begin, end, Pause::Cause::waiting});
    causes_.unblocked(reader, begin, end, frame_code_);
  }

  void fall_asleep(LogReader& reader, Nanos time) {
    reader.sleep = static_cast<Index>(recording_.sleeps.size());
    recording_.sleeps.push_back({reader.slot, time, recording_.end});
  }

  // The analysis adds the other plain threads that have spans.
  void list_threads() {
    if (tape_->frame_log != none && readers_[tape_->frame_log].has_begun) {
      recording_.frame_slot = readers_[tape_->frame_log].slot;
      if (recording_.frame_slot >= tape_->workers)
        names_.try_emplace(recording_.frame_slot, recording_.names.intern("main thread"));
    }
    for (unsigned slot = 0; slot < tape_->workers; ++slot) names_.try_emplace(slot, unnamed);
    for (const auto& [slot, name] : names_) recording_.threads.push_back({slot, name, slot < tape_->workers});
  }

  Tape* tape_;
  Recording recording_;
  std::vector<LogReader> readers_;
  Causes causes_;
  Stacks& stacks_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> queue_;
  std::map<unsigned, LogReader*> holders_;  // By slot.
  std::map<unsigned, NameId> names_;        // By slot.
  unsigned spare_slot_ = 0;
  Nanos present_ = 0;
  UnitId frame_code_ = none;  // What has last marked a frame, or else started the profiler.
};

}  // namespace

Recording replay(Tape tape) { return Replay(tape).run(); }

}  // namespace weft::detail::profiling
