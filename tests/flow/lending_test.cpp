// A blocking wait lends its priority, and so does JobHandle::set_priority.
#include <array>
#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::lending {
namespace {

using enum Priority;

/// Lets one thread run jobs, and only when the test says so. They then run strictly by priority.
class Stepper {
 public:
  Stepper() { hold(); }
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() { release(); }

  /// Runs jobs until none is runnable.
  void settle() {
    release();
    run_until([] {
      const LiveStats before = live_stats();
      const LiveStats after = live_stats();
      return is_idle(before) && is_idle(after) && before.jobs_run == after.jobs_run &&
             before.parks == after.parks;
    });
    hold();
  }

 private:
  static bool is_idle(const LiveStats& stats) {
    return stats.queued == decltype(stats.queued){} && stats.ready_fibers == 0 &&
           stats.sleeping_workers == stats.workers;
  }

  void hold() {
    if (worker_count() == 0) return;
    wanted_ = true;
    jobs::run(as_job(occupy_), high);
    block_until([this] { return held_.load(); });
  }

  void release() {
    wanted_ = false;
    block_until([this] { return !held_; });
  }

  std::atomic<bool> wanted_ = false;
  std::atomic<bool> held_ = false;
  Action occupy_ = [this] {
    held_ = true;
    block_until([this] { return !wanted_; });
    held_ = false;
  };
};

/// Work of a `lesser` priority that adds an 'x' for each step, and what it needs to outlive the test's body.
struct Scene {
  explicit Scene(Priority priority) : lesser(priority) {}

  JobHandle job(const After& after = {}) { return schedule({.priority = lesser, .after = after}, step); }
  Future<void> future() { return async({.priority = lesser}, step); }
  JobHandle start(const Action& body) { return schedule({.priority = lesser}, body); }
  JobHandle start(Task<> task) { return launch({.priority = lesser}, std::move(task)).handle(); }

  /// Starts the work, and lets it get as far as it can.
  template <class Work>
  JobHandle under_way(Work&& work) {
    JobHandle handle = start(std::forward<Work>(work));
    stepper.settle();
    return handle;
  }

  void add_diamond() {
    const Node top = graph.add(step);
    graph.add(step).after(graph.add(step).after(top), graph.add(step).after(top));
  }

  /// Queues a normal job, which adds 'n', and gives the order in which everything then runs.
  std::string order() {
    schedule({.priority = normal}, trace.step('n'));
    stepper.settle();
    return trace.text();
  }

  /// The same, with a high job that calls `wait` and then adds 'W'.
  std::string order_with_waiter(const Action& wait) {
    add_waiter(wait);
    return order();
  }

  void add_waiter(const Action& wait, Priority priority = high) {
    schedule({.priority = priority}, [this, wait] {
      wait();
      trace.add('W');
    });
  }

