#include <chrono>
#include <memory>
#include <vector>

#include "stress/features.hpp"

namespace weft::stress {
namespace {

/// Closes the channel when the last producer has gone, whether that ran or was skipped.
using Producing = std::shared_ptr<Channel<std::uint64_t>>;

Task<> produce(Producing channel, unsigned count, Tally* sent) {
  for (unsigned item = 1; item <= count; ++item) {
    const bool is_sent = co_await channel->async_push(item);
    check(is_sent || channel->is_closed(), "a push to an open channel failed");
    if (!is_sent) co_return;
    sent->add(item);
  }
}

Task<> consume(Channel<std::uint64_t>* channel, Tally* received) {
  for (;;) {
    const std::optional<std::uint64_t> item = co_await channel->async_pop();
    if (!item) co_return;
    received->add(static_cast<std::int64_t>(*item));
  }
}

Task<> take_turns(Step step) {
  World& world = *step.world;
  const SemaphoreGuard permits =
      co_await world.semaphore.async_acquire(step.random.between(1, World::permits));
  check(world.permit_holders.add(permits.permits()) <= World::permits,
        "a semaphore gave out too many permits");
  world.permit_holders.add(-permits.permits());
  const MutexGuard guard = co_await world.mutex;
  const std::int64_t before = world.under_mutex;
  co_await resume_on(step.priority().value_or(Priority::normal));
  world.under_mutex = before + 1;
  world.mutex_entries.add();
}

Task<> hold_for(std::shared_ptr<Tally> tally, std::chrono::microseconds time) {
  co_await delay(time);
  tally->add();
}

}  // namespace

void use_group(Step& step) {
  std::vector<Probe> probes(step.random.between(1, 4));
  Group group("whole");
  for (Probe& probe : probes)
    schedule({.name = std::string("member"), .priority = step.priority(), .group = &group},
             probe.job(step.child(probes.size())));
  const Outcome outcome = group.wait();  // It is `failed` if the subtrees had planned failures.
  check(outcome == Outcome::done || outcome == Outcome::failed, "a group was cancelled by itself");
  for (const Probe& probe : probes)
    check(probe.check_finished() || step.world->is_shutting_down, "a member was lost");
}

void cancel_a_group(Step& step) {
  const auto tally = std::make_shared<Tally>();
  Group group("cancelled");
  schedule({.priority = step.priority(), .group = &group}, [tally, step]() mutable {
    launch_detached(hold_for(tally, std::chrono::hours(1)));
    launch_detached({.priority = step.priority()}, take_turns(step.child(1)));
    blocking([tally] { return std::shared_ptr(tally); }).then([](const std::shared_ptr<Tally>& own) {
      own->add();
    });
    static_cast<void>(with_timeout(launch(hold_for(tally, step.short_time())), step.short_time()));
    Scope scope;
    scope.spawn([tally] { this_job::sleep_for(std::chrono::hours(1)); });
  });
  this_job::sleep_for(step.short_time());
  group.cancel();
  check(group.wait() == Outcome::cancelled, "a cancelled group ended otherwise");
  check(tally.use_count() == 1 || step.world->is_shutting_down,
        "a member's capture outlived the group's wait");
}

void use_channel(Step& step) {
  Channel<std::uint64_t> channel(step.random.pick(std::array{0U, 1U, 8U}));
  Tally sent, received;
  const unsigned count = step.random.between(1, 20);
  Producing producing(&channel, [](Channel<std::uint64_t>* own) { own->close(); });
  const JobHandle job = schedule({.priority = step.priority()}, [producing, count, &sent] {
    for (unsigned item = 1; item <= count && producing->push(item); ++item) sent.add(item);
  });
  const Future<void> task =
      launch({.priority = step.priority()}, produce(std::move(producing), count, &sent));
  const Future<void> consumer = launch({.priority = step.priority()}, consume(&channel, &received));
  if (step.random.one_in(2)) consumer.cancel();
  // In a job of its own, since this one may have been cancelled, which ends a pop.
  const auto drain = [&] {
    while (const std::optional<std::uint64_t> item = channel.pop())
      received.add(static_cast<std::int64_t>(*item));
  };
  const bool is_drained = step.expect(schedule({.priority = step.priority()}, drain).wait());
  if (!is_drained) channel.close();  // Shutdown has refused or cancelled it, so no room may ever come.
  consumer.wait();
  const bool is_whole = step.expect(combine(job, task).wait()) && is_drained;
  if (!is_drained) drain();
  check(sent.value() == received.value(), "an item of a channel was lost or repeated");
  check(!is_whole || sent.value() == std::int64_t{count} * (count + 1), "a producer stopped early");
}

void await_locks(Step& step) {
  const Future<void> task = launch({.priority = step.priority()}, take_turns(step.child(1)));
  if (step.random.one_in(2)) task.cancel();
  check(task.wait() != Outcome::failed, "a coroutine failed at a lock");
}

void use_timeout(Step& step) {
  const auto tally = std::make_shared<Tally>();
  const auto result = launch(with_timeout(hold_for(tally, step.short_time()), step.short_time()));
  if (step.expect(result.wait())) check(result.get().has_value() == (tally->value() == 1), "a time-out lied");
}

void use_overlapped_frames(Step& step) {
  Resource world("world"), scene("scene");
  std::uint64_t steps = 0, copy = 0, drawn = 0;
  TaskGraph physics, frame;
  physics.add([&] { ++steps; }).writes(world);
  frame.overlap(step.random.between(1, 3));
  frame.add("physics", physics).repeat([] { return this_job::run_index() % 3; });
  frame.add([&] { copy = steps; }).reads(world).writes(scene);
  frame.add([&, child = step.child(4)] { child.run(), drawn = drawn * 10 + copy; }).reads(scene);
  std::vector<JobHandle> runs;
  while (runs.size() < 4) runs.push_back(frame.launch({.priority = step.priority()}));
  if (step.expect(combine(runs).wait())) check(drawn == 133, "overlapped frames differ from serial ones");
}

}  // namespace weft::stress
