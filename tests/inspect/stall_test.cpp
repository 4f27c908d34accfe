// Stall reports and dump_state().
#include <array>
#include <atomic>
#include <cstdlib>
#include <shared_mutex>
#include <string>
#include <thread>

#include "support/fixture.hpp"

namespace weft::test {
namespace {

constexpr std::chrono::milliseconds short_stall{40};

Config quick_to_report(unsigned workers) { return with_stall_timeout(workers, short_stall); }

std::ptrdiff_t lines_in(const std::string& text) { return std::ranges::count(text, '\n') + 1; }

/// Runs jobs until the report has all the words. Gives up, and fails, long after any machine would have.
std::string state_with(Words words) {
  const auto deadline = Clock::now() + std::chrono::seconds(40);
  std::string state;
  run_until([&] { return mentions(state = dump_state(), words) || Clock::now() > deadline; });
  EXPECT_TRUE(mentions(state, words));
  return state;
}

/// Holds `first` and waits for `second`, once `missing` shows that every other job holds its first.
void lock_both(Mutex& first, Mutex& second, jobs::Counter& missing) {
  const std::lock_guard outer(first);
  meet(missing);
  const std::lock_guard inner(second);
}

// A real deadlock never ends, so it needs a process of its own.
TEST(StallReport, ShowsATwoLockDeadlockOnce) {
  expect_death("reports: 1, as expected", [] {
    static std::atomic<int> reports = 0;
    static std::atomic<bool> as_expected = false;
    set_diagnostic_handler([](const Diagnostic& report) {
      std::cerr << report.message << '\n';
      if (!mentions(report.message, {"Deadlock"})) return;  // A loaded machine may stand still before it.
      as_expected = report.kind == Kind::stall && !report.fatal &&
                    mentions(report.message,
                             {"  1. job \"audio\" waits for mutex \"world\", held by job \"physics\"\n"
                              "  2. job \"physics\" waits for mutex \"mixer\", held by job \"audio\"\n"});
      ++reports;
    });
    const Scheduler scheduler(quick_to_report(2));
    Mutex world("world");
    Mutex mixer("mixer");
    jobs::Counter missing(2);
    Action physics = [&] { lock_both(world, mixer, missing); };
    Action audio = [&] { lock_both(mixer, world, missing); };
    jobs::run(std::array{as_job(physics, "physics"), as_job(audio, "audio")});
    block_until([] { return reports != 0; });
    std::this_thread::sleep_for(short_stall * 8);
    std::cerr << "reports: " << reports << (as_expected ? ", as expected\n" : ", wrong\n");
    std::_Exit(1);
  });
}

std::string deadlock_in(const Action& program) {
  const auto finding = explore({.runs = 1}, [&] {
    program();
    return true;
  });
  return finding ? finding->message : "no finding";
}

TEST(StallReport, SpellsOutALongerCycleInOrder) {
  const Action program = [] {
    Mutex x("x");
    Mutex y("y");
    Mutex z("z");
    jobs::Counter missing(3);
    schedule({.name = "b"}, [&] { lock_both(z, x, missing); });
    schedule({.name = "c"}, [&] { lock_both(y, z, missing); });
    schedule({.name = "a"}, [&] { lock_both(x, y, missing); });
    wait_all();
  };
  const std::string report = deadlock_in(program);
  EXPECT_TRUE(mentions(report, {"Deadlock, in a cycle of 3 waits:\n"
                                "  1. job \"a\" waits for mutex \"y\", held by job \"c\"\n"
                                "  2. job \"c\" waits for mutex \"z\", held by job \"b\"\n"
                                "  3. job \"b\" waits for mutex \"x\", held by job \"a\"\n"
                                "Also waiting:\n"
                                "  a thread waits for all jobs to finish\n"}));
  EXPECT_EQ(deadlock_in(program), report);
}

TEST(StallReport, FollowsACycleThroughAWaitForAJob) {
  const std::string report = deadlock_in([] {
    Mutex cache("cache");
    Event started;
    const std::lock_guard held(cache);
    const JobHandle child = schedule({.name = "child"}, [&] {
      started.set();
      const std::lock_guard wanted(cache);
    });
    started.wait();
    child.wait();
  });
  EXPECT_TRUE(mentions(report, {"  1. a thread waits for job \"child\"\n"
                                "  2. job \"child\" waits for mutex \"cache\", held by a thread\n"}));
}

TEST(StallReport, ShowsAJobThatBuriesTheHolderOfItsLock) {
  const auto finding = explore({.runs = 1, .workers = 0}, [] {
    Mutex cache("cache");
    schedule({.name = "parent"}, [&] {
      const std::lock_guard held(cache);
      schedule({.name = "child"}, [&] { const std::lock_guard wanted(cache); }).wait();
    });
    wait_all();
    return true;
  });
  ASSERT_TRUE(finding);
  // Whether the child runs in place is the schedule's choice. Either way it is a cycle.
  EXPECT_TRUE(mentions(finding->message, {"in a cycle of", "mutex \"cache\", held by job \"parent\""}));
}

TEST(StallReport, NeedsNoScheduler) { EXPECT_EQ(dump_state(), "No scheduler is alive."); }

TEST(StallReport, ExplainsQueuedBackgroundWork) {
  const CheckedScheduler scheduler(1);
  const BusyWorkers busy;
  schedule({.priority = Priority::background}, [] {});
  EXPECT_TRUE(mentions(dump_state(), {"1 background job.", "1 at a time (Config::max_background)"}));
}

TEST(StallReport, ExplainsQueuedWorkWithNoWorkers) {
  const CheckedScheduler scheduler(0);
  schedule([] {});
  EXPECT_TRUE(mentions(dump_state(), {"There are no workers", "1 queued"}));
}

TEST(StallReport, ShowsBlockedThreads) {
  const CheckedScheduler scheduler(1);
  Semaphore tokens(0, "tokens");
  std::thread outsider([&] { tokens.acquire(); });
  schedule({.name = "pinned"}, [&] {
    const StayOnThread stay;
    tokens.acquire();
  });
  state_with({"a thread waits for semaphore \"tokens\"", "job \"pinned\" (in StayOnThread) waits"});
  tokens.release(2);
  outsider.join();
  wait_all();
}

WEFT_SUITE(StateReport);

/// Counts the reports that come while this thread is held for several time-outs, and ignores later ones:
/// with so short a time-out, a thread that is slow to wake up may cause one.
int reports_in_a_long_while() {
  static std::atomic<int> reports;
  reports = 0;
  set_diagnostic_handler([](const Diagnostic&) { ++reports; });
  std::this_thread::sleep_for(short_stall * 5);
  return reports;
}

TEST_P(StateReport, ALongSleepIsNoStall) {
  restart(quick_to_report(GetParam()));
  const JobHandle sleeper = schedule([] { this_job::sleep_for(forever); });
  until_parked(1);
  std::thread onlooker([&] {
    EXPECT_EQ(reports_in_a_long_while(), 0);
    sleeper.cancel();
  });
  sleeper.wait();
  onlooker.join();
}

TEST_P(StateReport, ALongJobIsNoStall) {
  restart(quick_to_report(GetParam()));
  Event over;
  schedule([&] { over.wait(); });
  schedule([&] {
    EXPECT_EQ(reports_in_a_long_while(), 0);
    over.set();
  });
  wait_all();
  diagnostics().claim(Kind::stall);  // A loaded machine may stand still before the long job starts.
}

TEST_P(StateReport, SaysWhenNothingWaits) {
  EXPECT_TRUE(mentions(dump_state(), {"No job or thread is in a wait.", "0 parked"}));
}

TEST_P(StateReport, NamesWhatEachJobWaitsFor) {
  Event loaded("loaded");
  jobs::Counter counter(3);
  Mutex table("table");
  SharedMutex index("index");
  Promise<void> promise;
  const Future<void> future = promise.get_future();
  table.lock();
  index.lock_shared();
  const JobHandle sleeper = schedule({.name = "a"}, [] { this_job::sleep_for(forever); });
  const JobHandle later = schedule({.name = "later", .after = sleeper}, [] {});
  schedule({.name = "b"}, [&] { EXPECT_TRUE(loaded.wait_for(forever)); });
  schedule({.name = "c"}, [&] { counter.wait(1); });
  schedule({.name = "d"}, [&] { const std::lock_guard lock(table); });
  schedule({.name = "e"}, [&] { const std::lock_guard lock(index); });
  schedule({.name = "f", .priority = Priority::background}, [&] { future.wait(); });
  schedule({.name = "g"}, [&] { later.wait(); });
  state_with({"job \"a\" waits for the end of a sleep\n",
              "job \"b\" waits for event \"loaded\" (with a time-out)\n",
              "job \"c\" waits for a counter to fall from 3 to 1\n",
              "job \"d\" waits for mutex \"table\", held by a thread that is not waiting in weft\n",
              "job \"e\" waits for shared mutex \"index\", held by 1 reader\n",
              "background job \"f\" waits for a promise to be set\n",
              "job \"g\" waits for job \"later\", which waits for a dependency\n"});
  sleeper.cancel();
  loaded.set();
  counter.decrement(3);
  table.unlock();
  index.unlock_shared();
  promise.set_value();
  wait_all();
}

Task<> await_future(Future<void> future) { co_await future; }

TEST_P(StateReport, ListsJobsBehindAnUnsetPromise) {
  Promise<void> promise;
  const Future<void> future = promise.get_future();
  const JobHandle decode = schedule({.name = "decode", .after = future}, [] {});
  schedule({.name = "upload", .after = combine(decode, JobHandle())}, [] {});
  const Future<void> script = launch({.name = "script"}, await_future(future));
  schedule({.name = "credits", .after = script}, [] {});
  state_with(
      {"Behind a promise that has not been set:\n"
       "  job \"credits\" cannot start\n"
       "  job \"decode\" cannot start\n"
       "  job \"script\" is suspended in a co_await\n"
       "  job \"upload\" cannot start\n"});
  promise.set_value();
  wait_all();
  EXPECT_FALSE(mentions(dump_state(), {"promise"}));
}

TEST_P(StateReport, ListsAnUnpumpedQueue) {
  ThreadQueue render("render");
  const JobHandle draw = schedule({.name = "draw", .thread = &render}, [] {});
  schedule({.name = "frame"}, [&] { draw.wait(); });
  state_with({"job \"frame\" waits for job \"draw\" of ThreadQueue \"render\"\n",
              "ThreadQueue \"render\" holds 1 ready job\n"});
  wait_all();
}

TEST_P(StateReport, FitsManyWaitersOnAScreen) {
  constexpr std::size_t alike = scaled(8000);
  constexpr std::size_t distinct = scaled(2000);
  Config small_stacks = config();
  small_stacks.stack_size = sanitized ? small_stacks.stack_size : std::size_t{64} * 1024;
  restart(small_stacks);
  Event go("go");
  for (std::size_t i = 0; i < alike; ++i) schedule({.name = "agent"}, [&] { go.wait(); });
  for (std::size_t i = 0; i < distinct; ++i)
    schedule({.name = intern("tile " + std::to_string(i))}, [&] { go.wait(); });
  until_parked(alike + distinct);
  const std::string state = dump_state();
  EXPECT_TRUE(mentions(state, {std::to_string(alike) + " x job \"agent\" waits for event \"go\"\n",
                               "and " + std::to_string(distinct - 15) + " more waiting for some event\n"}));
  EXPECT_LE(lines_in(state), 24);
  go.set();
  wait_all();
}

TEST_P(StateReport, KeepsNamesAsText) {
  Event go("two\nlines \x1b[2J");
  std::string long_name;
  for (int i = 0; i < 1000; ++i) long_name += "\xe7\xba\xa4";
  schedule({.name = intern(long_name)}, [&] { go.wait(); });
  const std::string state = state_with({"\"" + long_name.substr(0, 99) + "...\" waits for event \"two"});
  EXPECT_EQ(lines_in(state), 3) << state;
  EXPECT_EQ(state.find('\x1b'), std::string::npos);
  go.set();
  wait_all();
}

TEST_P(StateReport, SeesNoDeadlockInABusyProgram) {
  const auto look = [] { EXPECT_FALSE(mentions(dump_state(), {"Deadlock"})); };
  std::atomic<bool> over = false;
  std::thread onlooker([&] {
    while (!over) {
      look();
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  });
  Mutex outer;
  Mutex inner;
  Scope scope;
  for (int job = 0; job < 8; ++job) {
    scope.spawn([&] {
      for (int round = 0; round < 20; ++round) {
        Promise<std::string> promise;
        const Future<void> used = promise.get_future().then([](const std::string&) {});
        const std::lock_guard first(outer);
        this_job::yield();
        const std::lock_guard second(inner);
        look();
        promise.set_value(std::string(100, 'x'));
        used.wait();
      }
    });
  }
  scope.wait();
  over = true;
  onlooker.join();
}

}  // namespace
}  // namespace weft::test
