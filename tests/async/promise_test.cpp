#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::promise_test {

using Box = std::unique_ptr<int>;
using Shared = std::shared_ptr<int>;

static_assert(std::is_move_constructible_v<Promise<int>> && !std::is_copy_constructible_v<Promise<int>>);
static_assert(std::is_copy_constructible_v<Future<Box>>);
static_assert(std::is_same_v<decltype(std::declval<Future<int>&>().get()), const int&>);
static_assert(std::is_same_v<decltype(std::declval<Future<int>>().get()), int>);

WEFT_SUITE(Promises);

TEST_P(Promises, SettingOneReleasesJobsAndThreadsWhichAllSeeTheSameValue) {
  Promise<int> promise;
  const Future<int> future = promise.get_future();
  EXPECT_EQ(future.wait_for(moment), Outcome::pending);
  EXPECT_TRUE(!future.is_ready() && future.outcome() == Outcome::pending);
  const Action waiter = [&future, copy = future] {
    EXPECT_TRUE(copy.get() == 7 && &copy.get() == &future.get());
  };
  RawJobs waiters;
  waiters.start_many(10, waiter);
  until_parked(10);
  std::thread outsider(waiter);
  promise.set_value(7);
  EXPECT_TRUE(future.is_ready() && future.outcome() == Outcome::done && future.handle().is_finished());
  outsider.join();
}

TEST_P(Promises, AFutureThatLooksReadyHasItsValue) {
  for (int round = 0; round < 300; ++round) {
    Promise<Box> promise;
    const Future<Box> future = promise.get_future();
    schedule(
        [&round, setter = std::move(promise)]() mutable { setter.set_value(std::make_unique<int>(round)); });
    run_until([&] { return future.is_ready(); });
    ASSERT_EQ(*future.get(), round);
  }
}

TEST_P(Promises, TheWaiterMayDestroyThePromiseWhileItIsStillBeingSet) {
  for (int round = 0; round < 2000; ++round) {
    const auto promise = std::make_unique<Promise<int>>();
    const Future<int> future = promise->get_future();
    schedule([setter = promise.get()] { setter->set_value(7); });
    ASSERT_EQ(round % 2 == 0 ? future.wait() : future.wait_for(forever), Outcome::done);
  }
}

TEST_P(Promises, HoldersMayEndInAnyOrderAndTheLastTakesTheValueAlong) {
  for (const char* order : {"pfc", "pcf", "fpc", "fcp", "cpf", "cfp"}) {
    const Shared token = std::make_shared<int>(1);
    int continued = 0;
    auto promise = std::make_unique<Promise<Shared>>();
    Future<Shared> future = promise->get_future();
    Future<void> continuation = future.then([&](const Shared& value) { continued += *value; });
    for (const char holder : std::string(order)) {
      if (holder == 'p') {
        promise->set_value(token);
        promise.reset();
      } else if (holder == 'f') {
        future = {};
      } else {
        continuation = {};
      }
    }
    wait_all();
    EXPECT_TRUE(continued == 1 && token.use_count() == 1) << order;
  }
}

TEST_P(Promises, OneThatIsDroppedOrOverwrittenUnsetCancelsItsFutureAndAMoveDoesNot) {
  Promise<int> promise;
  const Future<int> overwritten = promise.get_future();
  promise = Promise<int>();
  EXPECT_EQ(overwritten.outcome(), Outcome::cancelled);

  const Future<int> dropped = promise.get_future();
  auto moved = std::make_unique<Promise<int>>(std::move(promise));
  RawJobs waiter;
  waiter.start([&] { EXPECT_EQ(dropped.wait(), Outcome::cancelled); });
  until_parked(1);
  moved.reset();
}

TEST_P(Promises, CancellingTheFutureOnlyTellsThePromise) {
  auto promise = std::make_unique<Promise<int>>();
  const Future<int> future = promise->get_future();
  EXPECT_FALSE(promise->cancelled());
  future.handle().cancel();
  EXPECT_TRUE(promise->cancelled() && stays_pending(future.handle()));
  promise.reset();
  EXPECT_EQ(future.wait(), Outcome::cancelled);
}

