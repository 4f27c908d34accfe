// async, then, when_all and when_any.
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::continuation_test {

using Box = std::unique_ptr<int>;

int seven() { return 7; }
int twice(int value) { return 2 * value; }
Box boxed(int value) { return std::make_unique<int>(value); }
int not_continued(int value) {
  must_not_run();
  return value;
}

/// Promises, and their futures.
struct Batch {
  explicit Batch(std::size_t count) : promises(count) {
    for (Promise<int>& promise : promises) {
      futures.push_back(promise.get_future());
    }
  }

  std::vector<Promise<int>> promises;
  std::vector<Future<int>> futures;
};

WEFT_SUITE(Continuations);

TEST_P(Continuations, PassValuesVoidAndMoveOnlyValuesAlong) {
  on_thread_and_in_job([] {
    Future<void> middle = async(seven).then(twice).then(boxed).then([](Box box) { EXPECT_EQ(*box, 14); });
    EXPECT_EQ(std::move(middle).then(seven).get(), 7);
  });
}

TEST_P(Continuations, OnAnLvalueAllSeeTheOneValue) {
  const Future<Box> source = async(seven).then(boxed);
  const auto address = [](const Box& box) { return box.get(); };
  const Future<int*> first = source.then(address);
  const Future<int*> second = source.then(address);
  EXPECT_TRUE(first.get() == second.get() && first.get() == source.get().get() && *source.get() == 7);
}

TEST_P(Continuations, OnAnRvalueLeaveTheValueToOthersWhoHoldIt) {
  const std::string text(100, 'x');
  const Future<std::string> source = async([&] { return std::string(text); });
  const auto consume = [](std::string&& value) { return std::string(std::move(value)); };
  EXPECT_TRUE(Future<std::string>(source).then(consume).get() == text && source.get() == text);
}

TEST_P(Continuations, AreAlwaysJobs) {
  const BusyWorkers busy;
  on_thread_and_in_job([] {
    Batch batch(1);
    const Future<int> before = batch.futures[0].then(twice);
    batch.promises[0].set_value(1);
    const Future<int> after = batch.futures[0].then(twice);
    EXPECT_FALSE(before.handle().ran() || after.handle().ran());
    EXPECT_EQ(before.get() + after.get(), 4);
  });
}

/// So many more links, of which only the last has a future.
Future<int> extended(Future<int> chain, int links) {
  for (; links > 0; --links) chain = std::move(chain).then([](int count) { return count + 1; });
  return chain;
}

TEST_P(Continuations, ALinkWhoseHandleIsGoneStillReleasesAllThatWaitForIt) {
  Promise<int> start;
  Future<int> chain = extended(start.get_future(), 3);
  const JobHandle follower = schedule({.after = chain}, nothing);
  chain = extended(std::move(chain), 3);
  start.set_value(0);
  EXPECT_TRUE(runs(follower));
  EXPECT_EQ(chain.get(), 6);
}

TEST_P(Continuations, ALinkWhoseHandleIsGoneKeepsItsAddedDependencyAndItsCancellation) {
  Promise<int> start;
  Gate gate;
  Future<int> chain = extended(start.get_future(), 3);
  ASSERT_EQ(chain.handle().add_dependency(gate.handle()), Link::added);
  const Future<int> middle = extended(std::move(chain), 3);
  chain = extended(middle, 3);
  chain.handle().cancel();
  chain = extended(std::move(chain), 3);
  start.set_value(0);
  EXPECT_TRUE(stays_pending(middle.handle()));
  gate.open();
  EXPECT_EQ(middle.get(), 6);
  EXPECT_TRUE(is_skipped(chain.handle(), Outcome::cancelled));
}

TEST_P(Continuations, ALinkInAChainKeepsItsThreadAndItsFailure) {
  ThreadQueue queue("main");
  const auto on_main = [main = os_thread()](int count) {
    EXPECT_EQ(os_thread(), main);
    return count;
  };
  const auto fail = [](int count) {
    this_job::fail("at " + std::to_string(count));
    return count;
  };
  Promise<int> start;
  Future<int> chain = extended(start.get_future(), 3).then({.thread = &queue}, on_main);
  chain = extended(extended(std::move(chain), 3).then(fail), 3);
  start.set_value(0);
  EXPECT_TRUE(is_skipped(chain.handle(), Outcome::failed, {"at 6"}));
}

TEST_P(Continuations, AChainMayGrowWhileItRuns) {
  for (int round = 0; round < 100; ++round) {
    Future<int> chain = async(seven);
    for (int i = 0; i < 20; ++i) {
      schedule({.after = chain}, nothing);
      chain = extended(std::move(chain), 10);
    }
    ASSERT_EQ(chain.get(), 207);
  }
}

TEST_P(Continuations, TakeJobOptions) {
  ThreadQueue queue("main");
  Tracked<int> total("total", 0);
  Gate gate;
  const Future<int> source = async({.name = "load", .writes = total}, [&] { return total.write() = 3; });
  const Future<void> added =
      source.then({.name = "add", .after = gate.handle(), .writes = total, .thread = &queue}, [&](int value) {
        EXPECT_TRUE(std::string(this_job::name()) == "add" && !is_worker_thread());
        total.write() += value;
      });
  const JobHandle reader = schedule({.reads = total}, [&] { EXPECT_EQ(total.read(), 6); });
  source.wait();
  EXPECT_EQ(queue.pump(), 0U);
  gate.open();
  EXPECT_TRUE(runs(schedule({.after = {source, reader, added}}, nothing)));
}

TEST_P(Continuations, AReturnedFutureIsUnwrappedWithItsValueOrOutcome) {
  Batch inner(3);
  std::vector<Future<int>> outer;
  outer.reserve(inner.futures.size());
  for (const Future<int>& future : inner.futures) {
    outer.push_back(async(nothing).then([future] { return future; }));
  }
  EXPECT_TRUE(stays_pending(outer[0].handle()));
  inner.promises[0].set_value(7);
  inner.promises[1].fail("no such file");
  inner.promises.pop_back();
  EXPECT_EQ(outer[0].get(), 7);
  EXPECT_TRUE(ends(outer[1].handle(), Outcome::failed, {"no such file"}));
  EXPECT_TRUE(ends(outer[2].handle(), Outcome::cancelled));
  EXPECT_EQ(*async(seven).then([](int) { return async(seven).then(boxed); }).get(), 7);
}

TEST_P(Continuations, AreSkippedForAFailureOrCancellationWhichNeverGoesBack) {
  Batch batch(2);
  const Future<int> failed = batch.futures[0].then(not_continued).then(not_continued);
  const Future<int> cancelled = batch.futures[1].then(not_continued);
  const Future<int> behind = cancelled.then(not_continued);
  const Future<int> sibling = batch.futures[1].then(twice);
  cancelled.handle().cancel();
  EXPECT_FALSE(batch.promises[1].cancelled());
  batch.promises[0].fail("no such file");
  batch.promises[1].set_value(4);
  EXPECT_TRUE(is_skipped(failed.handle(), Outcome::failed, {"no such file"}));
  EXPECT_TRUE(is_skipped(behind.handle(), Outcome::cancelled));
  EXPECT_EQ(sibling.get(), 8);
}

TEST_P(Continuations, CapturesAndTheValueOfAFailedJobAreDestroyed) {
  bool capture_destroyed = false;
  bool value_destroyed = false;
  {
    const Future<std::shared_ptr<void>> future =
        async(nothing).then([&, capture = slow_to_destroy(capture_destroyed)] {
          this_job::fail("oops");
          return slow_to_destroy(value_destroyed);
        });
    EXPECT_EQ(future.wait_for(forever), Outcome::failed);
    EXPECT_TRUE(capture_destroyed);
  }
  stop();
  EXPECT_TRUE(value_destroyed);
}

#if WEFT_EXCEPTIONS
TEST_P(Continuations, AnExceptionReachesTheEndOfTheChainOrIsReportedLost) {
  const auto thrower = [](int) -> int { throw std::out_of_range("no such bone"); };
  const Future<int> last = async(seven).then(thrower).then(not_continued);
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { (void)last.get(); }), "no such bone");
  (void)async(seven).then({.name = "retarget"}, thrower);
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"retarget", "no such bone"});
}
#endif

