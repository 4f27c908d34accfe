// What a waiting thread may pick up, and that nobody starves within a priority.
#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test::fairness {
namespace {

/// A way to start `work` at a priority, and to wait for it.
struct WayToWait {
  const char* name;
  void (*run)(Priority priority, Action& work);
};

Task<> as_coroutine(Action action) {
  action();
  co_return;
}

constexpr auto ways_to_wait = std::to_array<WayToWait>({
    {"a handle", [](Priority p, Action& work) { schedule({.priority = p}, work).wait(); }},
    {"a continuation",
     [](Priority p, Action& work) { async({.priority = p}, work).then({.priority = p}, work).get(); }},
    {"a combination",
     [](Priority p, Action& work) {
       combine(schedule({.priority = p}, work), schedule({.priority = p}, work)).wait();
     }},
    {"a coroutine", [](Priority p, Action& work) { launch({.priority = p}, as_coroutine(work)).get(); }},
    {"a launch",
     [](Priority p, Action& work) {
       TaskGraph graph;
       graph.add(work).after(graph.add(work), graph.add(work));
       graph.launch({.priority = p}).wait();
     }},
    {"a scope",
     [](Priority p, Action& work) {
       Scope scope({.priority = p});
       scope.spawn(work);
       scope.spawn(work);
       scope.wait();
     }},
    {"a counter",
     [](Priority p, Action& work) {
       jobs::Counter counter;
       jobs::run(as_job(work), p, &counter);
       counter.wait();
     }},
    {"a loop",
     [](Priority p, Action& work) { parallel_for(3, {.priority = p}, [&](std::size_t) { work(); }); }},
});

TEST(WaitingThread, TakesNothingLessUrgentInAnySchedule) {
  for (const WayToWait& way : ways_to_wait) {
    for (const Priority awaited : {Priority::high, Priority::normal}) {
      const Priority other = awaited == Priority::high ? Priority::normal : Priority::low;
      const auto program = [&] {
        const unsigned waiter = thread_slot();
        bool is_waiting = true;
        bool took_other = false;
        const Action bystander = [&] { took_other = (is_waiting && thread_slot() == waiter) || took_other; };
        Action work = [&] {
          for (int job = 0; job < 3; ++job) schedule({.priority = other}, bystander);
          this_job::sleep_for(moment);
          schedule({.priority = other}, bystander);
        };
        way.run(awaited, work);
        is_waiting = false;
        wait_all();
        return !took_other;
      };
      const auto finding = explore({.runs = static_cast<unsigned>(scaled(80)), .workers = 1}, program);
      EXPECT_FALSE(finding) << way.name << ": " << finding->message;
    }
  }
}

TEST(WaitingThread, TakesLessUrgentWorkIfThereIsNoWorker) {
  const CheckedScheduler scheduler(0);
  for (const WayToWait& way : ways_to_wait) {
    int helped = 0;
    Action work = [&] {
      Event done;
      schedule({.priority = Priority::low}, [&] { ++helped, done.set(); });
      done.wait();
    };
    way.run(Priority::high, work);
    EXPECT_GT(helped, 0) << way.name;
  }
}

TEST(WaitingThread, TakesLessUrgentWorkIfTheWorkersAreStuckOnIt) {
  const CheckedScheduler scheduler(1);
  std::atomic<bool> started = false;
  std::atomic<bool> released = false;
  const JobHandle urgent = schedule({.priority = Priority::high}, [&] {
    started = true;
    block_until([&] { return released.load(); });
  });
  block_until([&] { return started.load(); });
  schedule({.priority = Priority::low}, [&] { released = true; });
  EXPECT_EQ(urgent.wait(), Outcome::done);
}

/// Work that keeps its thread supplied until it is told to stop, or has had far more than its share.
struct Hog {
  static constexpr int most_rounds = 200'000;

  bool goes_on() { return !stopped && ++rounds < most_rounds; }

