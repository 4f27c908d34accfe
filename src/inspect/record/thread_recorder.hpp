// Writes one thread's events to its log.
#pragma once

#include <cstdint>
#include <string>

#include "inspect/record/event_log.hpp"
#include "platform/thread_usage.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"

namespace weft::detail::profiling {

inline Word word_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
constexpr std::uint8_t flag_if(bool is_set, LogEvent::Flag flag) { return is_set ? flag : 0; }

/// A loop hands out a piece every microsecond or so, which would soon fill a log. So short pieces that a
/// thread runs back to back become one: each only moves the end of the first. Jobs that it submits back to
/// back are logged as repeats.
///
/// Now and then an event is preceded by the thread's CPU time. That shows when the OS has taken its core.
class alignas(platform::false_sharing_range) ThreadRecorder {
 public:
  explicit ThreadRecorder(const detail::Thread& thread);

  EventLog& log() { return log_; }

  WEFT_ALWAYS_INLINE void record(LogEvent event, const char* name = nullptr) {
    if (streak_ != Streak::broken) [[unlikely]] {
      break_streak();
    }
    event.time = time_for_event();
    append(event, name);
  }

  /// It makes no call, so that its caller saves no registers.
  WEFT_ALWAYS_INLINE bool try_submit_another(const Fiber& fiber, const void* id) {
    if (streak_ != Streak::submitting || fiber.slot != submitters_slot_) return false;
    const Ticks time = platform::ticks();
    return time < usage_expires_ && log_.try_repeat(id, time);
  }

  void submit(const Fiber& fiber, const void* id) {
    record({.value = word_of(id), .type = LogEvent::Type::submitted});
    streak_ = Streak::submitting;
    submitters_slot_ = fiber.slot;
  }

  WEFT_ALWAYS_INLINE void begin(const detail::Unit& unit) {
    if (unit.kind == detail::Unit::Kind::loop_piece) {
      begin_piece(unit);
    } else {
      record(beginning_of(unit), unit.name);
    }
  }

  WEFT_ALWAYS_INLINE void end() {
    if (streak_ == Streak::in_first_piece || streak_ == Streak::in_later_piece) return end_piece();
    record({.type = LogEvent::Type::ended});
  }

  /// Returns the time.
  Ticks record_usage();
  /// For when the thread may have blocked, so that a later preemption is not taken for part of that.
  void expire_usage() { usage_expires_ = 0; }

 private:
  enum class Streak : std::uint8_t { broken, in_first_piece, between_pieces, in_later_piece, submitting };

  WEFT_ALWAYS_INLINE Ticks time_for_event() {
    const Ticks time = platform::ticks();
    return time < usage_expires_ ? time : record_usage();
  }

  [[nodiscard]] WEFT_ALWAYS_INLINE LogEvent beginning_of(const detail::Unit& unit) const {
    const bool is_pumped = thread_->pumping && thread_->fiber == &thread_->own;
    return {.value = word_of(unit.id),
            .more = {word_of(unit.group)},
            .type = LogEvent::Type::began,
            .kind = static_cast<std::uint8_t>(unit.kind),
            .flags = static_cast<std::uint8_t>(
                flag_if(unit.priority == Priority::background, LogEvent::background) |
                flag_if(unit.idle, LogEvent::idle) | flag_if(is_pumped, LogEvent::from_thread_queue))};
  }

  WEFT_ALWAYS_INLINE void append(LogEvent event, const char* name) {
    const Fiber& own = thread_->own;
    event.on_guest = thread_->is_guest;
    // Relaxed: it only decides how the event is shown. A guest only borrows a slot, in the middle of a job.
    const bool has_slot = thread_->attached.load(std::memory_order_relaxed) && !event.on_guest;
    event.slot = has_slot ? static_cast<std::uint16_t>(own.slot) : LogEvent::no_slot;
    event.on_plain_stack = thread_->fiber == &own && !thread_->is_worker;
    log_.append(event, name);
  }

  void begin_piece(const detail::Unit& unit);
  void end_piece();
  void append_piece(Ticks time);
  void break_streak();

  const detail::Thread* thread_;
  Streak streak_ = Streak::broken;
  unsigned submitters_slot_ = 0;
  Ticks usage_expires_ = 0;
  EventLog log_;
  detail::Unit piece_;
  std::string piece_name_;  // A piece that parks between two recordings leaves its streak behind.
  Ticks usage_interval_;
  Ticks usage_time_ = 0;
  platform::ThreadUsage usage_;
};

}  // namespace weft::detail::profiling
