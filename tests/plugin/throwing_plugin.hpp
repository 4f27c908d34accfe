// What the plugin with exceptions offers its host.
#pragma once

#include <array>
#include <atomic>
#include <weft/weft.hpp>

namespace weft::test {

struct PluginWork {
  JobHandle thrower;  // Fails with "bad contact", unless it is cancelled first.
  JobHandle sleeper;  // Ends only when cancelled.
  std::array<JobHandle, 5> others;
};

}  // namespace weft::test

/// Fails a job that writes `by_job`, and a node of `graph` that writes `by_node`.
extern "C" void weft_test_fail_on(const weft::Resource& by_job, const weft::Resource& by_node,
                                  weft::TaskGraph& graph);

/// Starts every kind of work in `group`. `objects` counts the plugin's captures and values that are alive.
extern "C" void weft_test_start_in(weft::Group& group, std::atomic<int>& objects,
                                   weft::test::PluginWork& work);