TEST_P(Promises, AFailureTravelsToJobsAndIsLostIfNobodyLooks) {
  {
    Promise<int> seen;
    const JobHandle job = schedule({.after = seen.get_future()}, must_not_run);
    seen.fail("no such file");
    EXPECT_TRUE(is_skipped(job, Outcome::failed, {"no such file"}));
    Promise<int> unseen;
    const Future<int> ignored = unseen.get_future();
    unseen.fail("disk full");
  }
  shutdown();
  diagnostics().expect_one(Kind::lost_failure, {"disk full"});
}

TEST_P(Promises, AndFuturesOutliveTheScheduler) {
  Promise<int> unset;
  const Future<int> continuation = unset.get_future().then([](int value) { return value; });
  const Future<int> finished = async([] { return 7; });
  finished.wait();
  shutdown(Shutdown::cancel);
  EXPECT_EQ(async(must_not_run).wait(), Outcome::cancelled);
  stop();
  EXPECT_TRUE(finished.get() == 7 && continuation.outcome() == Outcome::cancelled);
  unset.set_value(1);
  EXPECT_EQ(continuation.wait(), Outcome::cancelled);
}

TEST(EmptyFuture, IsCancelled) {
  const Future<int> empty;
  EXPECT_TRUE(empty.is_ready());
  EXPECT_EQ(empty.wait(), Outcome::cancelled);
  EXPECT_EQ(empty.handle().outcome(), Outcome::cancelled);
}

TEST_P(Promises, AnRvalueGivesACopyWhileOthersHoldTheValueAndElseMovesIt) {
  using Bytes = std::vector<char>;
  Future<Bytes> future = async([] { return Bytes(100); });
  const char* const original = future.get().data();
  const Bytes copy = Future<Bytes>(future).get();
  EXPECT_TRUE(copy.size() == 100 && copy.data() != original && future.get().data() == original);
  const Bytes moved = std::move(future).get();
  EXPECT_TRUE(moved.data() == original);
  EXPECT_EQ(*async([] { return std::make_unique<int>(7); }).get(), 7);
}

#if WEFT_EXCEPTIONS
static_assert(std::is_base_of_v<std::exception, Failure> && std::is_base_of_v<std::exception, Cancelled>);

TEST_P(Promises, GetWithoutAValueThrows) {
  Promise<int> throwing;
  const Future<int> thrown = throwing.get_future();
  throwing.set_exception(std::make_exception_ptr(std::out_of_range("no such bone")));
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { thrown.wait(); }), "no such bone");
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { (void)thrown.get(); }), "no such bone");
  EXPECT_TRUE(thrown.outcome() == Outcome::failed && mentions(thrown.handle().error(), {"no such bone"}));

  EXPECT_TRUE(mentions(thrown_by<Failure>([] { async(failing("bad header")).get(); }), {"bad header"}));
  EXPECT_THROW((void)Future<int>().get(), Cancelled);
}
#else
TEST(PromisesDeathTest, GetWithoutAValue) {
  expect_misuse(Kind::no_value, {"decode", "bad header"},
                [] { async({.name = "decode"}, failing("bad header")).get(); });
  expect_misuse(Kind::no_value, {}, [] { (void)Future<int>().get(); });
}
#endif

TEST(PromisesDeathTest, ReadingAMovedValue) {
  expect_misuse(Kind::no_value, {"decode"}, [] {
    const Future<Box> future = async({.name = "decode"}, [] { return std::make_unique<int>(7); });
    const Box taken = Future<Box>(future).get();
    (void)future.get();
  });
}

TEST(PromisesDeathTest, SettingTwice) {
  for (const int way : {0, 1, 2}) {
    expect_misuse(Kind::promise_misuse, {}, [way] {
      Promise<int> promise;
      const Future<int> future = promise.get_future();
      way == 1 ? promise.fail("first") : promise.set_value(1);
      way == 2 ? promise.fail("second") : promise.set_value(2);
    });
  }
}

}  // namespace weft::test::promise_test
