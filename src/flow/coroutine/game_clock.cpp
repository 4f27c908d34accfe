#include "weft/game_clock.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "base/report.hpp"
#include "flow/coroutine/game_clock_state.hpp"
#include "flow/coroutine/object_waits.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft {
namespace detail {
namespace {

constexpr WideNanoseconds longest_game = std::chrono::years(100);

// Takes out all that is due by `time`, in the order in which it is to go on.
Chain<Waiter> take_due(GameClockState& clock, QueueLock& lock, std::int64_t time) {
  Chain<Waiter> delayed;
  auto& delays = clock.delays;
  for (; !delays.empty() && delays.begin()->first.first <= time; delays.erase(delays.begin()))
    delayed.push_back(*delays.begin()->second);
  lock.also_wake(delayed);
  lock.release_all();
  return lock.take_released();
}

}  // namespace
}  // namespace detail

GameClock::GameClock(const char* name) : state_(new detail::GameClockState{name}) {}

GameClock::~GameClock() {
  using namespace detail;
  if (is_work_abandoned()) return;  // Its coroutines may still be running.
  const Chain<Waiter> waiters = [&] {
    QueueLock lock(state_->frames);
    return take_due(*state_, lock, INT64_MAX);
  }();
  for (Waiter* waiter = waiters.first; waiter != nullptr; waiter = waiter->next)
    object_wait_of(*static_cast<Edge*>(waiter)->stack).is_granted = false;
  wake_all(waiters);
  delete state_;
}

void GameClock::advance_by(detail::WideNanoseconds step) {
  using namespace detail;
  const Checkpoints checkpoints({"advances game clock", state_->name});
  if (!(step.count() >= 0) || step + now() > longest_game) {
    abort_with(Misuse::bad_argument, {named("game clock", state_->name), " is advanced by ",
                                      std::to_string(static_cast<double>(step.count()) / 1e9),
                                      " s. A step is 0 or more, and all of them come to at most 100 years."});
  }
  report_signal(WaitReason::Kind::game_clock, &state_->frames);
  QueueLock lock(state_->frames);
  ++lock.value;
  state_->time += std::llround(step.count());
  lock.also_wake(take_due(*state_, lock, state_->time));
}

std::chrono::nanoseconds GameClock::now() const { return std::chrono::nanoseconds(state_->time); }

std::uint64_t GameClock::frame() const { return static_cast<std::uint64_t>(state_->frames.value()); }

detail::PlainWait GameClock::delay_by(detail::WideNanoseconds time) {
  using namespace detail;
  const std::int64_t length = time.count() > 0 ? std::llround(std::min(time, longest_game).count()) : 0;
  return {{ObjectWait::Kind::game_time, &state_->frames, state_->name, state_->time + length, state_}};
}

detail::PlainWait GameClock::next_frame() {
  return {{detail::ObjectWait::Kind::game_frame, &state_->frames, state_->name, state_->frames.value() + 1,
           state_}};
}

}  // namespace weft
