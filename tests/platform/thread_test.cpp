#include "platform/thread.hpp"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <string>
#include <thread>

#include "platform/test_fiber.hpp"
#include "platform/thread_local.hpp"

namespace thread_test {

using namespace platform_test;

TEST(Thread, RunsItsEntryAndCanBeStartedAgain) {
  const auto count = [](void* runs) {
    name_this_thread("weft test");
    yield_thread();
    ++*static_cast<int*>(runs);
  };
  int runs = 0;
  Thread thread;
  thread.join();
  for (const unsigned index : {0U, 1U, 1000U}) {
    ASSERT_TRUE(thread.start(count, &runs, index));
    thread.join();
  }
  thread.join();
  EXPECT_EQ(runs, 3);
}

TEST(Thread, AForgottenThreadIsNotWaitedFor) {
  enum class Stage { starting, running, released, ended };
  static std::atomic<Stage> stage;
  const auto await = [](Stage wanted) {
    while (stage != wanted) yield_thread();
  };
  const auto hold = [](void*) {
#if defined(__linux__)
    pthread_detach(pthread_self());  // Nobody is left to free it.
#endif
    stage = Stage::running;
    while (stage != Stage::released) yield_thread();
    stage = Stage::ended;
  };
  Thread thread;
  ASSERT_TRUE(thread.start(hold, nullptr, 0));
  await(Stage::running);
  thread.forget();
  thread.join();
  EXPECT_EQ(stage.exchange(Stage::released), Stage::running);
  await(Stage::ended);
}

WEFT_THREAD_LOCAL std::string* exit_log = nullptr;

template <char letter>
void log_exit() {
  if (exit_log != nullptr) *exit_log += letter;
}

void request_exit_calls(void* log) {
  exit_log = static_cast<std::string*>(log);
  call_at_thread_exit(log_exit<'a'>);
  // A request made on a fiber belongs to the thread, and outlasts the fiber.
  TestFiber([](TestFiber&) { call_at_thread_exit(log_exit<'b'>); }).resume();
  call_at_thread_exit(log_exit<'a'>);
  *exit_log += '-';
}

TEST(ThreadExit, CallsEachFunctionOnceWithThreadLocalsIntact) {
  std::string log;
  std::thread(request_exit_calls, &log).join();
  EXPECT_EQ(log, "-ba");

  Thread thread;
  ASSERT_TRUE(thread.start(request_exit_calls, &log, 0));
  thread.join();
  EXPECT_EQ(log, "-ba-ba");
}

TEST(ThreadExit, ACallMayRequestAnother) {
  std::string log;
  std::thread([&] {
    exit_log = &log;
    call_at_thread_exit([] { call_at_thread_exit(log_exit<'a'>); });
  }).join();
  EXPECT_EQ(log, "a");
}

using ThreadExitDeathTest = FreshProcessTest;

TEST_F(ThreadExitDeathTest, TooManyFunctionsAreReported) {
  static_assert(max_thread_exit_calls == 4);
  const std::array functions{log_exit<'a'>, log_exit<'b'>, log_exit<'c'>, log_exit<'d'>, log_exit<'e'>};
  EXPECT_DEATH(std::ranges::for_each(functions, call_at_thread_exit), "max_thread_exit_calls");
}

TEST_F(ThreadExitDeathTest, NothingIsCalledAfterStaticDestructors) {
  const auto exit_with_a_call_pending = [] {
    static bool statics_destroyed = false;
    std::atexit([] { statics_destroyed = true; });
    call_at_thread_exit([] {
      if (statics_destroyed) std::_Exit(1);
    });
    std::exit(7);
  };
  EXPECT_EXIT(exit_with_a_call_pending(), testing::ExitedWithCode(7), "");
}

}  // namespace thread_test
