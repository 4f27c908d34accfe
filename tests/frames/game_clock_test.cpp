#include <chrono>
#include <cmath>
#include <optional>
#include <vector>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::game_clock_test {

using namespace std::chrono_literals;

WEFT_SUITE(GameClocks);

Task<> note_after(GameClock* clock, std::chrono::milliseconds time, Trace* trace, char letter) {
  co_await clock->delay(time);
  trace->add(letter);
}

Task<> count_frames(GameClock* clock, int* frames) {
  for (;; ++*frames) co_await clock->next_frame();
}

TEST_P(GameClocks, DelaysFollowPauseAndSlowMotionAndEndInOrder) {
  ThreadQueue scripts("scripts");
  GameClock clock;
  Trace trace;
  int frames = 0;
  for (const auto& [time, letter] : {std::pair(30ms, 'd'), {20ms, 'b'}, {20ms, 'c'}, {-5ms, 'a'}})
    launch_detached({.thread = &scripts}, note_after(&clock, time, &trace, letter));
  const Future<void> counter = launch({.thread = &scripts}, count_frames(&clock, &frames));
  scripts.pump();
  for (const std::chrono::duration<double> step : {0.0s, 0.0s, 0.0195s, 0.0s, 0.001s, 1.0s}) {
    clock.advance(step);
    scripts.pump();
    trace.add('.');
  }
  EXPECT_EQ(trace.text(), "a....bc.d.");
  EXPECT_EQ(frames, 6);
  EXPECT_EQ(clock.frame(), 6U);
  EXPECT_EQ(clock.now(), 1'020'500us);
  counter.cancel();
  EXPECT_EQ(counter.wait(), Outcome::cancelled);
}

TEST_P(GameClocks, ScriptsEndWhenTheyAreCancelledOrTheClockIsDestroyed) {
  ThreadQueue scripts("scripts");
  std::optional<GameClock> clock(std::in_place, "game time");
  Trace trace;
  int frames = 0;
  std::vector<Future<void>> delayed;
  while (delayed.size() < 3)
    delayed.push_back(launch({.name = "script", .thread = &scripts}, note_after(&*clock, 1s, &trace, 'x')));
  const Future<void> counter = launch({.thread = &scripts}, count_frames(&*clock, &frames));
  scripts.pump();
  EXPECT_TRUE(
      mentions(dump_state(), {"3 x job \"script\", a coroutine, waits for game clock \"game time\""}));
  delayed[1].cancel();
  EXPECT_EQ(delayed[1].wait(), Outcome::cancelled);
  clock.reset();
  EXPECT_EQ(combine(delayed[0], delayed[2], counter).wait(), Outcome::cancelled);
  EXPECT_EQ(trace.text(), "");
  EXPECT_EQ(frames, 0);
}

TEST_P(GameClocks, ADrainGivesUpOnAClockThatNobodyAdvances) {
  GameClock clock;
  restart_impatient();
  int frames = 0;
  const Future<void> script = launch(count_frames(&clock, &frames));
  shutdown();
  expect_to_have_given_up();
  EXPECT_EQ(script.outcome(), Outcome::cancelled);
}

TEST(ExploredGameClock, ADelayRacesAdvancingAndCancelling) {
  expect_always([] {
    GameClock clock;
    Trace trace;
    const Future<void> kept = launch(note_after(&clock, 2ms, &trace, 'k'));
    const Future<void> cancelled = launch(note_after(&clock, 1ms, &trace, 'c'));
    schedule([cancelled] { cancelled.cancel(); });
    while (!kept.is_ready()) clock.advance(1ms), this_job::yield();
    return (cancelled.wait() == Outcome::done) == (trace.text().size() == 2);
  });
}

TEST(GameClockMisuse, AStepBackwardsOrNotANumber) {
  expect_misuse(Kind::bad_argument, {"\"game time\" is advanced by -1"},
                [] { GameClock("game time").advance(-1s); });
  expect_misuse(Kind::bad_argument, {"nan"}, [] { GameClock().advance(std::chrono::duration<double>(NAN)); });
}

}  // namespace weft::test::game_clock_test
