#include "inspect/record/recorder.hpp"

#include <mutex>
#include <string>

#include "base/immortal.hpp"
#include "scheduler/job/thread.hpp"

namespace weft::detail::profiling {
namespace {

using EventType = LogEvent::Type;

Word word_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// A loop hands out a piece every microsecond or so, which would soon fill a log. So pieces that a thread
/// runs back to back become one: each only moves the end of the first. Jobs that it submits back to
/// back are logged as repeats.
class alignas(platform::false_sharing_range) ThreadRecorder {
 public:
  explicit ThreadRecorder(const detail::Thread& thread) : thread_(&thread) {}

  EventLog& log() { return log_; }

  WEFT_ALWAYS_INLINE void record(LogEvent event, const char* name = nullptr) {
    if (streak_ != Streak::none) [[unlikely]] {
      break_streak();
    }
    event.time = time_ = platform::ticks();
    append(event, name);
  }

  /// It makes no call, so that its caller saves no registers.
  WEFT_ALWAYS_INLINE bool try_submit_another(const Fiber& fiber, const void* id) {
    return streak_ == Streak::submitting && fiber.slot == submitters_slot_ && log_.try_repeat(id);
  }

  void submit(const Fiber& fiber, const void* id) {
    record({.value = word_of(id), .type = EventType::submitted});
    streak_ = Streak::submitting;
    submitters_slot_ = fiber.slot;
  }

  /// For an event that takes no time after the one before it.
  void record_detail(EventType type, Word value, const char* name = nullptr) {
    append({.time = time_, .value = value, .type = type}, name);
  }

  WEFT_ALWAYS_INLINE void begin(const detail::Unit& unit) {
    if (unit.kind == detail::Unit::Kind::loop_piece) {
      begin_piece(unit);
    } else {
      record(beginning_of(unit), unit.name);
    }
  }

  WEFT_ALWAYS_INLINE void end() {
    if (streak_ == Streak::in_later_piece) {
      log_.extend_last(platform::ticks(), piece_.items);
      streak_ = Streak::between_pieces;
      return;
    }
    const bool starts_streak = streak_ == Streak::in_first_piece;
    streak_ = starts_streak ? Streak::between_pieces : Streak::none;
    append({.time = platform::ticks(), .type = EventType::ended}, nullptr);
  }

 private:
  enum class Streak { none, in_first_piece, between_pieces, in_later_piece, submitting };

  static LogEvent beginning_of(const detail::Unit& unit) {
    return {.value = word_of(unit.id),
            .type = EventType::began,
            .kind = static_cast<std::uint8_t>(unit.kind),
            .background = unit.priority == Priority::background};
  }

  WEFT_ALWAYS_INLINE void append(LogEvent event, const char* name) {
    const Fiber& own = thread_->own;
    // Relaxed: it only decides how the event is shown.
    const bool has_slot = thread_->attached.load(std::memory_order_relaxed);
    event.slot = has_slot ? static_cast<std::uint16_t>(own.slot) : LogEvent::no_slot;
    event.on_plain_stack = thread_->fiber == &own && !thread_->is_worker;
    log_.append(event, name);
  }

  void begin_piece(const detail::Unit& unit) {
    if (streak_ == Streak::between_pieces && unit.id == piece_.id) {
      piece_.items = unit.items;
      streak_ = Streak::in_later_piece;
      return;
    }
    break_streak();
    piece_ = unit;
    piece_name_ = unit.name != nullptr ? unit.name : "";
    append_piece(platform::ticks());
    streak_ = Streak::in_first_piece;
  }

  void append_piece(Ticks time) {
    LogEvent event = beginning_of(piece_);
    event.time = time_ = time;
    append(event, piece_name_.c_str());
    record_detail(EventType::items, piece_.items);
    if (piece_.grain != 1) record_detail(EventType::grain, piece_.grain);
  }

  // Something happens inside a later piece, which therefore needs a beginning after all.
  WEFT_NOINLINE void break_streak() {
    if (streak_ == Streak::in_later_piece) append_piece(log_.time_of_last());
    streak_ = Streak::none;
  }

  const detail::Thread* thread_;
  Streak streak_ = Streak::none;
  unsigned submitters_slot_ = 0;
  Ticks time_ = 0;  // For record_detail().
  EventLog log_;
  detail::Unit piece_;
  std::string piece_name_;  // A piece that parks between two recordings leaves its streak behind.
};

struct ThreadRecorders {
  std::mutex mutex;
  std::vector<EventLog*> logs;
};

WEFT_NOINLINE void add_recorder(detail::Thread& thread) {
  auto* const made = new ThreadRecorder(thread);
  thread.recorder = made;
  auto& all = immortal<ThreadRecorders>();
  const std::lock_guard lock(all.mutex);
  all.logs.push_back(&made->log());
}

WEFT_ALWAYS_INLINE ThreadRecorder& recorder_of(const Fiber& running) {
  detail::Thread& thread = *running.thread;
  if (thread.recorder == nullptr) [[unlikely]] {
    add_recorder(thread);
  }
  return *static_cast<ThreadRecorder*>(thread.recorder);
}

void record_here(EventType type, Word value = 0) {
  recorder_of(this_fiber()).record({.value = value, .type = type});
}

WEFT_NOINLINE void submit_in_full(Fiber& fiber, const void* id) { recorder_of(fiber).submit(fiber, id); }

class Recorder final : public Observer {
 public:
  void submitted(Fiber& fiber, const void* id) override {
    auto* const own = static_cast<ThreadRecorder*>(fiber.thread->recorder);
    if (own == nullptr || !own->try_submit_another(fiber, id)) submit_in_full(fiber, id);
  }
  void depends(const void* earlier, const void* later, const char* resource) override {
    record_here(EventType::later, word_of(later));
    recorder_of(this_fiber()).record_detail(EventType::earlier, word_of(earlier), resource);
  }
  void released(const void* id) override { record_here(EventType::released, word_of(id)); }

  void began(Fiber& fiber, const detail::Unit& unit) override { recorder_of(fiber).begin(unit); }
  void ended(Fiber& fiber) override { recorder_of(fiber).end(); }

  void waits(Fiber& fiber, const WaitReason& reason) override {
    const auto kind = static_cast<std::uint8_t>(reason.kind);
    recorder_of(fiber).record({.value = word_of(&fiber), .type = EventType::waits, .kind = kind},
                              reason.name);
  }
  void continues(Fiber& fiber) override { record_here(EventType::continues, word_of(&fiber)); }
  void wakes(Fiber& waiter) override { record_here(EventType::wakes, word_of(&waiter)); }

  void stole(unsigned, unsigned victim) override { record_here(EventType::stole, victim); }
  void fell_asleep(unsigned) override { record_here(EventType::fell_asleep); }
  void woke_up(unsigned) override { record_here(EventType::woke_up); }
};

constinit Recorder the_recorder;

}  // namespace

Observer& recorder() { return the_recorder; }

std::vector<EventLog*> event_logs() {
  auto& all = immortal<ThreadRecorders>();
  const std::lock_guard lock(all.mutex);
  return all.logs;
}

const EventLog* record_presence() {
  const Fiber& fiber = this_fiber();
  ThreadRecorder& own = recorder_of(fiber);
  own.record({.type = EventType::present});
  return fiber.pooled || fiber.thread->is_worker ? nullptr : &own.log();
}

}  // namespace weft::detail::profiling
