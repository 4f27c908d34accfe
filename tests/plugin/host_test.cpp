// A host with exceptions, and a plugin without them that comes and goes while the scheduler runs.
#include <dlfcn.h>

#include <atomic>
#include <stdexcept>

#include "plugin/plugin.hpp"
#include "plugin/throwing_plugin.hpp"
#include "support/fixture.hpp"

namespace weft::test {
namespace {

bool is_plugin_loaded() {
  void* const library = dlopen(WEFT_PLUGIN_PATH, RTLD_NOW | RTLD_NOLOAD);
  if (library != nullptr) dlclose(library);
  return library != nullptr;
}

/// Every test ends by unloading the plugin, and then using the scheduler again.
class LoadedPlugin : public SchedulerFixture {
 protected:
  static inline const Plugin* plugin = nullptr;

  void SetUp() override {
    SchedulerFixture::SetUp();
    load();
  }

  void TearDown() override {
    if (library_ != nullptr) unload();
    std::atomic<int> jobs_run = 0;
    parallel_for(100, [&](std::size_t) { jobs_run += async([] { return 1; }).get(); });
    EXPECT_EQ(jobs_run, 100);
    EXPECT_FALSE(dump_state().empty());
    SchedulerFixture::TearDown();
  }

  void load() {
    library_ = dlopen(WEFT_PLUGIN_PATH, RTLD_NOW | RTLD_LOCAL);
    ASSERT_NE(library_, nullptr) << dlerror();
    ASSERT_TRUE(is_plugin_loaded());
    plugin = reinterpret_cast<decltype(&weft_test_plugin)>(dlsym(library_, "weft_test_plugin"))();
  }

  void unload() {
    wait_all();  // A job's record is freed by the plugin's code, perhaps after its waiter has gone on.
    EXPECT_EQ(dlclose(std::exchange(library_, nullptr)), 0);
    EXPECT_FALSE(is_plugin_loaded());
  }

  /// An exception from the plugin's side would fail the job.
  static void in_host_job(const Action& action) { EXPECT_EQ(schedule(action).wait(), Outcome::done); }

  static std::array<Runner, 6> runners() {
    return {plugin->in_handle, plugin->in_scope,     plugin->in_loop,
            plugin->in_future, plugin->in_coroutine, plugin->in_graph};
  }

 private:
  void* library_ = nullptr;
};
INSTANTIATE_TEST_SUITE_P(, LoadedPlugin, testing::Values(0U, 1U, 7U), testing::PrintToStringParamName());

void expect_failure(const Ending& ending, const char* why) {
  EXPECT_EQ(ending.outcome, Outcome::failed);
  EXPECT_TRUE(mentions(ending.error, {why}));
}

int throw_in_host() { throw std::out_of_range("no such bone"); }
Task<int> throw_in_host_task() { co_return throw_in_host(); }

TEST_P(LoadedPlugin, SharesTheHostsScheduler) { EXPECT_EQ(plugin->worker_count(), GetParam()); }

TEST_P(LoadedPlugin, SubmitsAndWaitsInsideTheHostsJobs) {
  Scope scope;
  for (int i = 0; i < 8; ++i) {
    scope.spawn([] {
      for (const long sum : plugin->sums_below(100)) EXPECT_EQ(sum, 4950);
      for (const Runner run : runners()) EXPECT_EQ(run([] {}).outcome, Outcome::done);
    });
  }
  EXPECT_EQ(scope.wait(), Outcome::done);
}

TEST_P(LoadedPlugin, FailsItsOwnJobsAndNotTheHosts) {
  in_host_job([] {
    for (const Runner run : runners()) expect_failure(run([] { plugin->fail("bad header"); }), "bad header");
  });
}

TEST_P(LoadedPlugin, FailsTheHostsJobThatCallsIt) {
  const JobHandle job = schedule([] { plugin->fail("bad header"); });
  unload();
  expect_failure({job.wait(), job.error()}, "bad header");
}

// The host makes the same calls, so the dynamic linker has its throwing copies to offer the plugin.
TEST_P(LoadedPlugin, IsNeverThrownInto) {
  in_host_job([] {
    const Future<int> future = async(throw_in_host);
    expect_failure(plugin->wait_for_handle(future.handle()), "no such bone");
    expect_failure(plugin->wait_for_future(future), "no such bone");
    expect_failure(plugin->continue_from(future), "no such bone");
    expect_failure(plugin->await_task(throw_in_host_task()), "no such bone");
    EXPECT_THROW(future.handle().wait(), std::out_of_range);
    EXPECT_THROW(future.wait(), std::out_of_range);

    Scope scope;
    scope.spawn(throw_in_host);
    expect_failure(plugin->wait_for_scope(scope), "no such bone");
    scope.spawn(throw_in_host);
    EXPECT_THROW(scope.wait(), std::out_of_range);

    TaskGraph graph;
    graph.add(throw_in_host);
    expect_failure(plugin->run_graph(graph), "no such bone");
    EXPECT_THROW(graph.run(), std::out_of_range);
  });
}

TEST_P(LoadedPlugin, LeavesNothingOfItsOwnInTheHostsDataOrGraph) {
  const Resource bodies("bodies"), poses("poses");
  TaskGraph graph;
  void* const library = dlopen(WEFT_THROWING_PLUGIN_PATH, RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(library, nullptr) << dlerror();
  reinterpret_cast<decltype(&weft_test_fail_on)>(dlsym(library, "weft_test_fail_on"))(bodies, poses, graph);
  wait_all();
  graph.clear();
  EXPECT_EQ(dlclose(library), 0);
  EXPECT_EQ(dlopen(WEFT_THROWING_PLUGIN_PATH, RTLD_NOW | RTLD_NOLOAD), nullptr);
  EXPECT_EQ(diagnostics().claim(Kind::lost_failure).size(), 2U);

  const JobHandle reader = schedule({.reads = {bodies, poses}}, [] {});
  expect_failure({reader.wait(), reader.error()}, "bad contact");
  diagnostics().expect_one(Kind::spoiled_resource, {"plugin job", "plugin node"});
  EXPECT_EQ(graph.error(), "bad contact");
  EXPECT_EQ(graph.run(), Outcome::done);
}

TEST_P(LoadedPlugin, IsReloadedAgainAndAgainWithWorkLeftRunning) {
  for (int round = 0; round < 200; ++round) {
    jobs::Counter left(20);
    in_host_job([&] { plugin->start_detached(10, left); });
    unload();
    ASSERT_EQ(left.value(), 0);
    ASSERT_NO_FATAL_FAILURE(load());
  }
}

}  // namespace
}  // namespace weft::test
