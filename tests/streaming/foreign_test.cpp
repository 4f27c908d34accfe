// Tasks that await what weft knows nothing of, and coroutines of another kind that await futures.
#include <coroutine>
#include <memory>
#include <optional>
#include <stdexcept>
#include <thread>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

// NOLINTBEGIN(*-avoid-capturing-lambda-coroutines): a job keeps such a lambda until its task has ended.
namespace weft::test::foreign_test {

WEFT_SUITE(ForeignAwaits);

/// Hands the coroutine to whoever pops it. It can be neither copied nor moved.
struct Handed {
  explicit Handed(Channel<std::coroutine_handle<>>& to) : channel(to) {}
  Handed(const Handed&) = delete;

  static bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> frame) const { channel.push(frame); }
  static std::unique_ptr<std::thread::id> await_resume() {
    return std::make_unique<std::thread::id>(os_thread());
  }

  Channel<std::coroutine_handle<>>& channel;
};

struct Refusing : std::suspend_always {
  static bool await_suspend(std::coroutine_handle<>) { return false; }
  int& await_resume() { return value; }
  int value = 1;
};

struct Transferring : std::suspend_always {
  static std::coroutine_handle<> await_suspend(std::coroutine_handle<> frame) { return frame; }
};

struct WithMember {
  std::suspend_never operator co_await() const { return {}; }
};

struct WithFreeOperator {};
Transferring operator co_await(WithFreeOperator) { return {}; }

TEST_P(ForeignAwaits, EveryShapeOfAwaitableWorks) {
  const Future<int> result = async([]() -> Task<int> {
    Refusing refusing;
    int& value = co_await refusing;
    value += 6;
    co_await WithMember();
    co_await WithFreeOperator();
    co_await shielded(std::suspend_never());
    co_return refusing.value;
  });
  EXPECT_EQ(result.get(), 7);
}

TEST_P(ForeignAwaits, ATaskComesBackToItsThreadAndPriority) {
  ThreadQueue queue("main");
  Channel<std::coroutine_handle<>> handed(2);
  std::thread other([&] { handed.pop()->resume(); });
  const std::thread::id owner = os_thread(), foreign = other.get_id();
  const Future<void> bound = async({.thread = &queue}, [&]() -> Task<> {
    const std::unique_ptr<std::thread::id> resumer = co_await Handed(handed);
    EXPECT_EQ(*resumer, foreign);
    EXPECT_EQ(os_thread(), owner);
  });
  EXPECT_EQ(bound.wait(), Outcome::done);
  other.join();

  restart(with_workers(0));
  const Future<Priority> low = async({.priority = Priority::low}, [&]() -> Task<Priority> {
    co_await Handed(handed);
    co_return own_priority();
  });
  handed.pop()->resume();
  run_until([&] { return low.is_ready(); });
  EXPECT_EQ(low.get(), Priority::low);
}

Task<> await_twice(Channel<std::coroutine_handle<>>* handed, bool shields_the_first) {
  if (shields_the_first) {
    Handed first(*handed);
    co_await shielded(first);
  }
  co_await Handed(*handed);
  must_not_run();
}

TEST_P(ForeignAwaits, ACancelledTaskWaitsForTheOtherLibraryAndStartsNothingNew) {
  for (const bool shields : {false, true}) {
    Channel<std::coroutine_handle<>> handed(2);
    const Future<void> task = launch(await_twice(&handed, shields));
    const std::coroutine_handle<> frame = *handed.pop();
    task.cancel();
    EXPECT_TRUE(stays_pending(task.handle()));
    frame.resume();
    EXPECT_EQ(task.wait(), Outcome::cancelled);
    EXPECT_EQ(handed.size(), 0U);
  }
}

TEST_P(ForeignAwaits, ATaskEndsIfTheOtherLibraryDestroysTheHandle) {
  Channel<std::coroutine_handle<>> handed(1);
  const Future<void> task = launch(await_twice(&handed, false));
  handed.pop()->destroy();
  EXPECT_EQ(task.wait(), Outcome::cancelled);
}

struct Counting : std::suspend_always {
  Counting(std::coroutine_handle<>* to, std::shared_ptr<int> count) : handed(to), resumes(std::move(count)) {}

  void await_suspend(std::coroutine_handle<> frame) const { *handed = frame; }
  void await_resume() const { ++*resumes; }

  std::coroutine_handle<>* handed;
  std::shared_ptr<int> resumes;
};

TEST_P(ForeignAwaits, OneMayBeResumedAfterShutdownHasGivenUpOnItsTask) {
  restart_impatient();
  std::coroutine_handle<> frame;
  const auto resumes = std::make_shared<int>();
  const Future<void> task = async([&]() -> Task<> { co_await Counting(&frame, resumes); });
  shutdown();
  expect_to_have_given_up();
  EXPECT_EQ(task.outcome(), Outcome::cancelled);
  EXPECT_EQ(resumes.use_count(), 2);
  frame.resume();
  EXPECT_EQ(*resumes, 0);
  EXPECT_EQ(resumes.use_count(), 1);
}

/// The plainest coroutine of another library: it starts at once, and nobody owns it.
struct Eager {
  struct promise_type {
    static Eager get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

Eager forward(Future<int> from, Promise<int> to) { to.set_value(co_await from + 1); }

TEST(ExploredForeignAwaits, AnotherCoroutineGetsAFuturesValueReadyOrNot) {
  expect_always([] {
    Promise<int> to;
    const Future<int> result = to.get_future();
    forward(async([] { return 6; }), std::move(to));
    return result.get() == 7;
  });
}

#if WEFT_EXCEPTIONS
struct Throwing : std::suspend_never {
  static void await_resume() { throw std::range_error("refused"); }
};

TEST_P(ForeignAwaits, AnExceptionReachesTheTask) {
  const Future<void> task = async([]() -> Task<> { co_await Throwing(); });
  EXPECT_EQ(thrown_by<std::range_error>([&] { task.wait(); }), "refused");
}

Eager note_error(Future<int> future, std::string* error) {
  try {
    co_await future;
  } catch (const std::exception& exception) {
    *error = exception.what();
  }
}

TEST_P(ForeignAwaits, AnotherCoroutineIsAlwaysResumed) {
  std::string failed, given_up;
  Promise<int> fails, never_set;
  note_error(fails.get_future(), &failed);
  note_error(never_set.get_future(), &given_up);
  fails.fail("bad file");
  shutdown(Shutdown::cancel);
  EXPECT_EQ(failed, "bad file");
  EXPECT_EQ(given_up, "weft: cancelled");
}
#endif

}  // namespace weft::test::foreign_test
// NOLINTEND(*-avoid-capturing-lambda-coroutines)