TEST(ContinuationWithWorkers, AnIdleWorkerTakesItWhileTheSetterKeepsBusy) {
  const CheckedScheduler scheduler(2);
  Batch batch(1);
  const Future<int> continuation = batch.futures[0].then(twice);
  const JobHandle setter = schedule([&] {
    batch.promises[0].set_value(1);
    block_until([&] { return continuation.is_ready(); });
  });
  EXPECT_EQ(setter.wait_for(forever), Outcome::done);
}

WEFT_SUITE(Gathering);

TEST_P(Gathering, WhenAllMakesATupleOfMixedFutures) {
  const Future<int> kept = async(seven);
  auto all = when_all(kept, async(nothing), kept.then(boxed));
  static_assert(std::is_same_v<decltype(all), Future<std::tuple<int, std::monostate, Box>>>);
  const auto [number, none, box] = std::move(all).get();
  EXPECT_TRUE(number == 7 && *box == 7 && kept.get() == 7);
}

TEST_P(Gathering, WhenAllKeepsAVectorsOrder) {
  Batch batch(3);
  batch.futures.push_back(batch.futures[0]);
  const Future<std::vector<int>> all = when_all(batch.futures);
  batch.promises[2].set_value(30);
  batch.promises[0].set_value(10);
  EXPECT_TRUE(stays_pending(all.handle()));
  batch.promises[1].set_value(20);
  EXPECT_EQ(all.get(), (std::vector{10, 20, 30, 10}));
  EXPECT_TRUE(when_all(std::vector<Future<int>>()).get().empty());
}

