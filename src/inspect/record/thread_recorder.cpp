#include "inspect/record/thread_recorder.hpp"

#include <optional>

#include "base/stopwatch.hpp"

namespace weft::detail::profiling {
namespace {

// Asking the OS for the CPU time takes 2% of this at most.
constexpr Nanoseconds usage_interval = 50'000;

Ticks ticks_in(Nanoseconds time) {
  calibrate_stopwatch();
  return static_cast<Ticks>(time / nanoseconds_per_tick);
}

}  // namespace

ThreadRecorder::ThreadRecorder(const detail::Thread& thread)
    : thread_(&thread), usage_interval_(ticks_in(usage_interval)) {}

// The time is read last, since a system call is where a thread is most often preempted.
WEFT_NOINLINE Ticks ThreadRecorder::record_usage() {
  break_streak();
  const std::optional<platform::ThreadUsage> usage = platform::thread_usage();
  const Ticks time = platform::ticks();
  LogEvent event{.time = time, .value = time - usage_time_, .type = LogEvent::Type::usage};
  if (usage) {
    // It goes back if this recorder has passed to a new thread.
    const std::int64_t cpu_time = usage->cpu_nanoseconds - usage_.cpu_nanoseconds;
    const bool has_blocked =
        usage->voluntary_switches != usage_.voluntary_switches || cpu_time < 0 || usage_time_ == 0;
    event.more = {static_cast<Word>(cpu_time < 0 ? usage->cpu_nanoseconds : cpu_time)};
    event.flags = LogEvent::is_measured | flag_if(has_blocked, LogEvent::has_blocked);
    usage_ = *usage;
  }
  append(event, thread_->name);
  usage_time_ = time;
  usage_expires_ = time + usage_interval_;
  return time;
}

void ThreadRecorder::begin_piece(const detail::Unit& unit) {
  if (streak_ == Streak::between_pieces && unit.id == piece_.id) {
    piece_.items = unit.items;
    streak_ = Streak::in_later_piece;
    return;
  }
  break_streak();
  piece_ = unit;
  piece_name_ = unit.name != nullptr ? unit.name : "";
  append_piece(time_for_event());
  streak_ = Streak::in_first_piece;
}

// A long piece may have been preempted. And merged with others, it would seem as easy to spread as they are.
void ThreadRecorder::end_piece() {
  const Ticks time = platform::ticks();
  if (time - log_.time_of_last() >= usage_interval_) return record({.type = LogEvent::Type::ended});
  if (streak_ == Streak::in_later_piece) {
    log_.extend_last(time, piece_.items);
  } else {
    append({.time = time, .type = LogEvent::Type::ended}, nullptr);
  }
  streak_ = Streak::between_pieces;
}

void ThreadRecorder::append_piece(Ticks time) {
  LogEvent event = beginning_of(piece_);
  event.time = time;
  event.more = {event.more[0], piece_.items, piece_.grain};
  append(event, piece_name_.c_str());
}

// A later piece in which something happens needs a beginning after all.
WEFT_NOINLINE void ThreadRecorder::break_streak() {
  if (streak_ == Streak::in_later_piece) append_piece(log_.time_of_last());
  streak_ = Streak::broken;
}

}  // namespace weft::detail::profiling