  const Priority lesser;
  Trace trace;
  const Action step = trace.step('x');
  Resource data{"data"};
  TaskGraph graph;
  Mutex mutex;
  Mutex other_mutex;
  Event event;
  Gate gate;
  Stepper stepper;
};

void for_each_lesser_priority(const std::function<void(Scene&)>& test) {
  for (const Priority lesser : {low, background}) {
    SCOPED_TRACE(lesser == low ? "low" : "background");
    Scene scene(lesser);
    test(scene);
  }
}

Task<> step_after(Scene* scene, JobHandle awaited) {
  co_await awaited;
  scene->step();
}

Task<> await_later_job(Scene* scene) {
  scene->step();
  const Future<void> future = scene->future();
  co_await future;
  const JobHandle job = scene->job(scene->job());
  co_await job;
}

Task<> move_down(Scene* scene) {
  co_await resume_on(low);
  scene->step();
  co_await resume_on(scene->lesser);
  scene->step();
}

Task<> await_branches(Scene* scene) { co_await when_all(move_down(scene), await_later_job(scene)); }

/// A way for a handle to need lesser work.
struct Need {
  const char* name;
  std::size_t steps;
  JobHandle (*make)(Scene&);
};

constexpr auto needs = std::to_array<Need>({
    {"a queued job", 1, [](Scene& s) { return s.job(); }},
    {"a chain", 3, [](Scene& s) { return s.job(s.job(s.job())); }},
    {"a diamond", 4,
     [](Scene& s) {
       const JobHandle top = s.job();
       return s.job({s.job(top), s.job(top)});
     }},
    {"a high job behind a lesser one", 2,
     [](Scene& s) { return schedule({.priority = high, .after = s.job()}, s.step); }},
    {"a writer behind readers behind a writer", 4,
     [](Scene& s) {
       schedule({.priority = s.lesser, .writes = s.data}, s.step);
       schedule({.priority = s.lesser, .reads = s.data}, s.step);
       schedule({.priority = s.lesser, .reads = s.data}, s.step);
       return schedule({.priority = high, .writes = s.data}, s.step);
     }},
    {"a reader behind many writers of ranges", 41,
     [](Scene& s) {
       for (std::size_t i = 0; i < 40; ++i)
         schedule({.priority = s.lesser, .writes = s.data.range(i, i + 1)}, s.step);
       return schedule({.priority = high, .reads = s.data}, s.step);
     }},
    {"combine", 3, [](Scene& s) { return combine(s.job(), combine(s.job(), s.job())); }},
    {"when_all", 2, [](Scene& s) { return when_all(s.future(), s.future()).handle(); }},
    {"when_any", 1, [](Scene& s) { return when_any(std::vector{s.future()}).handle(); }},
    {"a continuation", 2, [](Scene& s) { return s.future().then({.priority = s.lesser}, s.step).handle(); }},
    {"a continuation that returns a future", 2,
     [](Scene& s) { return s.future().then({.priority = high}, [&s] { return s.future(); }).handle(); }},
    {"a continuation that has returned a future", 2,
     [](Scene& s) {
       const auto later = [&s] { return async({.priority = s.lesser, .after = s.gate.handle()}, s.step); };
       const JobHandle handle = s.future().then(later).handle();
       s.stepper.settle();
       s.gate.open();
       return handle;
     }},
    {"a continuation that returns a task", 3,
     [](Scene& s) { return s.future().then({.priority = high}, [&s] { return move_down(&s); }).handle(); }},
    {"a dependency added before the wait", 3,
     [](Scene& s) {
       const JobHandle handle = schedule({.priority = high, .after = s.gate.handle()}, s.step);
       EXPECT_EQ(handle.add_dependency(s.job(s.job())), Link::added);
       s.gate.open();
       return handle;
     }},
    {"a coroutine that awaits later", 4, [](Scene& s) { return s.start(await_later_job(&s)); }},
    {"a high coroutine that awaits later", 4,
     [](Scene& s) { return launch({.priority = high}, await_later_job(&s)).handle(); }},
    {"a high coroutine that moves down", 2,
     [](Scene& s) { return launch({.priority = high}, move_down(&s)).handle(); }},
    {"a job behind a high coroutine that moves down", 3,
     [](Scene& s) {
       return schedule({.priority = high, .after = launch({.priority = high}, move_down(&s))}, s.step);
     }},
    {"a coroutine with branches", 6, [](Scene& s) { return s.start(await_branches(&s)); }},
    {"a suspended coroutine", 2,
     [](Scene& s) {
       const JobHandle handle = s.under_way(step_after(&s, s.job(s.gate.handle())));
       s.gate.open();
       return handle;
     }},
    {"a coroutine that is queued to resume", 1,
     [](Scene& s) {
       const JobHandle handle = s.under_way(step_after(&s, s.gate.handle()));
       s.gate.open();
       return handle;
     }},
    {"a job that waits for another", 2, [](Scene& s) { return s.start([&s] { s.job(s.job()).wait(); }); }},
    {"a job that waits for a scope", 2,
     [](Scene& s) {
       return s.start([&s] {
         Scope scope;
         scope.spawn(s.step);
         scope.spawn([&] { scope.spawn(s.step); });
       });
     }},
    {"a job that runs a loop and a join", 6,
     [](Scene& s) { return s.start([&s] { parallel_for(3, [&](std::size_t) { join(s.step, s.step); }); }); }},
    {"a job that runs a graph", 4,
     [](Scene& s) {
       s.add_diamond();
       return s.start([&s] { s.graph.run(); });
     }},
    {"a job that is parked on another", 2,
     [](Scene& s) {
       const JobHandle handle = s.under_way([&s] { s.job(s.job(s.gate.handle())).wait(); });
       s.gate.open();
       return handle;
     }},
    {"a job that is ready to go on", 1,
     [](Scene& s) {
       const JobHandle handle = s.under_way([&s] {
         s.event.wait();
         s.step();
       });
       s.event.set();
       return handle;
     }},
    {"a job that is parked on a scope whose job is parked", 1,
     [](Scene& s) {
       const JobHandle handle = s.under_way([&s] {
         Scope scope;
         scope.spawn([&s] { s.job(s.gate.handle()).wait(); });
         this_job::yield();
       });
       s.gate.open();
       return handle;
     }},
    {"a job that is parked in a loop", 2,
     [](Scene& s) {
       const JobHandle handle = s.under_way(
           [&s] { parallel_for(2, {.grain = 1}, [&s](std::size_t) { s.job(s.gate.handle()).wait(); }); });
       s.gate.open();
       return handle;
     }},
    {"a job that is parked on a mutex", 2,
     [](Scene& s) {
       const Action locked_step = [&s] {
         const std::lock_guard lock(s.mutex);
         s.job(s.gate.handle()).wait();
       };
       s.under_way(locked_step);
       const JobHandle handle = s.under_way(locked_step);
       s.gate.open();
       return handle;
     }},
    {"a graph's launch", 4,
     [](Scene& s) {
       s.add_diamond();
       return s.graph.launch({.priority = s.lesser});
     }},
    {"a launch behind another", 8,
     [](Scene& s) {
       s.add_diamond();
       s.graph.launch({.priority = s.lesser});
       return s.graph.launch({.priority = high});
     }},
    {"a high launch with lesser nodes", 2,
     [](Scene& s) {
       s.graph.add(s.step).priority(s.lesser).after(s.graph.add(s.step).priority(low));
       return s.graph.launch({.priority = high});
     }},
    {"a launch whose node is parked", 2,
     [](Scene& s) {
       s.graph.add(s.step).after(s.graph.add([&s] { s.job(s.gate.handle()).wait(); }));
       const JobHandle handle = s.graph.launch({.priority = s.lesser});
       s.stepper.settle();
       s.gate.open();
       return handle;
     }},
    {"a node that returns a task", 4,
     [](Scene& s) {
       s.graph.add([&s] { return await_later_job(&s); });
       return s.graph.launch({.priority = s.lesser});
     }},
});

void for_each_need(const std::function<void(Scene&, const JobHandle&, const std::string& steps)>& test) {
  for (const Need& need : needs) {
    SCOPED_TRACE(need.name);
    for_each_lesser_priority(
        [&](Scene& scene) { test(scene, need.make(scene), std::string(need.steps, 'x')); });
  }
}

WEFT_SUITE_WITH_WORKERS(Lending, 0U, 1U);

TEST_P(Lending, AWaitReachesAllThatItNeeds) {
  for_each_need([](Scene& s, const JobHandle& needed, const std::string& steps) {
    EXPECT_EQ(s.order_with_waiter([&] { needed.wait(); }), steps + "Wn");
  });
}

TEST_P(Lending, AWaitReachesThroughAnotherWait) {
  for_each_need([](Scene& s, const JobHandle& needed, const std::string& steps) {
    const Future<void> between = async({.priority = s.lesser}, [&] { needed.wait(); });
    EXPECT_EQ(s.order_with_waiter([&] { between.get(); }), steps + "Wn");
  });
}

TEST_P(Lending, AWaitReachesThroughAScope) {
  for_each_need([](Scene& s, const JobHandle& needed, const std::string& steps) {
    Scope scope({.priority = s.lesser});
    scope.spawn([&] { needed.wait(); });
    EXPECT_EQ(s.order_with_waiter([&] { scope.wait(); }), steps + "Wn");
  });
}

TEST_P(Lending, AWaitReachesThroughAGraphRun) {
  for_each_need([](Scene& s, const JobHandle& needed, const std::string& steps) {
    TaskGraph graph;
    graph.add([&] { needed.wait(); }).priority(s.lesser);
    EXPECT_EQ(s.order_with_waiter([&] { graph.run(); }), steps + "Wn");
  });
}

TEST_P(Lending, AWaitReachesThroughAMutex) {
  for_each_need([](Scene& s, const JobHandle& needed, const std::string& steps) {
    // The holder has to be high to get there first, and then does its waiting in a lesser loop.
    Mutex mutex;
    const JobHandle holder = schedule({.priority = high}, [&] {
      parallel_for(1, {.priority = low}, [&](std::size_t) {
        const std::lock_guard lock(mutex);
        s.add_waiter([&] { const std::lock_guard urgent(mutex); });
        needed.wait();
      });
    });
    EXPECT_EQ(s.order(), steps + "Wn");
  });
}

TEST_P(Lending, SetPriorityReachesAllThatAJobNeeds) {
  for_each_need([](Scene& s, const JobHandle& needed, const std::string& steps) {
    s.job(needed).set_priority(high);
    EXPECT_EQ(s.order(), steps + "xn");
  });
}

TEST_P(Lending, SetPriorityReachesAnyKindOfHandle) {
  for_each_lesser_priority([](Scene& s) {
    s.add_diamond();
    const JobHandle gate = s.gate.handle();
    const JobHandle suspended = s.under_way(step_after(&s, gate));
    const JobHandle resumable = s.under_way(step_after(&s, gate));
    suspended.set_priority(high);
    s.job(gate).set_priority(high);
    s.gate.open();
    for (const JobHandle& job : {resumable, s.job(), s.job(s.job()), combine(s.job(), s.job()),
                                 s.start(move_down(&s)), s.graph.launch({.priority = s.lesser})})
      job.set_priority(high);
    EXPECT_EQ(s.order(), std::string(14, 'x') + "n");
  });
}

TEST_P(Lending, AWaitFindsWorkThatIsBuriedInABacklog) {
  for_each_lesser_priority([](Scene& s) {
    constexpr std::size_t backlog = 3000;
    const JobHandle coroutine = s.under_way(step_after(&s, s.gate.handle()));
    s.gate.open();
    Scope scope({.priority = s.lesser});
    scope.spawn(s.step);
    const JobHandle job = s.job();
    for (std::size_t i = 0; i < backlog; ++i) s.start(s.trace.step('b'));
    scope.spawn(s.step);
    EXPECT_EQ(s.order_with_waiter([&] { coroutine.wait(), scope.wait(), job.wait(); }),
              "xxxxWn" + std::string(backlog, 'b'));
  });
}

TEST_P(Lending, AWaitReachesADependencyThatIsAddedLater) {
  for_each_lesser_priority([](Scene& s) {
    const JobHandle held = schedule({.priority = high, .after = s.gate.handle()}, s.step);
    const JobHandle awaited = combine(held);
    s.add_waiter([&] { awaited.wait(); });
    s.stepper.settle();
    EXPECT_EQ(held.add_dependency(s.job(s.job())), Link::added);
    s.gate.open();
    EXPECT_EQ(s.order(), "xxxWn");
  });
}

TEST_P(Lending, AGraphRunReachesEarlierUsersOfItsData) {
  for_each_lesser_priority([](Scene& s) {
    schedule({.priority = s.lesser, .after = s.job(), .writes = s.data}, s.step);
    s.graph.add(s.step).reads(s.data);
    EXPECT_EQ(s.order_with_waiter([&] { s.graph.run(); }), "xxxWn");
  });
}

TEST_P(Lending, AMutexReachesItsHolderAndThoseInLine) {
  for_each_lesser_priority([](Scene& s) {
    for (int job = 0; job < 3; ++job) {
      s.under_way([&] {
        const std::lock_guard lock(s.mutex);
        s.event.wait();
        s.step();
      });
    }
    s.event.set();
    EXPECT_EQ(s.order_with_waiter([&] { const std::lock_guard lock(s.mutex); }), "xxxWn");
  });
}

TEST_P(Lending, AMutexReachesTheHolderOfAnother) {
  for_each_lesser_priority([](Scene& s) {
    s.under_way([&] {
      const std::lock_guard lock(s.other_mutex);
      s.job(s.gate.handle()).wait();
    });
    s.under_way([&] {
      const std::lock_guard outer(s.mutex);
      const std::lock_guard inner(s.other_mutex);
      s.step();
    });
    s.gate.open();
    EXPECT_EQ(s.order_with_waiter([&] { const std::lock_guard lock(s.mutex); }), "xxWn");
  });
}

TEST_P(Lending, AMutexLoanEndsWithTheUnlock) {
  for_each_lesser_priority([](Scene& s) {
    s.under_way([&] {
      s.mutex.lock();
      s.event.wait();
      s.mutex.unlock();
      s.job().wait();
    });
    s.event.set();
    EXPECT_EQ(s.order_with_waiter([&] { const std::lock_guard lock(s.mutex); }), "Wnx");
  });
}

TEST_P(Lending, WhatTheWaitDoesNotNeedIsLentNothing) {
  for_each_lesser_priority([](Scene& s) {
    const JobHandle needed = s.start([&] { s.job(); });
    s.job(needed);
    s.job();
    EXPECT_EQ(s.order_with_waiter([&] { needed.wait(); }), "Wnxxx");
  });
}

TEST_P(Lending, AScopeOrGraphStartsItsNextRoundWithoutTheLoan) {
  for_each_lesser_priority([](Scene& s) {
    Scope scope({.priority = s.lesser});
    s.graph.add(s.step).priority(s.lesser);
    scope.spawn(s.step);
    s.add_waiter([&] { scope.wait(), s.graph.run(); });
    s.stepper.settle();
    scope.spawn(s.step);
    s.graph.launch();
    EXPECT_EQ(s.order(), "xxWnxx");
  });
}

TEST_P(Lending, ALoanIsNoMoreThanTheWaitersPriority) {
  Scene s(background);
  const JobHandle needed = s.job();
  s.add_waiter([&] { needed.wait(); }, low);
  schedule({.priority = background}, s.trace.step('b'));
  EXPECT_EQ(s.order(), "nxWb");
}

TEST_P(Lending, AfterAndAwaitLendNothing) {
  for_each_lesser_priority([](Scene& s) {
    schedule({.priority = high, .after = s.job()}, s.step);
    s.future().then({.priority = high}, s.step);
    launch({.priority = high}, step_after(&s, s.job()));
    schedule({.priority = s.lesser, .writes = s.data}, s.step);
    schedule({.priority = high, .reads = s.data}, s.step);
    EXPECT_EQ(s.order(), "nxxxxxxxx");
  });
}

TEST_P(Lending, ATimedWaitForAJobLendsNothing) {
  for_each_lesser_priority(
      [](Scene& s) { EXPECT_EQ(s.order_with_waiter([&] { s.job().wait_for(forever); }), "nxW"); });
}

TEST_P(Lending, AMutexLendsWithATimeOutToo) {
  for_each_lesser_priority([](Scene& s) {
    s.under_way([&] {
      const std::lock_guard lock(s.mutex);
      s.event.wait();
      s.step();
    });
    s.event.set();
    EXPECT_EQ(s.order_with_waiter([&] { const std::unique_lock lock(s.mutex, forever); }), "xWn");
  });
}

TEST_P(Lending, EventsAndSharedMutexesLendNothing) {
  for_each_lesser_priority([](Scene& s) {
    SharedMutex shared;
    Event done;
    s.under_way([&] {
      const std::lock_guard lock(shared);
      s.event.wait();
      s.step();
      done.set();
    });
    s.event.set();
    s.add_waiter([&] { done.wait(); });
    EXPECT_EQ(s.order_with_waiter([&] { const std::shared_lock lock(shared); }), "nxWW");
  });
}

WEFT_SUITE_WITH_WORKERS(SetPriority, 0U, 1U);

TEST_P(SetPriority, LowersAQueuedJobCoroutineOrLaunch) {
  for_each_lesser_priority([](Scene& s) {
    s.add_diamond();
    schedule({.priority = high}, s.step).set_priority(s.lesser);
    launch({.priority = high}, step_after(&s, {})).handle().set_priority(s.lesser);
    s.graph.launch({.priority = high}).set_priority(s.lesser);
    EXPECT_EQ(s.order(), "nxxxxxx");
  });
}

TEST_P(SetPriority, LowersAHeldJobCoroutineOrLaunch) {
  for_each_lesser_priority([](Scene& s) {
    const JobOptions held{.priority = high, .after = s.gate.handle()};
    s.add_diamond();
    schedule(held, s.step).set_priority(s.lesser);
    launch(held, step_after(&s, {})).handle().set_priority(s.lesser);
    s.graph.launch(held).set_priority(s.lesser);
    s.gate.open();
    EXPECT_EQ(s.order(), "nxxxxxx");
  });
}

TEST_P(SetPriority, TakesItsLoanBack) {
  for_each_lesser_priority([](Scene& s) {
    s.add_diamond();
    for (const JobHandle& job : {s.job(), s.job(s.gate.handle()), s.start(step_after(&s, {})),
                                 s.graph.launch({.priority = s.lesser})}) {
      job.set_priority(high);
      job.set_priority(s.lesser);
    }
    s.gate.open();
    EXPECT_EQ(s.order(), "nxxxxxxx");
  });
}

TEST_P(SetPriority, TakesItsLoanBackFromAJobThatHasStarted) {
  for_each_lesser_priority([](Scene& s) {
    const JobHandle parked = s.under_way([&] {
      s.event.wait();
      s.step();
    });
    parked.set_priority(high);
    parked.set_priority(s.lesser);
    s.event.set();
    EXPECT_EQ(s.order(), "nx");
  });
}

TEST_P(SetPriority, TakesItsLoanBackFromASuspendedCoroutine) {
  for_each_lesser_priority([](Scene& s) {
    const JobHandle suspended = s.under_way(step_after(&s, s.gate.handle()));
    suspended.set_priority(high);
    suspended.set_priority(s.lesser);
    s.gate.open();
    EXPECT_EQ(s.order(), "nx");
  });
}

TEST_P(SetPriority, TakesItsLoanBackFromAGraphThatHasStarted) {
  for_each_lesser_priority([](Scene& s) {
    s.graph.add(s.step).after(s.graph.add([&] { s.event.wait(); }));
    const JobHandle run = s.graph.launch({.priority = s.lesser});
    s.stepper.settle();
    run.set_priority(high);
    run.set_priority(s.lesser);
    s.event.set();
    EXPECT_EQ(s.order(), "nx");
  });
}

TEST_P(SetPriority, TheLastCallCounts) {
  for_each_lesser_priority([](Scene& s) {
    const JobHandle job = s.job(s.job());
    for (const Priority priority : {high, background, normal, low, high}) job.set_priority(priority);
    EXPECT_EQ(s.order(), "xxn");
  });
}

TEST_P(SetPriority, DoesNotTakeAWaitersLoanAway) {
  for_each_lesser_priority([](Scene& s) {
    const JobHandle job = schedule({.priority = high, .after = s.gate.handle()}, s.step);
    s.add_waiter([&] { job.wait(); });
    s.stepper.settle();
    job.set_priority(s.lesser);
    s.gate.open();
    EXPECT_EQ(s.order(), "xWn");
  });
}

TEST_P(SetPriority, AWaitReachesAJobThatWasLowered) {
  for_each_lesser_priority([](Scene& s) {
    const JobHandle first = schedule({.priority = high}, s.step);
    const JobHandle second = schedule({.priority = high, .after = first}, s.step);
    first.set_priority(s.lesser);
    EXPECT_EQ(s.order_with_waiter([&] { second.wait(); }), "xxWn");
  });
}

TEST_P(SetPriority, ReachesTheLaterWaitsOfARunningJob) {
  for_each_lesser_priority([](Scene& s) {
    JobHandle self;
    self = s.start([&] {
      schedule({.priority = normal}, s.trace.step('n'));
      self.set_priority(high);
      s.job(s.job()).wait();
    });
    s.stepper.settle();
    EXPECT_EQ(s.trace.text(), "xxn");
  });
}

TEST_P(SetPriority, DoesNothingToWhatHasFinished) {
  const JobHandle finished = schedule(nothing);
  finished.wait();
  Gate gate;
  for (const JobHandle& job : {finished, JobHandle(), gate.handle()}) job.set_priority(high);
  gate.open();
  stop();
  for (const JobHandle& job : {finished, JobHandle(), gate.handle()}) {
    job.set_priority(low);
    EXPECT_EQ(job.outcome(), Outcome::done);
  }
}

/// Holds the only background permit, and one worker, while it lives.
class PermitTaken {
 public:
  PermitTaken() {
    block_until([this] { return taken_.load(); });
  }
  PermitTaken(const PermitTaken&) = delete;
  PermitTaken& operator=(const PermitTaken&) = delete;
  ~PermitTaken() {
    taken_ = false;
    holder_.wait();
  }

