// What a Profiler records of handles, graphs and coroutines.
#include <sstream>
#include <string>

#include "inspect/live.hpp"

namespace weft::test {
namespace {

WEFT_SUITE(ProfilingFlow);

std::size_t count_in_trace(const Profile& profile, std::string_view text) {
  std::ostringstream out;
  profile.write_trace(out);
  const std::string trace = out.str();
  std::size_t count = 0;
  for (auto at = trace.find(text); at != std::string::npos; at = trace.find(text, at + 1)) ++count;
  return count;
}

void work_a_moment() { work_for(std::chrono::microseconds(200)); }

TEST_P(ProfilingFlow, NamesOutliveTheirGraphAndResource) {
  const std::string writer(100, 'w'), reader(100, 'r'), data(100, 'd');
  Profiler profiler;
  {
    const Resource resource(data);
    TaskGraph graph;
    graph.add(writer, work_a_moment).writes(resource);
    graph.add_parallel_for(reader, 100, [](std::size_t) {}).reads(resource);
    graph.run();
    graph.run();
  }
  const Profile profile = profiler.stop();

  ASSERT_EQ(spans_named(profile, writer).size(), 2U);
  EXPECT_EQ(spans_named(profile, writer)[0].kind, Profile::Kind::graph_node);
  EXPECT_GE(spans_named(profile, reader).size(), 4U);
  EXPECT_EQ(count_in_trace(profile, data), 4U);  // Both ends of an arrow in each run.
}

TEST_P(ProfilingFlow, DependenciesPassThroughACombineAndAGraph) {
  TaskGraph graph;
  graph.add("middle", work_a_moment);
  Profiler profiler;
  {
    Promise<void> go;
    const JobHandle first = schedule({.name = "first", .after = go.get_future()}, work_a_moment);
    const JobHandle run = graph.launch({.name = "run", .after = combine(first, JobHandle())});
    const JobHandle last = schedule({.name = "last", .after = run}, work_a_moment);
    go.set_value();
    last.wait();
  }
  const Profile profile = profiler.stop();

  // Both ends of: first to the combine, that to the run, and middle to last.
  EXPECT_EQ(count_in_trace(profile, "\"cat\":\"dependency\""), 6U);
}

TEST_P(ProfilingFlow, APromiseIsNotTakenForTheJobThatHadItsMemory) {
  Profiler profiler;
  for (int round = 0; round < 20; ++round) {
    async([] {}).wait();
    wait_all();
    Promise<void> promise;
    const JobHandle job = schedule({.after = promise.get_future()}, [] {});
    promise.set_value();
    job.wait();
  }
  EXPECT_EQ(count_in_trace(profiler.stop(), "\"cat\":\"dependency\""), 0U);
}

Task<> await_future(Future<void> future, std::atomic<bool>* started) {
  *started = true;
  co_await future;
}

TEST_P(ProfilingFlow, ACoroutineHasASpanForEachStretch) {
  Profiler profiler;
  Promise<void> promise;
  std::atomic<bool> started = false;
  const Future<void> done = launch({.name = "coroutine"}, await_future(promise.get_future(), &started));
  run_until([&] { return started.load(); });
  until_workers_sleep();
  promise.set_value();
  done.wait();
  const Profile profile = profiler.stop();

  const auto spans = spans_named(profile, "coroutine");
  ASSERT_EQ(spans.size(), 2U);
  EXPECT_EQ(spans[0].ending, Profile::Ending::job);
  EXPECT_EQ(spans[1].ending, Profile::Ending::finished);
}

Task<> wait_for_each(Event* event, Channel<int>* channel, GameClock* clock, std::atomic<int>* stage) {
  *stage = 1;
  co_await *event;
  *stage = 2;
  co_await channel->async_pop();
  *stage = 3;
  co_await clock->next_frame();
}

TEST(ProfilingCoroutines, ShowWhatTheyWaitFor) {
  const CheckedScheduler scheduler(0);
  Profiler profiler;
  Event event("door");
  Channel<int> channel(1, "requests");
  GameClock clock("game");
  std::atomic<int> stage = 0;
  const Future<void> done = launch({.name = "script"}, wait_for_each(&event, &channel, &clock, &stage));
  run_until([&] { return stage == 1; });
  event.set();
  run_until([&] { return stage == 2; });
  channel.push(1);
  run_until([&] { return stage == 3; });
  clock.advance(std::chrono::milliseconds(1));
  done.wait();
  const Profile profile = profiler.stop();

  std::vector<std::pair<Profile::Ending, std::string_view>> waits;
  for (const Profile::Span& span : spans_named(profile, "script"))
    waits.emplace_back(span.ending, span.waited_for);
  EXPECT_EQ(waits, (decltype(waits){{Profile::Ending::event, "door"},
                                    {Profile::Ending::channel, "requests"},
                                    {Profile::Ending::sleep, "game"},
                                    {Profile::Ending::finished, ""}}));
}

TEST_P(ProfilingFlow, GraphsAndSubgraphsShowTheirNames) {
  TaskGraph physics, frame("frame");
  physics.add("solve", work_a_moment);
  physics.add_parallel_for("integrate", 10, [](std::size_t) {});
  frame.add("physics", physics);
  Profiler profiler;
  frame.run();
  frame.launch().wait();
  const Profile profile = profiler.stop();
  EXPECT_EQ(spans_named(profile, "frame").size(), 2U);
  EXPECT_EQ(spans_named(profile, "physics/solve").size(), 2U);
  EXPECT_TRUE(spans_named(profile, "integrate").empty());
}

TEST_P(ProfilingFlow, ABlockingCallHasALaneOfItsOwnAndIsNotWork) {
  Profiler profiler;
  blocking({.name = "read"}, [] { std::this_thread::sleep_for(std::chrono::milliseconds(5)); }).wait();
  const Profile profile = profiler.stop();
  const Profile::Span read = spans_named(profile, "read").at(0);
  EXPECT_EQ(std::ranges::find(profile.threads(), read.slot, &Profile::Thread::slot)->name, "blocking");
  EXPECT_EQ(profile.frames()[0].work.count(), 0);
  EXPECT_GE(profile.frames()[0].critical_path, std::chrono::milliseconds(4));
}

}  // namespace
}  // namespace weft::test
