// What the plugin offers its host.
#pragma once

#include <array>
#include <string>
#include <weft/weft.hpp>

namespace weft::test {

/// How a wait in the plugin ended.
struct Ending {
  Outcome outcome = Outcome::pending;
  std::string error;
};

using HostFunction = void (*)();

/// Each of these runs `body` in one kind of job, and waits for it.
using Runner = Ending (*)(HostFunction body);

struct Plugin {
  unsigned (*worker_count)();

  /// The sum of the numbers below `count`, worked out once each by handles, a scope, a loop, futures and a
  /// coroutine.
  std::array<long, 5> (*sums_below)(int count);

  /// Calls `this_job::fail(why)`.
  void (*fail)(const char* why);

  Runner in_handle, in_scope, in_loop, in_future, in_coroutine, in_graph;

  /// These wait for work that the host made.
  Ending (*wait_for_handle)(const JobHandle& job);
  Ending (*wait_for_future)(const Future<int>& future);
  Ending (*wait_for_scope)(Scope& scope);
  Ending (*run_graph)(TaskGraph& graph);
  Ending (*continue_from)(const Future<int>& future);
  Ending (*await_task)(Task<int> task);

  /// Leaves `count` jobs and as many coroutines unfinished. Each takes one off `counter`.
  void (*start_detached)(int count, jobs::Counter& counter);
};

}  // namespace weft::test

extern "C" const weft::test::Plugin* weft_test_plugin();
