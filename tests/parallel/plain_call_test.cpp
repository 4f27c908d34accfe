// A loop, an algorithm or a join whose bodies do not wait behaves like a plain call.
#include <array>
#include <atomic>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "support/fixture.hpp"

namespace weft::test::plain_call {
namespace {

/// A parallel call that runs `body` several times.
struct Call {
  const char* name;
  void (*run)(const Action& body);
};

void join_tree(int depth, const Action& leaf) {
  if (depth == 0) return leaf();
  join([&] { join_tree(depth - 1, leaf); }, [&] { join_tree(depth - 1, leaf); });
}

void loop_with(const LoopOptions& options, const Action& body) {
  parallel_for(4, options, [&](std::size_t) { body(); });
}

constexpr auto calls = std::to_array<Call>({
    {"parallel_for", [](const Action& body) { loop_with({}, body); }},
    {"fixed chunks", [](const Action& body) { loop_with({.grain = 1, .fixed_chunks = true}, body); }},
    {"a high loop", [](const Action& body) { loop_with({.priority = Priority::high}, body); }},
    {"a low loop", [](const Action& body) { loop_with({.priority = Priority::low}, body); }},
    {"a background loop", [](const Action& body) { loop_with({.priority = Priority::background}, body); }},
    {"parallel_for_each",
     [](const Action& body) { parallel_for_each(std::array{1, 2, 3}, [&](int) { body(); }); }},
    {"parallel_reduce",
     [](const Action& body) {
       const auto count = [&](Range range, int sum) {
         return body(), sum + static_cast<int>(range.end - range.begin);
       };
       EXPECT_EQ(parallel_reduce(4, {.grain = 1}, 0, count, std::plus()), 4);
     }},
    {"parallel_scan",
     [](const Action& body) {
       std::array sums{1, 1, 1};
       parallel_scan(sums, sums, {.grain = 1}, 0, [&](int a, int b) { return body(), a + b; });
     }},
    {"parallel_sort",
     [](const Action& body) {
       std::vector<int> items(128);
       std::iota(items.rbegin(), items.rend(), 0);
       parallel_sort(items, {.grain = 16}, [&](int a, int b) {
         if (a % 32 == 0 && b == a + 1) body();
         return a < b;
       });
     }},
    {"join", [](const Action& body) { join(body, body, body); }},
    {"nested joins", [](const Action& body) { join_tree(2, body); }},
});

Task<> as_coroutine(Action action) {
  action();
  co_return;
}

/// Calls `action` from each kind of caller in turn.
void from_everywhere(const Action& action) {
  action();
  std::thread(action).join();
  for (const Priority priority : {Priority::high, Priority::low, Priority::background})
    in_job(action, priority);
  launch(as_coroutine(action)).get();
  TaskGraph graph;
  graph.add(action);
  graph.run();
  ThreadQueue queue("main");
  schedule({.thread = &queue}, action).wait();
}

/// Long enough for helpers to come, and for a caller to run out of pieces before they do.
void linger() { std::this_thread::sleep_for(std::chrono::microseconds(30)); }

WEFT_NOINLINE int& open_calls_on_this_thread() {
  thread_local int calls_open = 0;
  int* volatile address = &calls_open;
  return *address;
}

WEFT_SUITE(PlainCalls);

TEST_P(PlainCalls, ReturnOnTheirThreadWhichRunsNothingElse) {
  for (const Call& call : calls) {
    SCOPED_TRACE(call.name);
    std::atomic<int> intruders = 0;
    const Action unrelated = [&] { intruders += open_calls_on_this_thread(); };
    from_everywhere([&] {
      const std::thread::id caller = os_thread();
      int& open_calls = open_calls_on_this_thread();
      ++open_calls;
      call.run([&] {
        schedule({.priority = Priority::high}, unrelated);
        schedule([&] { join(unrelated, unrelated); });
        linger();
      });
      --open_calls;
      EXPECT_EQ(os_thread(), caller);
    });
    wait_all();
    EXPECT_EQ(intruders, 0);
  }
}

TEST_P(PlainCalls, KeepPerThreadValuesAcrossANestedCall) {
  PerThread<const void*> scratch;
  for (const Call& outer : calls) {
    for (const Call& inner : calls) {
      std::atomic<int> overwritten = 0;
      on_thread_and_in_job([&] {
        outer.run([&] {
          const void*& mine = scratch.local();
          const void* const token = &token;
          mine = token;
          inner.run([] { std::this_thread::yield(); });
          overwritten += mine != token || &scratch.local() != &mine ? 1 : 0;
        });
      });
      EXPECT_EQ(overwritten, 0) << inner.name << " in " << outer.name;
    }
  }
}

// A background loop is left out where its caller holds an OS lock: the workers could all be blocked on that.
bool needs_a_worker(const Call& call) { return std::string_view(call.name) == "a background loop"; }

TEST_P(PlainCalls, LetOneJobAtATimeIntoARecursiveMutex) {
  for (const Call& call : calls) {
    if (needs_a_worker(call)) continue;
    std::recursive_mutex mutex;
    Occupancy inside;
    const Action locked_call = [&] {
      const std::lock_guard lock(mutex);
      inside.enter();
      call.run(linger);
      inside.leave();
    };
    Scope scope;
    for (int job = 0; job < 3; ++job) scope.spawn(locked_call);
    join_tree(2, locked_call);
    scope.wait();
    EXPECT_EQ(inside.peak(), 1) << call.name;
  }
}

template <std::size_t Index>
int lazy_table() {
  static const int table = [] {
    if (!needs_a_worker(calls[Index])) calls[Index].run(linger);
    return 1;
  }();
  return table;
}

TEST(PlainCall, MayInitialiseAFunctionLocalStatic) {
  const CheckedScheduler scheduler(3);
  const auto tables = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{&lazy_table<Index>...};
  }(std::make_index_sequence<calls.size()>());
  for (int (*const table)() : tables) {
    std::atomic<int> sum = 0;
    const Action use = [&] { sum += table(); };
    Scope scope;
    for (int job = 0; job < 8; ++job) scope.spawn(use);
    loop_with({}, use);
    scope.wait();
    EXPECT_EQ(sum, 12);
  }
}

TEST(PlainCall, KeepsItsThreadInEverySchedule) {
  for (const Call& call : calls) {
    const auto finding = explore({.runs = static_cast<unsigned>(scaled(40))}, [&] {
      PerThread<int> open_calls;
      bool is_plain = true;
      const Action caller = [&] {
        const unsigned slot = thread_slot();
        is_plain = open_calls[slot]++ == 0 && is_plain;
        call.run([] { join_tree(1, [] {}); });
        is_plain = thread_slot() == slot && is_plain;
        --open_calls[slot];
      };
      schedule(caller);
      schedule({.priority = Priority::high}, caller);
      join_tree(1, caller);
      wait_all();
      return is_plain;
    });
    EXPECT_FALSE(finding) << call.name << ": " << finding->message;
  }
}

TEST_P(PlainCalls, ParkOnceABodyWaits) {
  for (const Call& call : calls) {
    std::atomic<int> bodies = 0;
    std::atomic<int> children = 0;
    from_everywhere([&] {
      call.run([&] {
        ++bodies;
        Event done;
        schedule([&] { ++children, done.set(); });
        done.wait();
      });
    });
    wait_all();
    EXPECT_EQ(children, bodies) << call.name;
  }
}

TEST(PlainCall, ParksOnceABodyLendsItsThreadToTheCaller) {
  const auto finding = explore({.runs = static_cast<unsigned>(scaled(300))}, [] {
    schedule([] { join([] { this_job::yield(); }, [] { jobs::assist_one(); }); }).wait();
    return true;
  });
  EXPECT_FALSE(finding) << finding->message;
}

TEST(PlainCall, LeavesNestedWorkToTheOnlyFiber) {
  Config config = with_workers(1);
  config.fibers = config.max_fibers = 1;
  const CheckedScheduler scheduler(config);
  for (std::size_t round = 0; round < scaled(200); ++round) {
    std::atomic<bool> is_stolen = false;
    int children = 0;
    const auto wait_for_a_child = [&] { schedule([&] { ++children; }).wait(); };
    join([&] { block_until([&] { return is_stolen.load(); }); },
         [&] { join([&] { is_stolen = true, std::this_thread::yield(); }, wait_for_a_child); });
    ASSERT_EQ(children, 1);
  }
}

TEST(PlainCall, StaysSerialWhenNestedAfterShutdown) {
  Scheduler scheduler(with_workers(1));
  Event over;
  scheduler.shutdown(Shutdown::drain);
  std::thread bystander([&] { over.wait(); });
  std::atomic<int> elsewhere = 0;
  const std::thread::id caller = std::this_thread::get_id();
  join_tree(8, [&] {
    std::this_thread::yield();
    if (std::this_thread::get_id() != caller) ++elsewhere;
  });
  over.set();
  bystander.join();
  EXPECT_EQ(elsewhere, 0);
}

}  // namespace
}  // namespace weft::test::plain_call
