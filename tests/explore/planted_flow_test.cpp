// Planted bugs in programs made of handles, graphs, futures and coroutines.
#include "explore/exploring.hpp"

namespace weft::test::planted_flow_test {

TEST(PlantedBug, MissingDependency) {
  expect_planted({"returned false", "\"sum\" starts"}, [](bool bug) {
    int left = 0, right = 0, sum = 0;
    const JobHandle first = schedule([&] { left = 1; });
    const JobHandle second = schedule([&] { right = 2; });
    schedule({.name = "sum", .after = {first, bug ? first : second}}, [&] { sum = left + right; });
    wait_all();
    return sum == 3;
  });
}

TEST(PlantedBug, MissingEdgeInAGraph) {
  expect_planted({"returned false", "\"draw\" starts"}, [](bool bug) {
    int position = 0, drawn = 0;
    TaskGraph frame;
    const Node input = frame.add("input", [] {});
    const Node move = frame.add("move", [&] { position = 1; }).after(input);
    frame.add("draw", [&] { drawn = position; }).after(bug ? input : move);
    return frame.run() == Outcome::done && drawn == 1;
  });
}

TEST(PlantedBug, ReadBeforeTheWriterHasFinished) {
  expect_planted({"weft: warning", "resource \"score\"", "job \"award\""}, [](bool bug) {
    Tracked<int> score("score", 0);
    Event written;
    const JobHandle award = schedule({.name = "award", .writes = score}, [&] {
      score.write() = 1;
      written.set();
    });
    written.wait();
    if (!bug) award.wait();
    const int seen = score.read();
    award.wait();
    return seen == 1;
  });
}

TEST(PlantedBug, PromiseSetByBothRacers) {
  expect_planted({"weft: error", "already set"}, [](bool bug) {
    Promise<int> winner;
    const Future<int> result = winner.get_future();
    Semaphore prize(1);
    const auto race = [&] {
      if (bug ? !result.is_ready() : prize.try_acquire()) winner.set_value(1);
    };
    together(race, race);
    return result.get() == 1;
  });
}

TEST(PlantedBug, CleanUpSkippedByACancellation) {
  expect_planted({"returned false"}, [](bool bug) {
    bool open = false;
    const JobHandle load = schedule([&] { open = !this_job::cancelled(); });
    const JobHandle parse = schedule({.after = load}, [] {});
    schedule({.after = parse, .always = !bug}, [&] { open = false; });
    parse.cancel();
    wait_all();
    return !open;
  });
}

Task<> deposit(Cell* balance, Semaphore* turn) {
  if (turn != nullptr) turn->acquire();
  const int before = balance->load();
  co_await resume_on(Priority::normal);
  balance->store(before + 1);
  if (turn != nullptr) turn->release();
}

TEST(PlantedBug, LostUpdateAcrossACoAwait) {
  expect_planted({"returned false"}, [](bool bug) {
    Cell balance;
    Semaphore turn(1);
    for (int i = 0; i < 2; ++i) launch_detached(deposit(&balance, bug ? nullptr : &turn));
    wait_all();
    return balance.load() == 2;
  });
}

}  // namespace weft::test::planted_flow_test
