// A cycle of waits is reported whatever else is running, and nothing else is.
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string>
#include <thread>

#include "support/handles.hpp"

namespace weft::test::deadlock {
namespace {

constexpr std::chrono::milliseconds patience{16};

Config impatient(unsigned workers) { return with_stall_timeout(workers, patience); }

Task<> tick(Condition goes_on) {
  while (goes_on()) co_await delay(moment);
}

/// Keeps the program from ever standing still, and returns once `goes_on` is false.
struct Activity {
  const char* name;
  void (*run)(const Condition& goes_on);
};

void repeat(const Condition& goes_on, const Action& step) {
  while (goes_on()) step();
}

void repeat_in_job(const Condition& goes_on, const Action& step) {
  const JobHandle job = schedule([&] { repeat(goes_on, step); });
  block_until([&] { return job.is_finished(); });
}

void poll() { Event().wait_for(moment); }

void run_a_loop() {
  parallel_for(2, [](std::size_t) { std::this_thread::yield(); });
}

constexpr auto activities = std::to_array<Activity>({
    {"a job sleeps", [](const Condition& c) { repeat_in_job(c, [] { this_job::sleep_for(moment); }); }},
    {"a job polls", [](const Condition& c) { repeat_in_job(c, poll); }},
    {"a job yields", [](const Condition& c) { repeat_in_job(c, this_job::yield); }},
    {"a job runs loops", [](const Condition& c) { repeat_in_job(c, run_a_loop); }},
    {"a coroutine ticks", [](const Condition& c) { launch(tick(c)).wait(); }},
    {"a thread polls", [](const Condition& c) { repeat(c, poll); }},
    {"a thread runs frames", [](const Condition& c) { repeat(c, [] { schedule(nothing).wait(); }); }},
    {"a thread runs loops", [](const Condition& c) { repeat(c, run_a_loop); }},
});

/// What the jobs "alpha" and "beta" get stuck on. They start when `gate` opens.
struct Knot {
  JobOptions named(const char* name) const { return {.name = name, .after = gate.handle()}; }

  /// Makes alpha hold the mutex while it calls `wait`, and `beta_body` want it.
  void hold_and(const Action& wait) {
    alpha = schedule(named("alpha"), [this, wait] {
      const std::lock_guard lock(mutex);
      locked.set();
      wait();
    });
  }

  const Action want_mutex = [this] {
    locked.wait();
    const std::lock_guard lock(mutex);
  };