TEST_P(Gathering, WhenAllTakesVectorsOfVoidAndOfMoveOnlyValues) {
  Trace trace;
  const Future<void> all = when_all(std::vector{async(trace.step('x')), async(trace.step('x'))});
  EXPECT_TRUE(all.wait() == Outcome::done && trace.text() == "xx");
  std::vector<Future<Box>> boxes;
  boxes.push_back(async(seven).then(boxed));
  EXPECT_EQ(*when_all(std::move(boxes)).get().at(0), 7);
}

TEST_P(Gathering, WhenAllWaitsForEveryOneAndFailureWins) {
  Batch batch(3);
  const JobHandle all = when_all(batch.futures).handle();
  const JobHandle unfailed = when_all(batch.futures[0], batch.futures[2]).handle();
  batch.promises.pop_back();
  batch.promises[1].fail("no such file");
  EXPECT_TRUE(stays_pending(all) && stays_pending(unfailed));
  batch.promises[0].set_value(1);
  EXPECT_TRUE(ends(all, Outcome::failed, {"no such file"}));
  EXPECT_TRUE(ends(unfailed, Outcome::cancelled));
}

TEST_P(Gathering, WhenAnyGivesTheFirstToFinishHoweverItEndsAndTheOthersGoOn) {
  for (const bool fails : {false, true}) {
    Batch batch(3);
    const Future<std::size_t> first = when_any(batch.futures);
    EXPECT_TRUE(stays_pending(first.handle()));
    fails ? batch.promises[2].fail("oops") : batch.promises[2].set_value(1);
    batch.promises[0].set_value(2);
    EXPECT_EQ(first.get(), 2U);
    EXPECT_EQ(batch.futures[2].outcome(), fails ? Outcome::failed : Outcome::done);
    EXPECT_EQ(when_any(std::vector{batch.futures[1], batch.futures[0]}).get(), 1U);
    EXPECT_FALSE(batch.promises[1].cancelled());
    batch.promises[1].set_value(3);
    EXPECT_EQ(batch.futures[1].get(), 3);
  }
}

TEST_P(Gathering, WhenAnyOfRacingJobsNamesOneThatHasFinished) {
  for (int round = 0; round < 500; ++round) {
    const std::vector<Future<int>> racers{async(seven), async(seven), async(seven)};
    ASSERT_TRUE(racers.at(when_any(racers).get()).is_ready());
  }
}

// Waiting for any one of them does not make a racer work that the wait cannot end without.
TEST_P(Gathering, AWaitForWhenAnyIsNotTrappedBeneathALoser) {
  const BusyWorkers busy;
  on_thread_and_in_job([] {
    jobs::Counter wait_returned(1);
    const Action loser = [&] { wait_returned.wait(); };
    const std::vector<Future<void>> racers{async(loser), async(nothing), async(loser)};
    EXPECT_EQ(when_any(racers).get(), 1U);
    wait_returned.decrement();
    when_all(racers).wait();
  });
}

}  // namespace weft::test::continuation_test
