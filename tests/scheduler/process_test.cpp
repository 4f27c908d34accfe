// The process around the scheduler: exit() in a job, forks, and an OS that refuses threads or stacks.
#if defined(__linux__)

#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <thread>

#include "support/handles.hpp"

namespace weft::test::process {
namespace {

class Process : public testing::TestWithParam<unsigned> {
 protected:
  void SetUp() override {
    if (emulated || sanitized)
      GTEST_SKIP() << "an emulator or a sanitizer has its own forks, exit and limits";
  }
};
INSTANTIATE_TEST_SUITE_P(, Process, testing::Values(0U, 1U, 7U), testing::PrintToStringParamName());

constexpr unsigned seconds_to_a_hang = 60;

void expect_exit_with_3(const char* pattern, const Action& program) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((alarm(seconds_to_a_hang), program()), testing::ExitedWithCode(3), pattern);
}

[[noreturn]] void quit() { std::exit(3); }  // NOLINT(concurrency-mt-unsafe)

Task<> as_coroutine(Action action) {
  co_await delay(moment);
  action();
}

/// Calls `action` once, somewhere, and waits.
struct Place {
  const char* name;
  void (*run)(const Action& action);
};

void in_last_piece(const Action& action) {
  parallel_for(64, [&](std::size_t i) { i == 63 ? action() : std::this_thread::yield(); });
}

constexpr auto places = std::to_array<Place>({
    {"a job", [](const Action& a) { schedule(a).wait(); }},
    {"a raw job", [](const Action& a) { in_job(a); }},
    {"a background job", [](const Action& a) { in_job(a, Priority::background); }},
    {"a job on a worker",
     [](const Action& a) {
       const JobHandle job = schedule(a);
       run_until([&] { return job.is_finished(); });
     }},
    {"a job that the main thread helps with",
     [](const Action& a) {
       const BusyWorkers busy;
       schedule(a).wait();
     }},
    {"a scope's job on its waiter's stack", [](const Action& a) { in_job([&] { Scope().spawn(a); }); }},
    {"a thread's loop", in_last_piece},
    {"a job's loop", [](const Action& a) { in_job([&] { in_last_piece(a); }); }},
    {"a join", [](const Action& a) { join([] { std::this_thread::sleep_for(moment); }, a); }},
    {"a coroutine", [](const Action& a) { launch(as_coroutine(a)).get(); }},
    {"a ThreadQueue's job",
     [](const Action& a) {
       static ThreadQueue queue("main");
       schedule({.thread = &queue}, a).wait();
     }},
    {"a writer of static data",
     [](const Action& a) {
       static Tracked<int> score("score");
       static const Resource world("world");
       schedule({.writes = {score, world}}, a);
       schedule({.reads = {score, world}}, nothing).wait();
     }},
    {"a node of a static graph",
     [](const Action& a) {
       static const Resource world("world");
       static TaskGraph graph;
       graph.add(nothing).after(graph.add(a).writes(world));
       graph.launch();
       graph.run();
     }},
    {"a job of a static scope",
     [](const Action& a) {
       static Scope scope;
       scope.spawn(a);
       schedule([] { Event().wait(); }).wait();
     }},
});

TEST_P(Process, ExitsFromAnyJobUnderALocalScheduler) {
  for (const Place& place : places) {
    SCOPED_TRACE(place.name);
    expect_exit_with_3("^$", [&] {
      const Scheduler scheduler(with_workers(GetParam()));
      place.run(quit);
    });
  }
}

TEST_P(Process, ExitsFromAnyJobUnderAStaticSchedulerThatHasOtherWork) {
  for (const Place& place : places) {
    SCOPED_TRACE(place.name);
    expect_exit_with_3("^$", [&] {
      static const Scheduler scheduler(with_workers(GetParam()));
      static Gate gate;
      schedule({.after = gate.handle()}, nothing);
      schedule([] { this_job::sleep_for(forever); });
      schedule([] {
        for (;;) this_job::sleep_for(moment);
      });
      place.run(quit);
    });
  }
}

/// Forks, runs `child` there, and gives the status that it ends with.
int status_of_fork(const Action& child) {
  const pid_t id = fork();
  if (id == 0) {
    alarm(seconds_to_a_hang);
    child();
    _exit(1);
  }
  int status = 0;
  waitpid(id, &status, 0);
  return status;
}

bool computes_in_parallel() {
  std::vector<int> items(3000);
  parallel_for(items.size(), [&](std::size_t i, unsigned) { items[i] = static_cast<int>(items.size() - i); });
  parallel_sort(items);
  int count = 0;
  bool is_sorted = false;
  const auto add_size = [](Range range, int sum) { return sum + static_cast<int>(range.end - range.begin); };
  join([&] { count = parallel_reduce(items.size(), 0, add_size, std::plus()); },
       [&] { is_sorted = std::ranges::is_sorted(items) && items.front() == 1; });
  return is_sorted && count == 3000;
}

TEST_P(Process, AForkedChildRunsLoopsAndExitsAndItsParentGoesOn) {
  for (const Place& place : places) {
    SCOPED_TRACE(place.name);
    if (std::string_view(place.name) == "a job of a static scope") continue;  // That one never returns.
    expect_exit_with_3("^$", [&] {
      static const Scheduler scheduler(with_workers(GetParam()));
      std::atomic<bool> all_well = true;
      const Action fork_and_compute = [&] {
        const int status = status_of_fork([] {
          PerThread<int> visits;
          parallel_for(10, {.priority = Priority::background}, [&](std::size_t) { ++visits.local(); });
          if (computes_in_parallel() && visits.local() == 10) quit();
        });
        if (!WIFEXITED(status) || WEXITSTATUS(status) != 3) all_well = false;
      };
      const JobHandle busy = schedule(computes_in_parallel);
      if (&place == &places.front()) fork_and_compute();
      place.run(fork_and_compute);
      if (busy.wait() == Outcome::done && all_well) quit();
    });
  }
}

TEST_P(Process, AForkedChildIsToldWhyItCanDoNothingElse) {
  const auto misuses = std::to_array<void (*)(const JobHandle& unfinished)>({
      [](const JobHandle&) { schedule(nothing); },
      [](const JobHandle&) { jobs::run(empty_job); },
      [](const JobHandle&) { Scope().spawn(nothing); },
      [](const JobHandle&) { launch(as_coroutine(nothing)); },
      [](const JobHandle&) {
        TaskGraph graph;
        graph.add(nothing);
        graph.run();
      },
      [](const JobHandle& unfinished) { unfinished.wait(); },
      [](const JobHandle&) { Event().wait(); },
      [](const JobHandle&) { wait_all(); },
      [](const JobHandle&) { const Scheduler another; },
  });
  for (const auto& misuse : misuses) {
    SCOPED_TRACE(&misuse - misuses.data());
    expect_exit_with_3("this process was forked", [&] {
      const Scheduler scheduler(with_workers(GetParam()));
      const JobHandle unfinished = schedule([] { this_job::sleep_for(forever); });
      const int status = status_of_fork([&] { misuse(unfinished); });
      _exit(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT ? 3 : 1);
    });
  }
}

constexpr std::size_t megabyte = std::size_t{1} << 20U;

/// Lets the address space grow by only this much.
void leave_room_for(std::size_t bytes) {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  limit.rlim_cur = pages * static_cast<std::size_t>(getpagesize()) + bytes;
  setrlimit(RLIMIT_AS, &limit);
}

bool runs_jobs_that_wait() {
  std::atomic<int> finished = 0;
  for (int job = 0; job < 100; ++job) {
    schedule([&] {
      this_job::sleep_for(std::chrono::microseconds(100));
      schedule([&] { ++finished; }).wait();
    });
  }
  schedule({.priority = Priority::background}, [&] { ++finished; });
  wait_all();
  return finished == 101 && computes_in_parallel();
}

// Stacks are made so large here that the heap still has room when the next one has none.

TEST_P(Process, GoesOnWithTheThreadsThatItGets) {
  const std::string warning = "refused to start a thread.* " + std::to_string(GetParam()) + " of 12 workers";
  expect_exit_with_3(warning.c_str(), [] {
    constexpr std::size_t thread_stack = 4096 * megabyte;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, thread_stack);
    pthread_setattr_default_np(&attributes);
    leave_room_for(GetParam() * thread_stack + thread_stack / 2);
    static const Scheduler scheduler(with_workers(12));
    if (worker_count() == GetParam() && runs_jobs_that_wait()) quit();
  });
}

