// A group is all that a host needs to wait for before it unloads a plugin.
#include <dlfcn.h>

#include <atomic>

#include "plugin/throwing_plugin.hpp"
#include "support/fixture.hpp"

namespace weft::test {
namespace {

WEFT_SUITE(PluginGroup);

void load_start_and_unload(Group& group, bool lets_it_throw, PluginWork& work) {
  void* const library = dlopen(WEFT_THROWING_PLUGIN_PATH, RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(library, nullptr) << dlerror();
  std::atomic<int> objects = 0;
  reinterpret_cast<decltype(&weft_test_start_in)>(dlsym(library, "weft_test_start_in"))(group, objects, work);
  while (lets_it_throw && !work.thrower.is_finished()) this_job::sleep_for(std::chrono::microseconds(50));

  group.cancel();
  const Outcome outcome = group.wait();
  EXPECT_EQ(objects, 0);
  EXPECT_EQ(dlclose(library), 0);
  EXPECT_EQ(dlopen(WEFT_THROWING_PLUGIN_PATH, RTLD_NOW | RTLD_NOLOAD), nullptr);
  EXPECT_EQ(outcome, work.thrower.outcome());
}

TEST_P(PluginGroup, LetsAPluginGoWhileOtherJobsRunAndItsHandlesLive) {
  std::atomic<bool> done = false;
  Scope host_jobs;
  for (int job = 0; job < 4; ++job) {
    host_jobs.spawn([&] {
      while (!done) {
        EXPECT_EQ(async([] { return 1; }).get(), 1);
        this_job::sleep_for(std::chrono::microseconds(50));
      }
    });
  }

  Group group("plugin");
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    PluginWork work;
    const bool lets_it_throw = round % 2 == 0;
    load_start_and_unload(group, lets_it_throw, work);
    if (lets_it_throw) {
      EXPECT_EQ(work.thrower.error(), "bad contact");
      EXPECT_EQ(group.error(), "bad contact");
    }
    EXPECT_EQ(work.sleeper.outcome(), Outcome::cancelled);
    for (const JobHandle& job : work.others) EXPECT_TRUE(job.is_finished());
    EXPECT_FALSE(dump_state().empty());
  }
  done = true;
  host_jobs.wait();
}

}  // namespace
}  // namespace weft::test
