#include "platform/linux/affinity.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <thread>

#include "platform/cpu.hpp"
#include "platform/thread.hpp"

namespace affinity_test {

using namespace weft::detail::platform;

void pin_this_thread() {
  cpu_set_t one_core;
  CPU_ZERO(&one_core);
  CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one_core);
  ASSERT_EQ(sched_setaffinity(0, sizeof one_core, &one_core), 0);
}

TEST(Affinity, APinnedThreadCountsAndStartsThreadsAsAnyOther) {
  const unsigned all = CpuSet::of_thread().count();
  const unsigned usable = usable_cores();
  std::thread([&] {
    pin_this_thread();
    EXPECT_EQ(usable_cores(), usable);
    unsigned seen = 0;
    Thread thread;
    ASSERT_TRUE(
        thread.start([](void* to) { *static_cast<unsigned*>(to) = CpuSet::of_thread().count(); }, &seen, 0));
    thread.join();
    EXPECT_EQ(seen, all);
    EXPECT_EQ(CpuSet::of_thread().count(), 1U);
    EXPECT_EQ(CpuSet::of_all_threads().count(), all);  // What a library that this thread loaded would find.
  }).join();
}

// The child runs this program anew, as under taskset.
TEST(AffinityDeathTest, AProcessThatWasStartedOnOneCoreKeepsToIt) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::thread([] {
    pin_this_thread();
    EXPECT_EXIT(_exit(static_cast<int>(usable_cores())), testing::ExitedWithCode(1), "");
  }).join();
}

}  // namespace affinity_test
