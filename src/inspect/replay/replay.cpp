#include "inspect/replay/replay.hpp"

#include <functional>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "inspect/replay/stacks.hpp"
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

Ending ending_of(WaitReason::Kind kind) {
  using Reason = WaitReason::Kind;
  switch (kind) {
    case Reason::counter: return Ending::counter;
    case Reason::job:
    case Reason::scope:
    case Reason::all_jobs: return Ending::job;
    case Reason::event:
    case Reason::condition:
    case Reason::park: return Ending::event;
    case Reason::loop: return Ending::loop;
    case Reason::mutex:
    case Reason::shared_mutex: return Ending::mutex;
    case Reason::semaphore: return Ending::semaphore;
    case Reason::sleep: return Ending::sleep;
    case Reason::background_permit:
    case Reason::yield: return Ending::yield;
  }
  return Ending::event;
}

/// A log, with its next event in hand.
struct LogReader : Lane {
  LogCopy* log = nullptr;
  LogEvent event;
  std::string_view name;
  bool has_begun = false;
  Index sleep = none;
  Word later = 0;  // Of the dependency that is being read.
};

class Replay {
 public:
  explicit Replay(Tape& tape) : tape_(&tape), readers_(tape.logs.size()), stacks_(recording_, submissions_) {
    recording_.begin = tape.to_nanoseconds(tape.begin);
    recording_.end = tape.to_nanoseconds(tape.end);
    for (Index index = 0; index < readers_.size(); ++index) readers_[index].log = &tape.logs[index];
    choose_first_slots();
  }

  Recording run(std::uint64_t& replayed) && {
    for (Index index = 0; index < readers_.size(); ++index) queue_next_event(index);
    while (!queue_.empty()) {
      const Index index = std::get<Index>(queue_.top());
      queue_.pop();
      play(readers_[index]);
      ++replayed;
      queue_next_event(index);
    }
    submissions_.write_edges(recording_);
    list_threads();
    return std::move(recording_);
  }

 private:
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

  // Returns since when the slot may have been this thread's.
  Nanos take_slot(LogReader& reader) {
    if (reader.event.slot != LogEvent::no_slot && reader.event.slot != reader.slot) {
      stacks_.end_own_code(reader, reader.time);
      reader.slot = reader.event.slot;
    }
    if (reader.slot == none) reader.slot = spare_slot_++;
    LogReader* const previous = std::exchange(holders_[reader.slot], &reader);
    if (previous == nullptr) return reader.has_begun ? reader.time : recording_.begin;
    if (previous != &reader && previous->slot == reader.slot) stacks_.end_own_code(*previous, previous->time);
    return reader.time;
  }

  void play(LogReader& reader) {
    using Type = LogEvent::Type;
    const LogEvent& event = reader.event;
    reader.time = std::max(reader.time, tape_->to_nanoseconds(event.time));
    const Nanos since = take_slot(reader);
    const bool is_first = !std::exchange(reader.has_begun, true);

    // Any other event may come from a thread that is inside a wait.
    const bool shows_own_code = event.type == Type::submitted || event.type == Type::present ||
                                event.type == Type::waits || event.type == Type::began;
    if (event.on_plain_stack && shows_own_code && reader.own.unit == none)
      stacks_.start_own_code(reader, since);
    const bool follows_an_end = event.type == Type::wakes || event.type == Type::released;
    if (!follows_an_end) reader.just_ended = none;

    switch (event.type) {
      case Type::submitted: submissions_.add(event.value, {stacks_.running(reader), reader.time}); break;
      case Type::released: release(reader); break;
      case Type::later: reader.later = event.value; break;
      case Type::earlier: submissions_.add_dependency(event.value, reader.later, name_of(reader)); break;
      case Type::began: begin(reader); break;
      case Type::ended: stacks_.end(reader, event.value); break;
      case Type::items: describe_piece(reader, &Unit::items); break;
      case Type::grain: describe_piece(reader, &Unit::grain); break;
      case Type::waits:
        stacks_.wait(reader, event.value, ending_of(static_cast<WaitReason::Kind>(event.kind)),
                     name_of(reader), event.on_plain_stack);
        break;
      case Type::wakes: stacks_.wake(reader, event.value); break;
      case Type::continues:
        stacks_.go_on(reader, event.value);
        if (event.on_plain_stack && reader.own.unit == none) stacks_.start_own_code(reader, reader.time);
        break;
      case Type::stole:
        recording_.steals.push_back({reader.slot, static_cast<unsigned>(event.value), reader.time});
        break;
      case Type::fell_asleep: fall_asleep(reader, reader.time); break;
      case Type::woke_up:
        if (is_first) fall_asleep(reader, since);
        if (reader.sleep != none) recording_.sleeps[std::exchange(reader.sleep, none)].end = reader.time;
        break;
      case Type::present: break;
    }
  }

  NameId name_of(const LogReader& reader) {
    return reader.name.empty() ? unnamed : recording_.names.intern(reader.name);
  }

  void release(const LogReader& reader) {
    const Index index = submissions_.find(reader.event.value);
    if (index == none) return;
    Submission& submission = submissions_[index];
    if (submission.unit != none) return;  // It has begun already, and waited for a future that it returned.
    submission.ready = reader.time;
    const UnitId releaser = reader.just_ended == none ? stacks_.running(reader) : none;
    if (releaser != submission.parent) submission.releaser = releaser;
  }

  void begin(LogReader& reader) {
    const LogEvent& event = reader.event;
    const Kind kind = kind_of(static_cast<detail::Unit::Kind>(event.kind));
    stacks_.begin(reader, event.value,
                  {.name = name_of(reader), .kind = kind, .background = event.background},
                  event.on_plain_stack);
  }

  void describe_piece(const LogReader& reader, std::int64_t Unit::* figure) {
    if (reader.stack.empty()) return;
    recording_.units[reader.stack.back().unit].*figure = static_cast<std::int64_t>(reader.event.value);
  }

  void fall_asleep(LogReader& reader, Nanos time) {
    reader.sleep = static_cast<Index>(recording_.sleeps.size());
    recording_.sleeps.push_back({reader.slot, time, recording_.end});
  }

  // The analysis adds the other plain threads that have spans.
  void list_threads() {
    for (unsigned slot = 0; slot < tape_->workers; ++slot) recording_.threads.push_back({.slot = slot});
    if (tape_->frame_log == none || !readers_[tape_->frame_log].has_begun) return;
    const unsigned slot = recording_.frame_slot = readers_[tape_->frame_log].slot;
    if (slot >= tape_->workers)
      recording_.threads.push_back({slot, recording_.names.intern("main thread"), false});
  }

  Tape* tape_;
  Recording recording_;
  Submissions submissions_;
  std::vector<LogReader> readers_;
  Stacks stacks_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> queue_;
  std::map<unsigned, LogReader*> holders_;  // By slot.
  unsigned spare_slot_ = 0;
};

}  // namespace

Recording replay(Tape& tape, std::uint64_t& replayed) { return Replay(tape).run(replayed); }

}  // namespace weft::detail::profiling
