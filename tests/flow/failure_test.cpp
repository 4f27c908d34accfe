#include <cstddef>
#include <stdexcept>
#include <string>

#include "support/handles.hpp"

namespace weft::test::failure_test {

WEFT_SUITE(Failures);

TEST_P(Failures, TravelToDependentsScheduledBeforeOrAfterAndNowhereElse) {
  Gate gate;
  const JobHandle before = schedule({.after = gate.handle()}, nothing);
  const JobHandle decode = schedule({.after = before}, failing("bad header"));
  const JobHandle sibling = schedule({.after = before}, nothing);
  const JobHandle upload = schedule({.after = decode}, must_not_run);
  const JobHandle draw =
      schedule_parallel(10, {.after = {sibling, upload}}, [](std::size_t) { must_not_run(); });
  gate.open();
  EXPECT_TRUE(is_skipped(draw, Outcome::failed, {"bad header"}));
  EXPECT_TRUE(runs(decode, Outcome::failed, {"bad header"}));
  EXPECT_TRUE(runs(before) && runs(sibling));
  EXPECT_EQ(upload.error(), decode.error());
  EXPECT_TRUE(is_skipped(schedule({.after = upload}, must_not_run), Outcome::failed, {"bad header"}));
  EXPECT_TRUE(ends(combine(sibling, decode), Outcome::failed, {"bad header"}));
}

TEST_P(Failures, WinOverCancellationAndASkippedJobStillWaitsForEveryPredecessor) {
  for (const bool failure_first : {true, false}) {
    Gate gate;
    const JobHandle failed =
        schedule({.after = failure_first ? JobHandle() : gate.handle()}, failing("oops"));
    const JobHandle cancelled =
        failure_first ? schedule({.after = gate.handle()}, must_not_run) : Gate().handle();
    cancelled.cancel();
    const JobHandle job = schedule({.after = {cancelled, failed}}, must_not_run);
    (failure_first ? failed : cancelled).wait();
    EXPECT_TRUE(stays_pending(job));
    gate.open();
    EXPECT_TRUE(is_skipped(job, Outcome::failed, {"oops"}));
  }
}

TEST_P(Failures, AnAlwaysJobRunsAnywayAndHasItsOwnOutcome) {
  const JobHandle failed = schedule(failing("first"));
  const JobHandle clean_up = schedule({.after = {failed, Gate().handle()}, .always = true}, nothing);
  EXPECT_TRUE(runs(schedule({.after = clean_up}, nothing)));
  EXPECT_TRUE(runs(clean_up) && clean_up.error().empty() && failed.is_finished());
  EXPECT_TRUE(
      runs(schedule({.after = failed, .always = true}, failing("second")), Outcome::failed, {"second"}));
  EXPECT_TRUE(runs(failed, Outcome::failed, {"first"}));
}

TEST_P(Failures, OfAChildAreNotItsWaiters) {
  EXPECT_TRUE(runs(schedule([] { EXPECT_TRUE(runs(schedule(failing("child")), Outcome::failed)); })));
}

TEST_P(Failures, OfOneItemFailTheParallelJobAndTheTextIsCopied) {
  const JobHandle skin = schedule_parallel(1000, [](std::size_t i) {
    if (i == 700) {
      this_job::fail("there is no bone with the number " + std::to_string(i));
    }
  });
  EXPECT_TRUE(runs(skin, Outcome::failed, {"there is no bone with the number 700"}));
}

TEST_P(Failures, OneThatNobodyLooksAtIsReportedOnce) {
  schedule({.after = schedule({.name = "decode"}, failing("bad header"))}, must_not_run);
  wait_all();
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"decode", "bad header"});
}

TEST_P(Failures, OneThatIsLookedAtLateOrThroughADependentIsNotLost) {
  {
    const JobHandle by_outcome = schedule(failing("one"));
    const JobHandle by_error = schedule(failing("two"));
    const JobHandle dependent = schedule({.after = schedule(failing("three"))}, must_not_run);
    wait_all();
    EXPECT_EQ(by_outcome.outcome(), Outcome::failed);
    EXPECT_TRUE(mentions(by_error.error(), {"two"}));
    EXPECT_EQ(dependent.wait(), Outcome::failed);
  }
  shutdown();
  EXPECT_FALSE(diagnostics().has(Kind::lost_failure));
}

#if WEFT_EXCEPTIONS
TEST_P(Failures, EveryWaitRethrowsAlsoForDependents) {
  const JobHandle thrower = schedule([] { throw std::out_of_range("no such bone"); });
  const JobHandle dependent = schedule({.after = thrower}, must_not_run);
  on_thread_and_in_job([&] {
    for (const JobHandle& job : {dependent, thrower, combine(dependent, thrower)}) {
      EXPECT_EQ(thrown_by<std::out_of_range>([&] { job.wait(); }), "no such bone");
      EXPECT_TRUE(job.outcome() == Outcome::failed && mentions(job.error(), {"no such bone"}));
    }
  });
}

TEST_P(Failures, AnyTypeMayBeThrownFromAnyItem) {
  const JobHandle job = schedule_parallel(1000, [](std::size_t i) {
    if (i % 100 == 99) {
      throw 42;
    }
  });
  EXPECT_THROW(job.wait(), int);
  EXPECT_FALSE(job.error().empty());
}

TEST_P(Failures, WaitersParkedInCatchBlocksKeepWhatWasRethrownToThem) {
  jobs::Counter missing(20);
  RawJobs catchers;
  for (int i = 0; i < 20; ++i) {
    catchers.start([&missing, text = std::to_string(i)] {
      try {
        schedule([&] { throw std::runtime_error(text); }).wait();
      } catch (const std::runtime_error&) {
        meet(missing);
        EXPECT_EQ(thrown_by([] { throw; }), text);
      }
    });
  }
  catchers.wait();
}
#endif

}  // namespace weft::test::failure_test
