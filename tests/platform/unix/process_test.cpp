// Threads as the process around them sees them: their names, their stacks, their ends, and forks.
#include <gtest/gtest.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "platform/address_wait.hpp"
#include "platform/cpu.hpp"
#include "platform/sanitizer.hpp"
#include "platform/stack.hpp"
#include "platform/thread.hpp"
#include "platform/thread_local.hpp"
#include "support/scale.hpp"

namespace process_test {

using namespace weft::detail::platform;

TEST(Thread, KeepsTheStartOfALongName) {
  std::array<char, 16> name{};
  std::thread([&] {
    name_this_thread("a name of more than fifteen bytes");
    pthread_getname_np(pthread_self(), name.data(), name.size());
  }).join();
  EXPECT_STREQ(name.data(), "a name of more ");
}

TEST(Thread, FindsItsStack) {
  const auto expect_found = [] {
    EXPECT_TRUE(find_thread_stack().contains(instructions::read_stack_pointer()));
  };
  expect_found();
  std::thread(expect_found).join();
}

TEST(ThreadExit, AThreadLocalsDestructorMayRequestACallThatHasBeenMade) {
  static bool is_in_use = false;
  static constexpr auto use = [] {
    is_in_use = true;
    call_at_thread_exit([] { is_in_use = false; });
  };
  struct LateUser {
    ~LateUser() { use(); }
  };
  std::thread([] {
    thread_local const LateUser made_first_and_so_destroyed_last;
    use();
  }).join();
  EXPECT_FALSE(is_in_use);
}

/// The status that `child` returns in a forked process, or -1 if it hangs or crashes.
int status_in_child(int (*child)()) {
  const pid_t id = fork();
  if (id == 0) {
    alarm(30);
    _exit(child());
  }
  int status = 0;
  return waitpid(id, &status, 0) == id && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(Fork, OnlyTheChildCallsTheFunction) {
  static int calls = 0;
  [[maybe_unused]] static const bool requested = (call_in_forked_child([] { ++calls; }), true);
  EXPECT_EQ(status_in_child([] { return calls; }), 1);
  EXPECT_EQ(calls, 0);
}

TEST(Fork, TheChildMayWakeAnAddressThatAnotherThreadWasWaking) {
  if (weft::test::emulated || thread_sanitizer) GTEST_SKIP() << "it has locks of its own across a fork";
  static std::atomic<std::uint32_t> done{0};
  std::thread waker([] {
    while (done == 0) wake_all(&done);
  });
  for (int round = 0; round < 50 && !HasFailure(); ++round) {
    EXPECT_EQ(status_in_child([] { return wake_all(&done), 0; }), 0);
  }
  done = 1;
  waker.join();
}

}  // namespace process_test
