// Config::crash_on_exception.
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>

#include "support/handles.hpp"

#if WEFT_EXCEPTIONS

namespace weft::test::crash_test {

Config crashing() {
  Config config = with_workers(1);
  config.crash_on_exception = true;
  return config;
}

#if !defined(_WIN32)
bool is_unwound = false;

void throw_under_a_destructor() {
  struct Local {
    ~Local() { is_unwound = true; }
  } local;
  throw std::range_error("bad index");
}

void expect_crash_at_the_throw(const Action& start) {
  expect_death("the stack is whole", [&] {
    std::set_terminate([] {
      std::fputs(is_unwound ? "it has been unwound\n" : "the stack is whole\n", stderr);
      std::abort();
    });
    const Scheduler scheduler(crashing());
    start();
  });
}

TEST(CrashOnException, TerminatesBeforeAnythingIsUnwound) {
  expect_crash_at_the_throw([] { schedule(throw_under_a_destructor).wait(); });
  expect_crash_at_the_throw([] { parallel_for(1, [](std::size_t) { throw_under_a_destructor(); }); });
  expect_crash_at_the_throw([] {
    TaskGraph graph;
    graph.add(throw_under_a_destructor);
    graph.run();
  });
}

TEST(CrashOnException, NeverReachesTheHandlerOfAWaiterThatRunsTheJobInPlace) {
  expect_crash_at_the_throw([] {
    ThreadQueue queue("main");
    schedule({.thread = &queue}, throw_under_a_destructor);
    thrown_by([&] { queue.pump(); });
  });
}
#endif

TEST(CrashOnException, ACoroutineEndsTheProcessWithItsName) {
  expect_fatal(Kind::lost_failure, {"\"script\"", "crash_on_exception", "bad index"}, [] {
    const Scheduler scheduler(crashing());
    async({.name = "script"}, []() -> Task<> { co_return throw std::range_error("bad index"); }).wait();
  });
}

TEST(CrashOnException, LeavesCancellationFailAndCaughtExceptionsAlone) {
  const CheckedScheduler scheduler(crashing());
  EXPECT_TRUE(runs(schedule([] { throw Cancelled(); }), Outcome::cancelled));
  EXPECT_TRUE(runs(schedule(failing("bad file")), Outcome::failed));
  EXPECT_TRUE(runs(schedule([] {
    this_job::sleep_for(moment);
    EXPECT_EQ(thrown_by([] { throw std::range_error("caught"); }), "caught");
  })));
}

}  // namespace weft::test::crash_test

#endif
