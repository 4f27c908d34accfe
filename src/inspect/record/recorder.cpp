#include "inspect/record/recorder.hpp"

#include <chrono>
#include <mutex>

#include "base/immortal.hpp"
#include "inspect/record/thread_recorder.hpp"
#include "weft/this_job.hpp"

namespace weft::detail::profiling {
namespace {

using EventType = LogEvent::Type;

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

void record_here(const LogEvent& event, const char* name = nullptr) {
  recorder_of(this_fiber()).record(event, name);
}

LogEvent event_about(EventType type, const void* object, WaitReason::Kind kind = {}) {
  return {.value = word_of(object), .type = type, .kind = static_cast<std::uint8_t>(kind)};
}

void record_permits(EventType type, const Permits& permits) {
  LogEvent event = event_about(type, permits.lock, permits.kind);
  if (permits.kind != WaitReason::Kind::mutex && permits.kind != WaitReason::Kind::shared_mutex)
    event.more = {static_cast<Word>(permits.count), static_cast<Word>(permits.free)};
  event.flags = flag_if(permits.is_shared, LogEvent::is_shared) | flag_if(permits.is_try, LogEvent::is_try) |
                flag_if(permits.is_new, LogEvent::is_new);
  record_here(event, permits.name);
}

WEFT_NOINLINE void submit_in_full(Fiber& fiber, const void* id) { recorder_of(fiber).submit(fiber, id); }

class Recorder final : public Observer {
 public:
  void submitted(Fiber& fiber, const void* id) override {
    auto* const own = static_cast<ThreadRecorder*>(fiber.thread->recorder);
    if (own == nullptr || !own->try_submit_another(fiber, id)) submit_in_full(fiber, id);
  }
  void depends(const void* earlier, const void* later) override {
    record_here({.value = word_of(later), .more = {word_of(earlier)}, .type = EventType::depends});
  }
  void declares(const void* id, const DataUse& use) override {
    record_here({.value = word_of(id),
                 .more = {word_of(use.resource), use.begin, ~use.end},
                 .type = EventType::declares,
                 .flags = flag_if(use.writes, LogEvent::writes)},
                use.name);
  }
  void launched(const void* run, std::uint64_t graph, std::size_t overlap) override {
    record_here({.value = word_of(run), .more = {graph, overlap}, .type = EventType::launched});
  }
  void conflicts(const void* earlier, const void* later, const DataUse& use) override {
    record_here({.value = word_of(later),
                 .more = {word_of(earlier)},
                 .type = EventType::depends,
                 .flags = flag_if(use.writes, LogEvent::writes)},
                use.name);
  }
  void released(const void* id) override { record_here(event_about(EventType::released, id)); }

  void began(Fiber& fiber, const detail::Unit& unit) override { recorder_of(fiber).begin(unit); }
  void ended(Fiber& fiber) override { recorder_of(fiber).end(); }

  void waits(Fiber& fiber, const WaitReason& reason) override {
    recorder_of(fiber).record(event_about(EventType::waits, &fiber, reason.kind), reason.name);
  }
  void continues(Fiber& fiber) override {
    if (!fiber.can_park()) recorder_of(fiber).expire_usage();
    record_here(event_about(EventType::continues, &fiber));
  }
  void wakes(Fiber& waiter) override { record_here(event_about(EventType::wakes, &waiter)); }
  void suspends(const WaitReason& reason) override {
    record_here(event_about(EventType::suspends, nullptr, reason.kind), reason.name);
  }
  void spins() override { record_here({.type = EventType::spins}); }

  void signals(WaitReason::Kind kind, const void* object) override {
    record_here(event_about(EventType::signals, object, kind));
  }
  void awaited(WaitReason::Kind kind, const void* object) override {
    record_here(event_about(EventType::awaited, object, kind));
  }
  void slept_until(Deadline deadline) override {
    const Deadline present = now();
    if (present < deadline) return;  // It was cancelled.
    const std::chrono::nanoseconds late = present - deadline;
    record_here({.value = static_cast<Word>(late.count()), .type = EventType::slept});
  }
  void polled(const void* id) override { record_here(event_about(EventType::polled, id)); }
  void acquired(const Permits& permits) override { record_permits(EventType::acquired, permits); }
  void releases(const Permits& permits) override { record_permits(EventType::releases, permits); }

  void stole(unsigned, unsigned victim) override { record_here({.value = victim, .type = EventType::stole}); }
  void fell_asleep(unsigned) override { record_here({.type = EventType::fell_asleep}); }
  void woke_up(unsigned) override {
    recorder_of(this_fiber()).expire_usage();
    record_here({.type = EventType::woke_up});
  }
};

constinit Recorder the_recorder;

}  // namespace

Observer& recorder() { return the_recorder; }

std::vector<EventLog*> event_logs() {
  auto& all = immortal<ThreadRecorders>();
  const std::lock_guard lock(all.mutex);
  return all.logs;
}

Presence record_presence() {
  const Fiber& fiber = this_fiber();
  const Job* const job = fiber.current->job;
  const bool is_plain = !fiber.pooled && !fiber.thread->is_worker;
  ThreadRecorder& own = recorder_of(fiber);
  own.expire_usage();
  own.record({.type = EventType::present, .flags = flag_if(fiber.pooled, LogEvent::in_job)},
             job != nullptr ? this_job::name() : nullptr);
  return {own.log().time_of_last(), is_plain ? &own.log() : nullptr};
}

void record_usage() { recorder_of(this_fiber()).record_usage(); }

}  // namespace weft::detail::profiling
