// What Tracy is told, with a stand-in for its client.
#include "inspect/record/thread_zones.hpp"

#include <map>
#include <string>

#include "inspect/live.hpp"

namespace weft::test {
namespace {

using detail::profiling::ThreadZones;

struct FakeTracy {
  std::mutex mutex;
  std::map<std::thread::id, std::vector<ThreadZones::Handle>> open;
  std::map<std::string, int> opened;
  ThreadZones::Handle last_handle = 0;
};
FakeTracy fake_tracy;

ThreadZones::Handle open_fake_zone(const char* name) {
  const std::lock_guard lock(fake_tracy.mutex);
  ++fake_tracy.opened[name];
  return fake_tracy.open[os_thread()].emplace_back(++fake_tracy.last_handle);
}

void close_fake_zone(ThreadZones::Handle zone) {
  const std::lock_guard lock(fake_tracy.mutex);
  auto& open = fake_tracy.open[os_thread()];
  ASSERT_FALSE(open.empty());
  EXPECT_EQ(open.back(), zone);
  open.pop_back();
}

constinit ThreadZones fake_zones(open_fake_zone, close_fake_zone);

WEFT_SUITE(TracyZones);

TEST_P(TracyZones, BalanceOnEveryThreadAcrossParks) {
  constexpr int count = 20;
  fake_tracy.opened.clear();
  detail::Observer* const before = detail::hooks.observer;
  detail::install_observer(&fake_zones);
  {
    const Zone frame("frame");
    Event gate;
    RawJobs jobs;
    const auto pass_gate = [&] {
      const Zone zone("zone");
      gate.wait();
    };
    for (int job = 0; job < count; ++job) jobs.start(pass_gate, {}, "job");
    until_parked(count);
    gate.set();
  }
  stop();
  detail::install_observer(before);

  EXPECT_EQ(fake_tracy.opened["job"], 2 * count);
  EXPECT_EQ(fake_tracy.opened["zone"], 2 * count);
  for (const auto& [thread, open] : fake_tracy.open) EXPECT_TRUE(open.empty());
}

}  // namespace
}  // namespace weft::test
