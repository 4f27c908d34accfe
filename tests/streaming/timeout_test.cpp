// Future::cancel, Promise::on_cancel and with_timeout.
#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

// NOLINTBEGIN(*-avoid-capturing-lambda-coroutines): a job keeps such a lambda until its task has ended.
namespace weft::test::timeout_test {

WEFT_SUITE(Cancelling);

TEST_P(Cancelling, AFutureCanBeCancelledAndSaysWhyItFailed) {
  const Future<void> sleeper = async(await_cancellation), failed = async(failing("bad file"));
  sleeper.cancel();
  EXPECT_EQ(sleeper.wait(), Outcome::cancelled);
  EXPECT_EQ(sleeper.error(), "");
  failed.wait();
  EXPECT_EQ(failed.error(), "bad file");
  Future<int>().cancel();
}

TEST_P(Cancelling, TheCallbackRunsOnceOrAtOnceButNotAfterTheEnd) {
  int calls = 0;
  const auto capture = std::make_shared<int>();
  const auto count = [&calls, capture] { ++calls; };
  Promise<int> early, late, set;
  early.on_cancel(count);
  early.get_future().cancel();
  early.get_future().cancel();
  EXPECT_EQ(calls, 1);
  EXPECT_FALSE(early.get_future().is_ready());

  late.get_future().cancel();
  late.on_cancel(count);
  EXPECT_EQ(calls, 2);

  set.on_cancel(count);
  set.set_value(7);
  set.get_future().cancel();
  set.on_cancel(count);
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(set.get_future().get(), 7);
  EXPECT_EQ(capture.use_count(), 2);
}

TEST_P(Cancelling, TheCallbackMaySetOrDropThePromiseWhichEndsAfterIt) {
  auto promise = std::make_unique<Promise<int>>();
  const Future<int> future = promise->get_future();
  promise->on_cancel([&] {
    promise->fail("withdrawn");
    promise.reset();
    EXPECT_FALSE(future.is_ready());
  });
  future.cancel();
  EXPECT_EQ(future.outcome(), Outcome::failed);
  EXPECT_EQ(future.error(), "withdrawn");
}

TEST_P(Cancelling, ShutdownCallsTheCallback) {
  std::optional<Promise<int>> request(std::in_place);
  request->on_cancel([&] { request.reset(); });
  shutdown(Shutdown::cancel);
  EXPECT_FALSE(request);
}

TEST(ExploredOnCancel, TheFutureNeverEndsWhileTheCallbackRuns) {
  expect_always([] {
    Promise<int> promise;
    const Future<int> future = promise.get_future();
    bool is_running = false, was_running = true;
    promise.on_cancel([&] { is_running = true, static_cast<void>(future.is_ready()), is_running = false; });
    together([&] { future.cancel(); }, [&] { promise.set_value(1); },
             [&] { future.wait(), was_running = is_running; });
    return !was_running && future.get() == 1;
  });
}

TEST(OnCancelMisuse, ASecondCallback) {
  expect_misuse(Kind::promise_misuse, {"on_cancel twice"}, [] {
    Promise<int> promise;
    promise.on_cancel(nothing);
    promise.on_cancel(nothing);
  });
}

WEFT_SUITE(Timeouts);

TEST_P(Timeouts, AFutureThatIsInTimePassesOnItsOutcomeAndLeavesNoTimer) {
  EXPECT_EQ(**with_timeout(async([] { return std::make_unique<int>(7); }), forever).get(), 7);
  EXPECT_TRUE(with_timeout(async(nothing), forever).get());
  EXPECT_TRUE(
      ends(with_timeout(async(failing("bad file")), forever).handle(), Outcome::failed, {"bad file"}));
  EXPECT_EQ(with_timeout(Future<int>(), forever).wait(), Outcome::cancelled);
#if WEFT_EXCEPTIONS
  const Future<int> thrower = async([]() -> int { throw std::range_error("thrown"); });
  EXPECT_EQ(thrown_by<std::range_error>([&] { with_timeout(thrower, forever).wait(); }), "thrown");
#endif
  wait_all();
}

TEST_P(Timeouts, AFutureThatIsLateIsCancelledAndNotWaitedFor) {
  Promise<int> request;
  EXPECT_EQ(with_timeout(request.get_future(), moment).get(), std::nullopt);
  EXPECT_TRUE(request.cancelled());
}

TEST_P(Timeouts, CancellingTheResultCancelsTheFuture) {
  const auto result = with_timeout(async(await_cancellation), forever);
  result.cancel();
  EXPECT_EQ(result.wait(), Outcome::cancelled);
}

Task<int> write_after(Tracked<int>* data, std::chrono::milliseconds time,
                      std::shared_ptr<void> capture = {}) {
  const std::shared_ptr<void> local = std::move(capture);
  co_await delay(time);
  co_return ++data->write();
}

TEST_P(Timeouts, ATaskHasItsAwaitersDataAndThreadAndHasEndedWhenItIsLate) {
  ThreadQueue queue("main");
  Tracked<int> data("data");
  const std::thread::id owner = os_thread();
  bool destroyed = false;
  const auto where = []() -> Task<std::thread::id> { co_return os_thread(); };
  const Future<void> job = async({.writes = data, .thread = &queue}, [&]() -> Task<> {
    const std::optional<int> in_time = co_await with_timeout(write_after(&data, moment), forever);
    EXPECT_EQ(in_time, 1);
    const std::optional<std::thread::id> thread = co_await with_timeout(where(), forever);
    EXPECT_EQ(thread, owner);
    Task<int> slow = write_after(&data, forever, slow_to_destroy(destroyed));
    const std::optional<int> late = co_await with_timeout(std::move(slow), moment);
    EXPECT_EQ(late, std::nullopt);
    EXPECT_TRUE(destroyed);
  });
  EXPECT_EQ(job.wait(), Outcome::done);
}

TEST(Timeout, IsNotHeldUpByTheBackgroundWorkThatItIsToEnd) {
  const CheckedScheduler scheduler(2);
  const auto busy = []() -> Task<> { co_return block_until(this_job::cancelled); };
  const Future<void> loader = async({.priority = Priority::background}, [&]() -> Task<> {
    const auto of_future = with_timeout(launch(busy()), moment);
    co_await of_future;
    co_await with_timeout(busy(), moment);
  });
  EXPECT_NE(loader.wait_for(forever), Outcome::failed);
}

TEST_P(Timeouts, ATasksFailureIsPassedOn) {
  const auto fails = []() -> Task<> { co_return this_job::fail("bad file"); };
  const auto result = launch(with_timeout(fails(), forever));
  wait_all();
  EXPECT_EQ(result.error(), "bad file");
}

Task<> sleep_holding(std::shared_ptr<int> capture, std::chrono::microseconds time) {
  co_await delay(time);
  ++*capture;
}

TEST(ExploredTimeout, ATaskRacesItsTimerAndACancellation) {
  using namespace std::chrono_literals;
  expect_always([] {
    const auto calls = std::make_shared<int>();
    const auto result = launch(with_timeout(sleep_holding(calls, 20us), 25us));
    schedule([result] { this_job::sleep_for(20us), result.cancel(); });
    const bool has_value = result.wait() == Outcome::done && result.get();
    return calls.use_count() == 1 && (!has_value || *calls == 1);
  });
}

}  // namespace weft::test::timeout_test
// NOLINTEND(*-avoid-capturing-lambda-coroutines)