  Gate gate;
  Mutex mutex{"world"};
  Mutex other{"mixer"};
  Event locked;
  Resource data{"data"};
  TaskGraph graph;
  JobHandle alpha;
  JobHandle beta;
};

Task<> await_handle(const JobHandle* handle) { co_await *handle; }

Task<> await_in_branch(const JobHandle* handle) {
  const JobHandle finished;
  co_await when_all(await_handle(&finished), await_handle(handle));
}

struct Cycle {
  const char* name;
  void (*tie)(Knot&);
};

constexpr auto cycles = std::to_array<Cycle>({
    {"two mutexes",
     [](Knot& k) {
       k.beta = schedule({.name = "beta"}, [&k] {
         const std::lock_guard lock(k.other);
         k.hold_and([&k] { k.other.lock(); });
         k.want_mutex();
       });
     }},
    {"two handles",
     [](Knot& k) {
       k.alpha = schedule(k.named("alpha"), [&k] { k.beta.wait(); });
       k.beta = schedule(k.named("beta"), [&k] { k.alpha.wait(); });
     }},
    {"a mutex and a handle",
     [](Knot& k) { k.hold_and([&k] { schedule({.name = "beta"}, k.want_mutex).wait(); }); }},
    {"a dependency",
     [](Knot& k) {
       k.alpha = schedule(k.named("alpha"), [&k] { k.beta.wait(); });
       k.beta = schedule({.name = "beta", .after = combine(k.alpha, schedule(nothing))}, nothing);
     }},
    {"declared data",
     [](Knot& k) {
       schedule({.name = "alpha", .writes = k.data},
                [&k] { schedule({.name = "beta", .reads = k.data}, nothing).wait(); });
     }},
    {"a scope",
     [](Knot& k) {
       k.hold_and([&k] {
         Scope scope;
         scope.spawn("beta", k.want_mutex);
       });
     }},
    {"a counter", [](Knot& k) { k.hold_and([&k] { RawJobs().start(k.want_mutex, {}, "beta"); }); }},
    {"a graph",
     [](Knot& k) {
       k.graph.add("beta", k.want_mutex);
       k.hold_and([&k] { k.graph.run(); });
     }},
    {"a loop",
     [](Knot& k) {
       k.beta = schedule(k.named("beta"), [&k] { parallel_for(4, [&k](std::size_t) { k.want_mutex(); }); });
       k.hold_and([&k] { k.beta.wait(); });
     }},
    {"a join's stolen arm",
     [](Knot& k) {
       k.beta = schedule(k.named("beta"), [&k] {
         Event stolen;
         join([&] { stolen.wait(); }, [&] { stolen.set(), k.want_mutex(); });
       });
       k.hold_and([&k] { k.beta.wait(); });
     }},
    {"a coroutine and a job",
     [](Knot& k) {
       k.alpha = schedule(k.named("alpha"), [&k] { k.beta.wait(); });
       k.beta = launch(k.named("beta"), await_in_branch(&k.alpha)).handle();
     }},
    {"two coroutines",
     [](Knot& k) {
       k.alpha = launch(k.named("alpha"), await_handle(&k.beta)).handle();
       k.beta = launch(k.named("beta"), await_handle(&k.alpha)).handle();
     }},
    {"a coroutine and its dependent",
     [](Knot& k) {
       k.alpha = launch(k.named("alpha"), await_handle(&k.beta)).handle();
       k.beta = schedule({.name = "beta", .after = k.alpha}, nothing);
     }},
});

// A real deadlock never ends, so it needs a process of its own.
void expect_one_report(const Cycle& cycle, const Activity& activity) {
  SCOPED_TRACE(std::string(cycle.name) + ", while " + activity.name);
  expect_death("reports of the cycle: 1\\.", [&] {
    static std::atomic<int> reports = 0;
    set_diagnostic_handler([](const Diagnostic& report) {
      std::cerr << report.message << '\n';
      if (report.kind == Kind::stall && mentions(report.message, {"Deadlock", "alpha", "beta"})) ++reports;
    });
    const Scheduler scheduler(impatient(2));
    // A standstill has a report of its own, and on a busy machine any pause could pass for one.
    schedule([] { this_job::sleep_for(forever); });
    Knot knot;
    cycle.tie(knot);
    knot.gate.open();
    auto end = Clock::now() + std::chrono::seconds(40);
    activity.run([&] {
      if (reports != 0) end = std::min(end, Clock::now() + 4 * patience);
      return Clock::now() < end;
    });
    std::cerr << "reports of the cycle: " << reports << ".\n";
    std::_Exit(1);
  });
}

TEST(DeadlockReport, ComesOnceForEachKindOfCycle) {
  for (const Cycle& cycle : cycles) expect_one_report(cycle, activities.front());
}

TEST(DeadlockReport, ComesOnceBesideEachKindOfActivity) {
  for (const Activity& activity : activities) expect_one_report(cycles.front(), activity);
}

TEST(DeadlockReport, DoesNotComeForLongWaitsWithoutACycle) {
  const CheckedScheduler scheduler(impatient(2));
  const JobHandle timer = schedule(await_cancellation);
  Knot k;
  Gate end;
  k.hold_and([&] { end.handle().wait(); });
  k.beta = schedule(k.want_mutex);
  k.graph.add([&] { parallel_for(4, [&](std::size_t) { k.beta.wait(); }); });
  const JobHandle run = k.graph.launch();
  launch(await_in_branch(&run));
  schedule([&] { schedule({.after = run}, nothing).wait(); });

  // Neither a wait with a time-out closes a cycle, nor one that another future can end.
  JobHandle polled;
  const JobHandle poller = schedule(k.named("poller"), [&] {
    while (!end.handle().is_finished()) polled.wait_for(3 * patience);
  });
  polled = schedule([&] { poller.wait(); });
  std::vector<Future<void>> either;
  const JobHandle racer = schedule(k.named("racer"), [&] { when_any(either).wait(); });
  either = {async({.after = racer}, nothing), async({.after = end.handle()}, nothing)};

  k.gate.open();
  for (const Activity& activity : activities) {
    const auto until = Clock::now() + 2 * patience;
    activity.run([&] { return Clock::now() < until; });
  }
  end.open();
  EXPECT_EQ(combine(run, polled, either.front()).wait(), Outcome::done);
  timer.cancel();
  wait_all();
}

Task<> call(Action action) {
  action();
  co_return;
}

TEST(RunningJobs, AreNamedInTheStateWithTheirTime) {
  const CheckedScheduler scheduler(6);
  std::atomic<int> running = 0;
  std::atomic<bool> released = false;
  Action spin = [&] {
    ++running;
    block_until([&] { return released.load(); });
  };
  schedule({.name = "finished"}, nothing).wait();
  schedule({.name = "handle"}, spin);
  schedule({.name = "resumed", .priority = Priority::background},
           [&] { this_job::sleep_for(moment), spin(); });
  jobs::run(as_job(spin, "raw"));
  launch({.name = "coroutine"}, call(spin));
  Scope scope;
  scope.spawn("spawned", spin);
  TaskGraph graph;
  graph.add("node", spin);
  graph.launch();
  block_until([&] { return running == 6; });
  const std::string state = dump_state();
  released = true;
  wait_all();

  EXPECT_TRUE(mentions(state, {"\"handle\", for ", "\"resumed\", for ", "\"raw\", for ",
                               "\"coroutine\", for ", "\"spawned\", for ", "\"node\", for "}));
  EXPECT_FALSE(mentions(state, {"finished"}));
  EXPECT_FALSE(mentions(dump_state(), {"Running"}));
}

}  // namespace
}  // namespace weft::test::deadlock
