// Built without exceptions and RTTI, and loaded by dlopen.
#include "plugin.hpp"

#include <atomic>
#include <chrono>
#include <utility>

#if WEFT_EXCEPTIONS || defined(__cpp_rtti)
#error "The plugin must be built without exceptions and RTTI."
#endif

namespace weft::test {
namespace {

Ending wait_for_handle(const JobHandle& job) { return {job.wait(), job.error()}; }
Ending wait_for_future(const Future<int>& future) { return {future.wait(), future.handle().error()}; }
Ending wait_for_scope(Scope& scope) { return {scope.wait(), scope.error()}; }
Ending run_graph(TaskGraph& graph) { return {graph.run(), graph.error()}; }

Task<int> relay_future(Future<int> future) { co_return co_await future; }
Task<int> relay_task(Task<int> task) { co_return co_await task; }

Task<long> sum_in_coroutine(int count) {
  long sum = 0;
  for (int i = 0; i < count; ++i) {
    const Future<int> term = async([i] { return i; });
    sum += co_await term;
  }
  co_return sum;
}

std::array<long, 5> sums_below(int count) {
  long by_handles = 0;
  JobHandle last;
  for (int i = 0; i < count; ++i) last = schedule({.after = last}, [&by_handles, i] { by_handles += i; });
  last.wait();

  std::atomic<long> by_scope = 0;
  Scope scope;
  for (int i = 0; i < count; ++i) scope.spawn([&by_scope, i] { by_scope += i; });
  scope.wait();

  std::atomic<long> by_loop = 0;
  parallel_for(count, [&](std::size_t i) {
    this_job::yield();
    by_loop += static_cast<long>(i);
  });

  Future<long> by_futures = async([] { return 0L; });
  for (int i = 0; i < count; ++i) by_futures = by_futures.then([i](long sum) { return sum + i; });

  return {by_handles, by_scope, by_loop, by_futures.get(), launch(sum_in_coroutine(count)).get()};
}

Ending in_handle(HostFunction body) { return wait_for_handle(schedule(body)); }

Ending in_scope(HostFunction body) {
  Scope scope;
  scope.spawn(body);
  return wait_for_scope(scope);
}

Ending in_loop(HostFunction body) {
  return wait_for_handle(schedule_parallel(100, [body](std::size_t i) {
    if (i == 57) body();
  }));
}

Future<int> call_async(HostFunction body) {
  return async([body] {
    body();
    return 1;
  });
}

Ending continue_from(const Future<int>& future) {
  return wait_for_future(future.then([](int value) { return value + 1; }));
}

Ending in_future(HostFunction body) { return continue_from(call_async(body)); }

Ending in_coroutine(HostFunction body) { return wait_for_future(launch(relay_future(call_async(body)))); }

Ending in_graph(HostFunction body) {
  TaskGraph graph;
  graph.add(body);
  return run_graph(graph);
}

Ending await_task(Task<int> task) { return wait_for_future(launch(relay_task(std::move(task)))); }

Task<> decrement_later(jobs::Counter* counter) {
  const auto moment = delay(std::chrono::milliseconds(1));
  co_await moment;
  counter->decrement();
}

void start_detached(int count, jobs::Counter& counter) {
  for (int i = 0; i < count; ++i) {
    schedule([&counter] { counter.decrement(); });
    launch_detached(decrement_later(&counter));
  }
}

constexpr Plugin entry_points{
    .worker_count = [] { return worker_count(); },
    .sums_below = sums_below,
    .fail = [](const char* why) { this_job::fail(why); },
    .in_handle = in_handle,
    .in_scope = in_scope,
    .in_loop = in_loop,
    .in_future = in_future,
    .in_coroutine = in_coroutine,
    .in_graph = in_graph,
    .wait_for_handle = wait_for_handle,
    .wait_for_future = wait_for_future,
    .wait_for_scope = wait_for_scope,
    .run_graph = run_graph,
    .continue_from = continue_from,
    .await_task = await_task,
    .start_detached = start_detached,
};

}  // namespace
}  // namespace weft::test

const weft::test::Plugin* weft_test_plugin() { return &weft::test::entry_points; }