  std::atomic<bool> stopped = false;
  std::atomic<int> rounds = 0;
  Action again;
  Scope scope;
};

Task<> keep_moving(Hog* hog) {
  while (hog->goes_on()) co_await resume_on(Priority::normal);
}

Task<> keep_awaiting(Hog* hog) {
  while (hog->goes_on()) {
    const Future<void> child = async([] {});
    co_await child;
  }
}

Task<> no_work() { co_return; }

Task<> keep_forking(Hog* hog) {
  while (hog->goes_on()) co_await when_all(no_work(), no_work());
}

void resubmit_with(Hog& hog, const Action& submit) {
  hog.again = [&hog, submit] {
    if (hog.goes_on()) submit();
  };
  hog.again();
}

struct WayToHog {
  const char* name;
  void (*run)(Hog&);
};

constexpr auto ways_to_hog = std::to_array<WayToHog>({
    {"a job resubmits itself", [](Hog& h) { resubmit_with(h, [&h] { schedule(h.again); }); }},
    {"a raw job does", [](Hog& h) { resubmit_with(h, [&h] { jobs::run(as_job(h.again)); }); }},
    {"a scope's job does", [](Hog& h) { resubmit_with(h, [&h] { h.scope.spawn(h.again); }); }},
    {"a continuation does", [](Hog& h) { resubmit_with(h, [&h] { async([] {}).then(h.again); }); }},
    {"a coroutine moves", [](Hog& h) { launch(keep_moving(&h)); }},
    {"a coroutine awaits jobs", [](Hog& h) { launch(keep_awaiting(&h)); }},
    {"a coroutine awaits tasks", [](Hog& h) { launch(keep_forking(&h)); }},
    {"a job yields",
     [](Hog& h) {
       while (h.goes_on()) this_job::yield();
     }},
    {"a job waits for children",
     [](Hog& h) {
       while (h.goes_on()) schedule([] {}).wait();
     }},
    {"a job waits for its scope, whose job resubmits itself",
     [](Hog& h) {
       resubmit_with(h, [&h] { h.scope.spawn(h.again); });
       h.scope.wait();
     }},
    {"a job runs a graph",
     [](Hog& h) {
       TaskGraph graph;
       graph.add([] {}).after(graph.add([] {}));
       while (h.goes_on()) graph.run();
     }},
    {"two jobs hand off",
     [](Hog& h) {
       Semaphore ping(0);
       Semaphore pong(0);
       std::atomic<bool> is_over = false;
       const JobHandle partner = schedule([&] {
         for (ping.acquire(); !is_over; ping.acquire()) pong.release();
       });
       for (; h.goes_on(); pong.acquire()) ping.release();
       is_over = true;
       ping.release();
       partner.wait();
     }},
});

/// Starts the hog right after `make_runnable(victim)`, on the one thread that runs jobs.
void expect_no_starving(const std::function<void(const Action& victim)>& make_runnable) {
  for (const WayToHog& way : ways_to_hog) {
    Hog hog;
    const Action victim = [&] { hog.stopped = true; };
    schedule([&] {
      make_runnable(victim);
      way.run(hog);
    });
    if (worker_count() != 0) block_until([&] { return hog.stopped.load(); });
    wait_all();
    EXPECT_LT(hog.rounds, Hog::most_rounds) << way.name;
  }
}

// The thread's own backlog rises and falls, while two other queues never run dry.
TEST(StarvingWithOneWorker, NotBeneathABacklogThatComesAndGoes) {
  constexpr int children = 120, backlog = 1'000;
  for (int phase = 0; phase < 360; phase += 30) {
    const CheckedScheduler scheduler(1);
    std::atomic<bool> has_started = false, may_go_on = false;
    std::atomic<int> newer = 0, newer_before_victim = -1;
    const Action frame = [&] {
      if (newer_before_victim >= 0) return;
      schedule(frame);
      for (int job = 1; job < children; ++job) schedule([&] { ++newer; });
    };
    schedule([&] {
      has_started = true;
      block_until([&] { return may_go_on.load(); });
      schedule([] {});
      schedule([&] { newer_before_victim = newer.load(); });
      schedule(frame);
      for (int job = 0; job < phase; ++job) schedule([] {});
    });
    block_until([&] { return has_started.load(); });
    const auto fill = [] {
      for (int job = 0; job < backlog; ++job) schedule([] {});
    };
    fill();
    std::thread(fill).join();
    may_go_on = true;
    block_until([&] { return newer_before_victim >= 0; });
    wait_all();
    EXPECT_LT(newer_before_victim, 5'000) << phase;
  }
}

TEST(StarvingWithoutWorkers, NotATimerBehindLongJobsThatFollowTinyOnes) {
  using namespace std::chrono_literals;
  for (int tiny = 100; tiny < 116; ++tiny) {
    const CheckedScheduler scheduler(0);
    int long_jobs = 0, long_jobs_before_waking = -1;
    schedule({.priority = Priority::high}, [&] {
      this_job::sleep_for(2ms);
      long_jobs_before_waking = long_jobs;
    });
    JobHandle last;
    for (int job = 0; job < tiny; ++job) last = schedule({.after = last}, [] {});
    for (int job = 0; job < 3; ++job)
      last = schedule({.after = last}, [&] { ++long_jobs, std::this_thread::sleep_for(3ms); });
    wait_all();
    EXPECT_LE(long_jobs_before_waking, 1) << tiny;
  }
}

TEST(StarvingWithoutWorkers, NotBehindAThreadThatKeepsWaiting) {
  const CheckedScheduler scheduler(0);
  TaskGraph graph;
  graph.add([] {});
  const std::array<Action, 3> frames{[&] { graph.run(); }, [] { schedule([] {}).wait(); },
                                     [] { Scope().spawn([] {}); }};
  for (const Action& frame : frames) {
    Hog hog;
    schedule([&] { hog.stopped = true; });
    while (hog.goes_on()) frame();
    wait_all();
    EXPECT_LT(hog.rounds, Hog::most_rounds) << &frame - frames.data();
  }
}

WEFT_SUITE_WITH_WORKERS(Starving, 0U, 1U);

TEST_P(Starving, NotAnOlderJob) {
  expect_no_starving([](const Action& victim) { schedule(victim); });
}

TEST_P(Starving, NotAJobInTheMiddleOfOthers) {
  expect_no_starving([](const Action& victim) {
    for (int job = 0; job < 9; ++job) schedule(job == 4 ? victim : [] {});
  });
}

TEST_P(Starving, NotAJobFromAnotherThread) {
  expect_no_starving([](const Action& victim) { std::thread([&] { schedule(victim); }).join(); });
}

TEST_P(Starving, NotAJobThatHasBeenWoken) {
  expect_no_starving([](const Action& victim) {
    Event started;
    Promise<void> go;
    schedule([&started, &victim, signal = go.get_future()] {
      started.set();
      signal.wait();
      victim();
    });
    started.wait();
    go.set_value();
  });
}

TEST_P(Starving, NotAJobWhoseSleepIsOver) {
  expect_no_starving([](const Action& victim) {
    Event started;
    schedule([&] {
      started.set();
      this_job::sleep_for(moment);
      victim();
    });
    started.wait();
    std::this_thread::sleep_for(moment);
  });
}

}  // namespace
}  // namespace weft::test::fairness
