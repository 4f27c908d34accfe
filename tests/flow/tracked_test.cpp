#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::tracked_test {

using Poses = Tracked<std::vector<int>>;

static_assert(std::is_same_v<decltype(std::declval<const Poses&>().read()), const std::vector<int>&>);
static_assert(std::is_same_v<decltype(std::declval<const Poses&>().read(0, 1)), std::span<const int>>);
static_assert(std::is_same_v<decltype(std::declval<Poses&>().write(0, 1)), std::span<int>>);

class TrackedData : public SchedulerFixture {
 protected:
  /// Expects one warning from a job named "skin" that declares and uses this.
  void expect_undeclared(const Regions& reads, const Regions& writes, const Action& use) {
    EXPECT_TRUE(runs(schedule({.name = "skin", .reads = reads, .writes = writes}, use)));
    diagnostics().expect_one(Kind::undeclared_access, {"skin", "poses"});
  }

  static Poses make_poses() { return Poses("poses", std::size_t{100}, 7); }
};
INSTANTIATE_TEST_SUITE_P(, TrackedData, testing::Values(0U, 1U, 7U), testing::PrintToStringParamName());

TEST_P(TrackedData, DeclaredUseIsSilent) {
  Poses poses = make_poses();
  schedule({.writes = poses}, [&] { poses.write()[0] = poses.read()[1] + 1; });
  schedule({.reads = poses.range(0, 10), .writes = poses.range(10, 20)}, [&] {
    this_job::sleep_for(moment);
    poses.write(12, 15)[1] = poses.read(0, 1)[0] + poses.read(10, 20).back();
  });
  schedule({.reads = {poses.range(0, 10), poses.range(10, 20)}}, [&] {
    EXPECT_EQ(poses.read(5, 15).size(), 10U);
  }).wait();
  EXPECT_EQ(poses.read()[13], 15);
  EXPECT_FALSE(diagnostics().has(Kind::undeclared_access));
}

TEST_P(TrackedData, AJobThatUsesMoreThanItDeclaredIsReported) {
  std::vector<Poses> poses;  // One for each case, so that no report repeats another.
  poses.reserve(5);
  for (int i = 0; i < 5; ++i) {
    poses.push_back(make_poses());
  }
  expect_undeclared({}, {}, [&] { EXPECT_EQ(poses[0].read()[0], 7); });
  expect_undeclared(poses[1], {}, [&] { poses[1].write()[0] = 1; });
  expect_undeclared(poses[2].range(0, 10), {}, [&] { EXPECT_EQ(poses[2].read()[0], 7); });
  expect_undeclared(poses[3], poses[3].range(0, 10), [&] { poses[3].write(5, 11)[0] = 1; });
  expect_undeclared({poses[4].range(0, 10), poses[4].range(11, 20)}, {},
                    [&] { EXPECT_EQ(poses[4].read(5, 15)[0], 7); });
}

TEST_P(TrackedData, BlockingCallsBorrowTheirCallersDeclarations) {
  Poses poses = make_poses();
  const Action use = [&] { EXPECT_EQ(poses.read()[0], 7); };
  const Action borrow = [&] {
    parallel_for(50, {.grain = 1}, [&](std::size_t) { join(use, use); });
    Scope scope;
    scope.spawn([&] { scope.spawn(use); });
    scope.wait();
    TaskGraph graph;
    graph.add(use);
    graph.add(use).reads(poses);
    graph.run();
  };
  schedule({.writes = poses}, borrow);
  schedule_parallel(50, {.reads = poses}, [&](std::size_t) { use(); });
  wait_all();
  EXPECT_FALSE(diagnostics().has(Kind::undeclared_access));
}

TEST_P(TrackedData, DetachedChildrenHaveOnlyWhatTheyDeclare) {
  const Poses poses = make_poses();
  const Action child = [&] { EXPECT_EQ(poses.read()[0], 7); };
  schedule({.reads = poses}, [&] { schedule({.name = "child"}, child).wait(); }).wait();
  diagnostics().expect_one(Kind::undeclared_access, {"child", "poses"});
}

TEST_P(TrackedData, NodesAreCheckedOneByOne) {
  Poses poses = make_poses();
  TaskGraph graph;
  const Node animate = graph.add("animate", [&] { poses.write()[0] = 1; }).writes(poses);
  graph.add("skin", [&] { EXPECT_EQ(poses.read()[0], 1); }).after(animate);
  EXPECT_EQ(graph.run(), Outcome::done);
  diagnostics().expect_one(Kind::undeclared_access, {"skin", "poses"});
}

TEST_P(TrackedData, CodeOutsideJobsIsReportedOnlyInConflictWithAnUnfinishedJob) {
  Poses read = make_poses();
  Poses written = make_poses();
  Gate gate;
  const JobHandle job = schedule(
      {.name = "blend", .after = gate.handle(), .reads = read, .writes = written.range(0, 10)}, nothing);
  written.write(10, 20)[0] = read.read()[0];
  EXPECT_FALSE(diagnostics().has(Kind::undeclared_access));
  read.write()[0] = 1;
  diagnostics().expect_one(Kind::undeclared_access, {"blend", "poses"});
  EXPECT_EQ(written.read(9, 11)[0], 7);
  diagnostics().expect_one(Kind::undeclared_access, {"blend", "poses"});
  gate.open();
  job.wait();
  read.write()[0] = written.write()[0];
}

TEST(UncheckedData, CheckAccessTurnsTheReportsOff) {
  Config config = with_workers(0);
  config.check_access = false;
  const CheckedScheduler scheduler(config);
  Tracked<std::unique_ptr<int>> count("count", std::make_unique<int>(1));
  const JobHandle job = schedule({.reads = count}, [&] { ++*count.write(); });
  ++*count.write();
  job.wait();
  EXPECT_EQ(*count.read(), 3);
}

}  // namespace weft::test::tracked_test