TEST_P(Process, GoesOnWithTheStacksThatItGets) {
  for (const unsigned fibers_at_start : {2U, 256U}) {
    expect_exit_with_3("refused the stack.*goes on with", [&] {
      Config config = with_workers(GetParam());
      config.stack_size = 1024 * megabyte;
      config.fibers = fibers_at_start;
      leave_room_for(12 * config.stack_size + 900 * megabyte);
      static const Scheduler scheduler(config);
      if (runs_jobs_that_wait() && live_stats().fibers <= 12) quit();
    });
  }
}

TEST_P(Process, SaysSoIfItGetsNoStackAtAll) {
  expect_fatal(Kind::out_of_memory, {"refused the stack", "Config::stack_size"}, [] {
    Config config = with_workers(GetParam());
    config.stack_size = 1024 * megabyte;
    leave_room_for(config.stack_size / 2);
    const Scheduler scheduler(config);
  });
}

// The signal's handler keeps the thread from noticing its wake-up, as an OS with no core for it would.
TEST_P(Process, AThreadThatIsSlowToWakeIsNoStall) {
  static std::atomic<bool> is_held, was_held;
  was_held = false;
  const auto before = std::signal(SIGUSR1, [](int) {
    is_held = was_held = true;
    usleep(200'000);  // It must end by itself, since the thread may have been holding a lock.
    is_held = false;
  });
  CheckedScheduler scheduler(with_stall_timeout(GetParam(), std::chrono::milliseconds(20)));
  Event woken, over;
  std::thread slow([&] { woken.wait(); });
  block_until([&] { return !scheduler.diagnostics().claim(Kind::stall).empty(); });
  pthread_kill(slow.native_handle(), SIGUSR1);
  block_until([] { return was_held.load(); });
  woken.set();

  schedule(nothing).wait();  // So that a standstill would be a new one.
  std::thread watcher([&] { over.wait(); });
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_FALSE(scheduler.diagnostics().has(Kind::stall) && is_held);
  over.set();
  watcher.join();
  slow.join();
  scheduler.shutdown(Shutdown::drain);
  scheduler.diagnostics().claim(Kind::stall);  // With so short a time-out, a loaded machine may add one.
  std::signal(SIGUSR1, before);
}

}  // namespace
}  // namespace weft::test::process

#endif