 private:
  std::atomic<bool> taken_ = false;
  JobHandle holder_ = schedule({.priority = background}, [this] {
    taken_ = true;
    block_until([this] { return !taken_; });
  });
};

Task<> in_background(Action step) {
  co_await resume_on(background);
  step();
  const Future<void> child = async(step);
  co_await child;
}

TEST(LentBackground, NeedsNoPermitAndStaysOnWorkers) {
  Config config = with_workers(3);
  config.max_background = 1;
  const CheckedScheduler scheduler(config);
  const PermitTaken permit;
  std::atomic<int> steps = 0;
  const Action step = [&] {
    EXPECT_TRUE(is_worker_thread());
    ++steps;
  };
  const JobOptions options{.priority = background};
  TaskGraph graph;
  graph.add(step).priority(background).after(graph.add(step).priority(background));

  on_thread_and_in_job([&] {
    schedule({.priority = background, .after = schedule(options, step)}, step).wait();
    async(options, [&] { parallel_for(8, [&](std::size_t) { join(step, step); }); }).get();
    async(options, [&] { schedule(step).wait(); }).get();
    launch(in_background(step)).get();
    graph.run();
    Scope scope({.priority = background});
    scope.spawn([&] { scope.spawn(step); });
    scope.wait();
    parallel_for(4, {.priority = background, .grain = 1}, [&](std::size_t) { step(); });

    const JobHandle asset = schedule(options, step);
    asset.set_priority(low);
    EXPECT_EQ(asset.wait_for(forever), Outcome::done);
  });
  EXPECT_EQ(steps, 2 * 29);
}

TEST(LentBackground, EverySchedulePassesTheLoanOn) {
  const auto finding = explore({.runs = static_cast<unsigned>(scaled(400)), .workers = 2}, [] {
    bool on_workers = true;
    const Action step = [&] { on_workers = is_worker_thread() && on_workers; };
    // Background work is never reached while this spins, unless it is lent more.
    bool stop = false;
    Action spin = [&] {
      if (!stop) schedule({.priority = low}, spin);
    };
    for (int spinner = 0; spinner < 4; ++spinner) spin();

    Mutex mutex;
    const JobHandle first = launch(in_background(step)).handle();
    const JobHandle second = schedule({.priority = background}, [&] {
      const std::lock_guard lock(mutex);
      schedule({.after = first}, step).wait();
    });
    schedule({.priority = high}, [&] { const std::lock_guard lock(mutex); });
    second.wait();
    stop = true;
    wait_all();
    return on_workers;
  });
  EXPECT_FALSE(finding) << finding->message;
}

}  // namespace
}  // namespace weft::test::lending
