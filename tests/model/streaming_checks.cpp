// Overlapped runs, groups and channels.
#include <memory>
#include <optional>
#include <weft/channel.hpp>
#include <weft/future.hpp>
#include <weft/graph.hpp>
#include <weft/group.hpp>

#include "small_scheduler.hpp"

namespace model {
namespace {

const Check hand_on("overlap.a_node_ends_as_the_next_run_begins", {.random_runs = 1'000}, [] {
  Plain world, scene;
  const SmallScheduler scheduler(2);
  const weft::Resource data("world");
  weft::TaskGraph graph;
  graph.overlap(2);
  graph.add([&] { world.add(1); }).writes(data);
  graph.add([&] { scene.add(world.get()); }).reads(data);
  const weft::JobHandle first = graph.launch();
  graph.launch();
  require(graph.run() == weft::Outcome::done && first.is_finished() && scene.get() == 1 + 2 + 3);
});

const Check last_member("group.is_destroyed_as_its_last_member_leaves", whole_scheduler, [] {
  Plain result;
  const SmallScheduler scheduler(2);
  auto group = std::make_unique<weft::Group>();
  weft::schedule({.group = group.get()}, [&] { weft::schedule([&] { result.add(1); }); });
  if (choose(2) == 0) group->cancel();
  const weft::Outcome outcome = group->wait();
  group.reset();
  require(result.get() == 1 || outcome == weft::Outcome::cancelled);
});

const Check on_cancel("group.a_callback_against_setting_its_promise", {3'000, 1}, [] {
  Plain calls;
  const SmallScheduler scheduler(0);
  weft::Promise<void> promise;
  const weft::Future<void> future = promise.get_future();
  promise.on_cancel([&] { calls.add(1); });
  const Thread canceller = outside_thread([&] { future.cancel(); });
  promise.set_value();
  require(future.wait() == weft::Outcome::done && calls.get() <= 1);
});

const Check interrupted_pop("channel.a_pop_against_a_push_and_a_cancel", whole_scheduler, [] {
  Plain item;
  const SmallScheduler scheduler(2);
  weft::Channel<Plain*> channel(1);
  const weft::JobHandle popper = weft::schedule([&] {
    if (const std::optional<Plain*> popped = channel.pop()) (*popped)->add(10);
  });
  const weft::JobHandle canceller = weft::schedule([&] { popper.cancel(); });
  item.add(1);
  channel.push(&item);
  popper.wait();
  canceller.wait();
  require(item.get() == (channel.size() == 0 ? 11 : 1));
});

}  // namespace
}  // namespace model
