// What explore itself promises.
#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "explore/exploring.hpp"

namespace weft::test::explore_test {

using namespace std::chrono_literals;

/// Which job ran when and where, in each run.
std::vector<std::string> schedules(const ExploreOptions& options) {
  std::vector<std::string> all;
  EXPECT_TRUE(holds(options, [&] {
    std::string& order = all.emplace_back();
    Mutex mutex;
    const auto sign = [&](std::size_t who) {
      const std::lock_guard lock(mutex);
      order += std::to_string(who) + "@" + std::to_string(thread_slot()) + " ";
    };
    together([&] { parallel_for(4, sign); }, [&] { join([&] { sign(4); }, [&] { sign(5); }); },
             [&] {
               this_job::sleep_for(10us);
               sign(6);
             });
    return true;
  }));
  return all;
}

TEST(Explore, RunKIsTheRunOfSeedPlusK) {
  const std::vector<std::string> all = schedules({.runs = 30, .seed = 100});
  ASSERT_EQ(all.size(), 30U);
  EXPECT_GT(std::set(all.begin(), all.end()).size(), 25U);
  for (unsigned k = 0; k < all.size(); ++k) {
    EXPECT_EQ(schedules({.runs = 1, .seed = 100 + k}), std::vector{all[k]});
  }
}

TEST(Explore, StopsAtTheFirstFalse) {
  unsigned runs = 0;
  const auto finding = explore({.seed = 40}, [&] { return ++runs != 3; });
  ASSERT_TRUE(finding);
  EXPECT_EQ(runs, 3U);
  EXPECT_EQ(finding->seed, 42U);
  EXPECT_TRUE(mentions(finding->message, {"returned false", ".seed = 42"}));
  EXPECT_FALSE(explore({.runs = 0}, [] { return false; }));
}

TEST(Explore, ShowsTheLastStepsInOrder) {
  const auto finding = explore({.workers = 0}, [] {
    Mutex mutex("ledger");
    in_job([&] {
      const Zone zone("audit");
      const std::lock_guard lock(mutex);
    });
    return false;
  });
  ASSERT_TRUE(finding);
  EXPECT_TRUE(mentions(finding->message, {"  main      job 1 \"host\" starts\n"
                                          "  main      job 1 \"host\" enters zone \"audit\"\n"
                                          "  main      job 1 \"host\" locks mutex \"ledger\"\n"
                                          "  main      job 1 \"host\" unlocks mutex \"ledger\"\n"
                                          "  main      job 1 \"host\" changes a counter\n"
                                          "  main      job 1 \"host\" returns\n"}));
}

TEST(Explore, TheStartOfAGraphsRunIsNotTakenForItsCallers) {
  const auto finding = explore({.workers = 0}, [] {
    TaskGraph graph("frame");
    graph.add("node", [] {});
    in_job([&] { graph.run(); });
    return false;
  });
  ASSERT_TRUE(finding);
  EXPECT_TRUE(mentions(finding->message, {"job 1 \"host\" begins a graph's run \"frame\"\n",
                                          "job 2 \"node\" starts\n", "job 1 \"host\" returns\n"}));
}

TEST(Explore, TakesATestThatCanOnlyBeMoved) {
  EXPECT_TRUE(explore([left = std::make_unique<int>(2)]() mutable { return --*left > 0; }));
}

TEST(Explore, WorkersHaveSlotsOfTheirOwnOnOneOsThread) {
  const std::thread::id host = os_thread();
  std::set<unsigned> slots;
  EXPECT_TRUE(holds({.runs = 40, .workers = 2}, [&] {
    bool stayed = true;
    parallel_for(8, [&](std::size_t) {
      slots.insert(thread_slot());
      stayed &= os_thread() == host;
    });
    return stayed && worker_count() == 2 && slot_count() == 3;
  }));
  EXPECT_EQ(slots, (std::set{0U, 1U, 2U}));
}

TEST(Explore, JobsHaveTheCallersRoundingMode) {
  std::fesetround(FE_UPWARD);
  EXPECT_TRUE(holds({.runs = 5}, [] {
    int mode = 0;
    in_job([&] { mode = std::fegetround(); });
    return mode == FE_UPWARD && std::fegetround() == FE_UPWARD;
  }));
  std::fesetround(FE_TONEAREST);
}

TEST(Explore, TheClockIsVirtual) {
  expect_always([] {
    std::string order;
    Event set_late, never_set;
    together(
        [&] {
          this_job::sleep_for(48h);
          order += 'b';
          set_late.set();
        },
        [&] { order += never_set.wait_for(24h) ? '!' : 'a'; },
        [&] { order += set_late.wait_for(72h) ? 'c' : '!'; });
    return order == "abc";
  });
}

TEST(Explore, PollingIsNoLivelock) {
  expect_always([] {
    bool ready = false;
    const auto poll = [&] {
      while (!ready) this_job::yield();
    };
    Scope scope;
    for (int i = 0; i < 6; ++i) scope.spawn(poll);
    scope.spawn([&] { ready = true; });
    poll();
    return scope.wait() == Outcome::done;
  });
  expect_always([] {
    Mutex mutex;
    Cell total;
    const auto spin = [&] {
      while (!mutex.try_lock()) continue;
      total.store(total.load() + 1);
      mutex.unlock();
    };
    together(spin, spin, spin, spin);
    return total.load() == 4;
  });
}

TEST(Explore, TimePassesForAJobThatPolls) {
  const auto program = [] {
    Event done, watchdog;
    bool timed_out = false;
    const auto poll = [&] {
      while (!done.is_set()) this_job::yield();
      watchdog.set();
    };
    together(
        poll, [&] { timed_out = !watchdog.wait_for(1h); },
        [&] {
          for (int i = 0; i < 3; ++i) this_job::sleep_for(1s);
          done.set();
        });
    return !timed_out;
  };
  for (const unsigned workers : {0U, 3U}) EXPECT_TRUE(holds({.runs = 2, .workers = workers}, program));
}

TEST(Explore, AnEndlessRunIsALivelock) {
  const auto sleep_again_and_again = [](std::chrono::hours time) -> bool {
    for (;;) this_job::sleep_for(time);
  };
  expect_finding({"Livelock", "500 steps", "max_steps"}, [&] { return sleep_again_and_again(1h); },
                 {.max_steps = 500});
  expect_finding({"Livelock", "years"}, [&] { return sleep_again_and_again(std::chrono::hours::max()); });
}

TEST(Explore, AJobLeftWaitingIsADeadlock) {
  expect_finding({"Deadlock", "job 1 \"forgotten\" waits for event \"never\""}, [] {
    Action wait = [] { Event("never").wait(); };
    jobs::run(as_job(wait, "forgotten"));
    wait_all();
    return true;
  });
}

TEST(Explore, DiagnosticsAreFindingsAndBypassTheHandler) {
  DiagnosticLog log;
  expect_finding({"weft: error", "mutex \"twice\""}, [] {
    Mutex mutex("twice");
    in_job([&] { const std::lock_guard first(mutex), second(mutex); });
    return true;
  });
  expect_finding({"weft: warning", "no disk"}, [] {
    in_job([] { this_job::fail("no disk"); });
    return true;
  });
  expect_finding({"second weft::Scheduler"}, [] {
    const Scheduler own;
    return true;
  });
  expect_finding({"inside another explore"}, [] { return !explore([] { return true; }); });

  this_job::fail("afterwards");
  log.expect_one(Kind::lost_failure, {"afterwards"});
}

TEST(Explore, AProfilerRecordsNoSimulatedJob) {
  Profiler outer;
  EXPECT_TRUE(holds({.runs = 2}, [] {
    Profiler inner;
    in_job([] {});
    const Profile profile = inner.stop();
    return profile.spans().empty();
  }));
  const CheckedScheduler scheduler(0);
  in_job([] {});
  const Profile profile = outer.stop();
  EXPECT_EQ(std::ranges::count_if(profile.spans(), [](const auto& span) { return span.name == "host"; }), 1);
}

TEST(Explore, ATestMayJoinAThreadThatUsesWeft) {
  EXPECT_TRUE(holds({.runs = 20}, [] {
    Event go;
    bool ran = false;
    Scope scope;
    scope.spawn([&] { go.wait(); });
    std::thread([&] {
      scope.spawn([&] { ran = true; });
      go.set();
    }).join();
    return scope.wait() == Outcome::done && ran;
  }));
}

TEST(Explore, BadUseIsFatal) {
  const auto pass = [] { return true; };
  expect_misuse(Kind::bad_config, {"explore", "Scheduler is alive"}, [&] { EXPECT_FALSE(explore(pass)); });
  expect_fatal(Kind::bad_config, {"ExploreOptions::workers", "4096"},
               [&] { EXPECT_FALSE(explore({.workers = ~0U}, pass)); });
}

#if WEFT_EXCEPTIONS
TEST(Explore, AnExceptionIsAFindingAndUnwinds) {
  const auto token = std::make_shared<int>();
  expect_finding({"threw", "out of cheese"}, [&] {
    together([token] { throw std::runtime_error("out of cheese"); });
    return true;
  });
  EXPECT_EQ(token.use_count(), 1);
  expect_finding({"not a std::exception"}, []() -> bool { throw 1; });
}

TEST(Explore, AnAbandonedExceptionStaysWithItsRun) {
  expect_finding({"Deadlock"}, [] {
    try {
      throw std::runtime_error("in flight");
    } catch (const std::runtime_error&) {
      Event().wait();
    }
    return true;
  });
  EXPECT_FALSE(std::current_exception());
  EXPECT_EQ(std::uncaught_exceptions(), 0);
}
#endif

// Under AddressSanitizer, this also shows that what the run had allocated is not reported as leaked.
TEST(Explore, AnAbandonedRunLeavesNothingBehind) {
  const std::vector<std::string> before = schedules({.runs = 10});
  expect_finding({"weft: error"}, [] {
    const std::vector<int> owned(100);
    Action sleep = [] { this_job::sleep_for(forever); };
    Action fail = [] {
      [[maybe_unused]] const std::string text(100, 'x');
      this_job::sleep_for(1s);
      jobs::Counter().decrement();
    };
    jobs::run(as_job(sleep));
    jobs::run(as_job(fail));
    wait_all();
    return owned.empty();
  });
  EXPECT_EQ(schedules({.runs = 10}), before);

  Config config = with_workers(2);
  config.stall_timeout = 20ms;
  CheckedScheduler scheduler(config);
  in_job([] { this_job::sleep_for(moment); });
  wait_all();
  scheduler.diagnostics().claim(Kind::stall);

  // A stall is reported only if no timer is pending and no thread seems to be running.
  Event event;
  std::thread setter([&] {
    block_until([&] { return scheduler.diagnostics().has(Kind::stall); });
    event.set();
  });
  event.wait();
  setter.join();
  EXPECT_FALSE(scheduler.diagnostics().claim(Kind::stall).empty());
}

}  // namespace weft::test::explore_test
