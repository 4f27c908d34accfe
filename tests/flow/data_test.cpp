// Jobs ordered by what they declare, and what a writer's failure does to its data.
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::data_test {

WEFT_SUITE(DeclaredData);

/// Whether a job with the second declarations has to wait for a running job with the first.
void expect_conflict(bool conflict, const JobOptions& first, const JobOptions& second) {
  Pause pause;
  const JobHandle running = schedule(first, pause.step());
  pause.until_reached();
  const JobHandle later = schedule(second, nothing);
  EXPECT_TRUE(conflict ? stays_pending(later) : runs(later)) << second.name;
  pause.release();
  combine(running, later).wait();
}

TEST_P(DeclaredData, JobsConflictWhenRegionsOverlapAndOneWrites) {
  const Resource a("a");
  const Resource namesake("a");
  const Region middle = a.range(10, 20);
  expect_conflict(true, {.writes = a}, {.name = "read after write", .reads = a});
  expect_conflict(true, {.reads = a}, {.name = "write after read", .writes = a});
  expect_conflict(true, {.writes = a}, {.name = "write after write", .writes = a});
  expect_conflict(true, {.writes = middle}, {.name = "last unit", .reads = a.range(19, 30)});
  expect_conflict(true, {.reads = middle}, {.name = "first unit", .writes = a.range(0, 11)});
  expect_conflict(true, {.writes = middle}, {.name = "inside", .reads = a.range(14, 15)});
  expect_conflict(true, {.writes = a.range(SIZE_MAX - 1, SIZE_MAX)}, {.name = "whole", .reads = a});
  expect_conflict(true, {.reads = a, .writes = {middle, a}}, {.name = "declared twice", .reads = {a, a}});
  expect_conflict(false, {.reads = a}, {.name = "readers", .reads = a});
  expect_conflict(false, {.writes = a}, {.name = "same name", .writes = namesake});
  expect_conflict(false, {.writes = middle},
                  {.name = "adjacent", .writes = {a.range(0, 10), a.range(20, 30)}});
  expect_conflict(false, {.writes = a}, {.name = "empty range", .writes = a.range(15, 15)});
  expect_conflict(false, {.reads = a, .writes = middle}, {.name = "read part", .reads = a.range(0, 10)});
}

TEST_P(DeclaredData, ListsAreMadeFromARangeOrPushedAndOwnTheirItems) {
  const Resource a("a");
  Regions pushed;
  for (std::size_t i = 0; i < 100; ++i) {
    pushed.push_back(a.range(2 * i, (2 * i) + 1));
  }
  const Regions copied = std::vector<Region>{a.range(1, 2), a.range(198, 199)};
  expect_conflict(true, {.writes = pushed}, {.name = "last of each", .reads = copied});
  expect_conflict(false, {.writes = pushed}, {.name = "gap", .writes = a.range(101, 102)});
}

TEST_P(DeclaredData, ReadersRunTogetherBetweenTwoWriters) {
  const Resource poses("poses");
  jobs::Counter missing(20);
  int version = 0;
  const Action write = [&] { ++version; };
  schedule({.writes = poses}, write);
  for (int i = 0; i < 20; ++i) {
    schedule({.reads = poses}, [&] {
      meet(missing);
      EXPECT_EQ(version, 1);
    });
  }
  EXPECT_TRUE(runs(schedule({.priority = Priority::high, .writes = poses}, write)));
}

TEST_P(DeclaredData, ThreadsThatNameTheSameDataInOppositeOrdersNeitherRaceNorDeadlock) {
  const Resource a("a");
  const Resource b("b");
  int count = 0;
  const Action increment = [&] { ++count; };
  const auto submit = [&](const Resource& first, const Resource& second) {
    for (int i = 0; i < 1000; ++i) {
      schedule({.writes = {first, second}}, increment);
    }
  };
  std::thread rival([&] { submit(b, a); });
  submit(a, b);
  rival.join();
  wait_all();
  EXPECT_EQ(count, 2000);
}

TEST_P(DeclaredData, AResourceKeepsItsIdentityWhenMoved) {
  Gate gate;
  auto original = std::make_unique<Resource>("poses");
  schedule({.after = gate.handle(), .writes = *original}, nothing);
  const Resource moved = std::move(*original);
  original.reset();
  const JobHandle reader = schedule({.reads = moved}, nothing);
  EXPECT_TRUE(stays_pending(reader));
  gate.open();
  EXPECT_TRUE(runs(reader));
}

TEST_P(DeclaredData, AResourceMayBeDestroyedStraightAfterTheWait) {
  for (int round = 0; round < 1000; ++round) {
    const auto poses = std::make_unique<Resource>("poses");
    schedule({.reads = *poses}, nothing);
    const JobHandle last = schedule({.writes = *poses}, nothing);
    ASSERT_EQ(round % 2 == 0 ? last.wait() : last.wait_for(forever), Outcome::done);
  }
}

TEST_P(DeclaredData, DestroyingMovingOrAssigningWaitsBeforeTheValueGoes) {
  using Name = Tracked<std::string>;
  const std::string text(100, 'a');
  const std::array<std::function<void(std::unique_ptr<Name>&)>, 4> endings{
      [](auto& name) { name.reset(); }, [](auto& name) { *name = Name("other"); },
      [](auto& name) { const Name moved = std::move(*name); },
      [](auto& name) { Name("other") = std::move(*name); }};
  on_thread_and_in_job([&] {
    for (const auto& end : endings) {
      auto name = std::make_unique<Name>("name", text);
      const JobHandle reader = schedule({.reads = *name}, [&text, &own = *name] {
        this_job::sleep_for(moment);
        EXPECT_EQ(own.read(), text);
      });
      end(name);
      EXPECT_TRUE(reader.is_finished());
    }
    Resource plain("plain");
    const JobHandle writer = schedule({.writes = plain}, [] { this_job::sleep_for(moment); });
    plain = Resource("other");
    EXPECT_TRUE(writer.is_finished());
  });
}

TEST_P(DeclaredData, AJobMaySwapWhatItWrites) {
  Tracked<int> front("front", 1), back("back", 2);
  schedule({.writes = {front, back}}, [&] { std::swap(front, back); }).wait();
  EXPECT_EQ(front.read(), 2);
}

TEST(DeclaredDataDeathTest, DestroyingAResourceWhoseUserWaitsForTheCaller) {
  expect_misuse(Kind::resource_in_use, {"poses", "animate", "unload"}, [] {
    Gate gate;
    auto poses = std::make_unique<Resource>("poses");
    const JobHandle unload = schedule({.name = "unload", .after = gate.handle()}, [&] { poses.reset(); });
    schedule({.name = "animate", .after = unload, .reads = *poses}, nothing);
    gate.open();
    wait_all();
  });
  expect_misuse(Kind::resource_in_use, {"poses"}, [] {
    auto poses = std::make_unique<Resource>("poses");
    TaskGraph graph;
    graph.add([&] { poses.reset(); }).writes(*poses);
    graph.run();
  });
}

WEFT_SUITE(SpoiledData);

TEST_P(SpoiledData, AReadersFailureDoesNotStopALaterWriterUnlessAnEdgeSaysSo) {
  const Resource poses("poses");
  Gate gate;
  const JobHandle reader = schedule({.after = gate.handle(), .reads = poses}, failing("oops"));
  const JobHandle unrelated = schedule({.writes = poses.range(0, 1)}, nothing);
  const JobHandle dependent = schedule({.after = reader, .writes = poses.range(1, 2)}, must_not_run);
  gate.open();
  EXPECT_TRUE(runs(unrelated));
  EXPECT_TRUE(is_skipped(dependent, Outcome::failed, {"oops"}));
}

TEST_P(SpoiledData, AWritersFailureReachesTheNextWriterPastAReaderThatSucceeds) {
  const Resource poses("poses");
  Gate gate;
  schedule({.after = gate.handle(), .writes = poses}, failing("oops"));
  const JobHandle between = schedule({.reads = poses, .always = true}, nothing);
  const JobHandle writer = schedule({.writes = poses}, must_not_run);
  gate.open();
  EXPECT_TRUE(is_skipped(writer, Outcome::failed, {"oops"}));
  EXPECT_TRUE(runs(between));
}

TEST_P(SpoiledData, OnlyTheWrittenRegionStaysSpoiledUntilResetWithOneWarning) {
  Resource poses("poses");
  const Resource clips("clips");
  for (int round = 0; round < 2; ++round) {
    schedule({.name = "animate", .reads = clips, .writes = poses.range(10, 20)}, failing("oops")).wait();
    EXPECT_TRUE(runs(schedule({.writes = {clips, poses.range(0, 10), poses.range(20, 30)}}, nothing)));
    EXPECT_TRUE(runs(schedule({.reads = poses, .always = true}, nothing)));
    EXPECT_FALSE(diagnostics().has(Kind::spoiled_resource));
    EXPECT_TRUE(
        is_skipped(schedule({.name = "skin", .reads = poses}, must_not_run), Outcome::failed, {"oops"}));
    EXPECT_TRUE(is_skipped(schedule({.reads = poses.range(19, 20)}, must_not_run), Outcome::failed));
    diagnostics().expect_one(Kind::spoiled_resource, {"poses", "animate", "skin", "reset"});
    poses.reset();
    EXPECT_TRUE(runs(schedule({.writes = poses}, nothing)));
  }
}

TEST_P(SpoiledData, AWriterSkippedForAFailureSpoilsAndResetSparesOnlyLaterJobs) {
  Resource bounds("bounds");
  schedule({.after = schedule(failing("oops")), .writes = bounds}, must_not_run).wait();
  Gate gate;
  const JobHandle earlier = schedule({.after = gate.handle(), .reads = bounds}, must_not_run);
  bounds.reset();
  const JobHandle later = schedule({.after = gate.handle(), .reads = bounds}, nothing);
  gate.open();
  EXPECT_TRUE(is_skipped(earlier, Outcome::failed, {"oops"}));
  EXPECT_TRUE(runs(later));
  diagnostics().expect_one(Kind::spoiled_resource, {"bounds"});
}

TEST_P(SpoiledData, AWriterCancelledMidwaySpoils) {
  const Resource poses("poses");
  const JobHandle writer = schedule({.writes = poses}, await_cancellation);
  until_parked(1);
  writer.cancel();
  EXPECT_TRUE(runs(writer, Outcome::cancelled));
  EXPECT_TRUE(is_skipped(schedule({.writes = poses}, must_not_run), Outcome::cancelled));
  EXPECT_TRUE(is_skipped(schedule({.reads = poses}, must_not_run), Outcome::cancelled));
  diagnostics().expect_one(Kind::spoiled_resource, {"poses"});
}

TEST_P(SpoiledData, AWriterCancelledBeforeItStartedTakesAlongOnlyThoseAlreadyBehindIt) {
  const Resource poses("poses");
  Gate gate;
  const JobHandle writer = schedule({.after = gate.handle(), .writes = poses}, must_not_run);
  const JobHandle reader = schedule({.reads = poses}, must_not_run);
  const JobHandle next_writer = schedule({.writes = poses}, must_not_run);
  writer.cancel();
  gate.open();
  EXPECT_TRUE(is_skipped(next_writer, Outcome::cancelled) && is_skipped(reader, Outcome::cancelled));
  EXPECT_TRUE(runs(schedule({.reads = poses}, nothing)));
}

}  // namespace weft::test::data_test
