// Two plugins, each with exceptions in flight that neither the host's runtime nor the other's knows of.
#include <dlfcn.h>

#include <atomic>
#include <exception>

#include "platform/fatal.hpp"
#include "plugin/static_runtime_plugin.hpp"
#include "support/fixture.hpp"

namespace weft::test {
namespace {

class Loaded {
 public:
  explicit Loaded(const char* path) : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) detail::platform::fatal(dlerror());
    using Entry = decltype(&weft_test_static_runtime_plugin);
    plugin_ = reinterpret_cast<Entry>(dlsym(library_, "weft_test_static_runtime_plugin"))();
  }
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() { EXPECT_EQ(dlclose(library_), 0); }

  const StaticRuntimePlugin* operator->() const { return plugin_; }

 private:
  void* library_;
  const StaticRuntimePlugin* plugin_;
};

/// Runs `job(index, pause)` many times at once. No `pause()` returns before all have been called.
void pause_together(const std::function<void(int, const std::function<void()>&)>& job) {
  constexpr int count = 50;
  jobs::Counter running(count);
  const auto pause = [&] {
    running.decrement();
    running.wait();
    this_job::yield();
  };
  Scope scope;
  for (int index = 0; index < count; ++index) scope.spawn([&, index] { job(index, pause); });
  scope.wait();
  wait_all();
}

WEFT_SUITE(StaticRuntime);

TEST_P(StaticRuntime, IsNotTheHosts) {
  const Loaded plugin(WEFT_STATIC_RUNTIME_A), other(WEFT_STATIC_RUNTIME_B);
  plugin->rethrow_after(0, [&] {
    EXPECT_TRUE(plugin->is_handling());
    EXPECT_FALSE(other->is_handling());
    EXPECT_EQ(std::current_exception(), nullptr);
  });
}

TEST_P(StaticRuntime, RethrowsItsOwnExceptionAfterAPark) {
  const Loaded outer(WEFT_STATIC_RUNTIME_A), inner(WEFT_STATIC_RUNTIME_B);
  pause_together([&](int index, const auto& pause) {
    EXPECT_FALSE(outer->is_handling());
    const auto nested = [&] { EXPECT_EQ(inner->rethrow_after(-index, pause), -index); };
    EXPECT_EQ(outer->rethrow_after(index, nested), index);
  });
}

TEST_P(StaticRuntime, CountsItsOwnUncaughtExceptionsAfterAPark) {
  const Loaded plugin(WEFT_STATIC_RUNTIME_A);
  pause_together([&](int, const auto& pause) { EXPECT_EQ(plugin->uncaught_while_unwinding(pause), 1); });
}

TEST_P(StaticRuntime, HidesItsExceptionFromAJobThatItWaitsFor) {
  const Loaded plugin(WEFT_STATIC_RUNTIME_A);
  const auto ask_a_job = [&] { EXPECT_FALSE(async([&] { return plugin->is_handling(); }).get()); };
  schedule([&] { plugin->rethrow_after(0, ask_a_job); }).wait();
}

TEST_P(StaticRuntime, CancelsAScopeThatItsExceptionLeaves) {
  const Loaded plugin(WEFT_STATIC_RUNTIME_A);
  std::atomic<bool> gave_up = false;
  plugin->throw_past_scope([&] {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!this_job::cancelled() && !gave_up) gave_up = std::chrono::steady_clock::now() > deadline;
  });
  wait_all();
  EXPECT_FALSE(gave_up);
}

TEST_P(StaticRuntime, ComesAndGoesWhileFibersSwitch) {
  const Loaded resident(WEFT_STATIC_RUNTIME_A);
  std::atomic<bool> done = false;
  Scope scope;
  for (int job = 0; job < 8; ++job) {
    scope.spawn([&, job] {
      while (!done) EXPECT_EQ(resident->rethrow_after(job, this_job::yield), job);
    });
  }
  for (int round = 0; round < 100; ++round) {
    EXPECT_EQ(Loaded(WEFT_STATIC_RUNTIME_B)->rethrow_after(round, this_job::yield), round);
  }
  done = true;
  scope.wait();
}

}  // namespace
}  // namespace weft::test
