#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "explore/exploring.hpp"
#include "support/handles.hpp"

namespace weft::test::channel_test {

WEFT_SUITE(Channels);

TEST(Channel, NeedsNoSchedulerAndLosesNothingWhenItIsFullOrClosed) {
  Channel<std::unique_ptr<int>> channel(2);
  auto item = std::make_unique<int>(3);
  EXPECT_FALSE(channel.try_pop());
  EXPECT_TRUE(channel.push(std::make_unique<int>(1)) && channel.try_push(std::make_unique<int>(2)));
  // NOLINTBEGIN(bugprone-use-after-move): a push that fails does not move.
  EXPECT_FALSE(channel.try_push(std::move(item)));
  EXPECT_EQ(channel.size(), 2U);
  channel.close();
  EXPECT_EQ(**channel.pop(), 1);
  EXPECT_FALSE(channel.push(std::move(item)));
  EXPECT_NE(item, nullptr);
  // NOLINTEND(bugprone-use-after-move)
  EXPECT_EQ(**channel.pop(), 2);
  EXPECT_TRUE(channel.is_closed() && !channel.pop());
}

TEST(Channel, KeepsAlignmentRoundTheRingAndDestroysWhatIsLeft) {
  struct alignas(256) Wide {
    explicit Wide(std::shared_ptr<int> held) : capture(std::move(held)) {}
    Wide(const Wide& other) : capture(other.capture) {
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(this) % 256, 0U);
    }
    std::shared_ptr<int> capture;
  };
  const auto capture = std::make_shared<int>();
  {
    Channel<Wide> channel(3);
    for (int item = 0; item < 10; ++item) {
      channel.push(Wide(capture));
      EXPECT_TRUE(item < 2 || channel.pop());
    }
    EXPECT_EQ(capture.use_count(), 3);
  }
  EXPECT_EQ(capture.use_count(), 1);
}

struct Item {
  int producer = 0, number = 0;
};

/// What one consumer has seen. Each producer's items must come in order.
struct Tally {
  void add(const Item& item) {
    in_order = in_order &&
               std::exchange(last.at(static_cast<std::size_t>(item.producer)), item.number) < item.number;
    sum += item.number;
  }

  std::array<int, 3> last{};
  long sum = 0;
  bool in_order = true;
};

void produce(Channel<Item>& channel, int producer, int count) {
  for (int number = 1; number <= count; ++number) channel.push({producer, number});
}

void consume(Channel<Item>& channel, Tally& tally) {
  while (const std::optional<Item> item = channel.pop()) tally.add(*item);
}

Task<> produce_async(Channel<Item>* channel, int producer, int count) {
  for (int number = 1; number <= count; ++number) {
    const Item item{producer, number};
    co_await channel->async_push(item);
  }
}

Task<> consume_async(Channel<Item>* channel, Tally* tally) {
  for (;;) {
    const std::optional<Item> item = co_await channel->async_pop();
    if (!item) co_return;
    tally->add(*item);
  }
}

// The blocking calls stand for plain threads, which explore can then simulate too.
bool passes_between_all_kinds(std::size_t capacity, int count) {
  Channel<Item> channel(capacity);
  std::array<Tally, 3> tallies;
  const JobHandle consumers =
      combine(schedule([&] { consume(channel, tallies[0]); }),
              blocking([&] { consume(channel, tallies[1]); }), launch(consume_async(&channel, &tallies[2])));
  combine(schedule([&] { produce(channel, 0, count); }), blocking([&] { produce(channel, 1, count); }),
          launch(produce_async(&channel, 2, count)))
      .wait();
  channel.close();
  consumers.wait();
  return tallies[0].sum + tallies[1].sum + tallies[2].sum == 3L * count * (count + 1) / 2 &&
         std::ranges::all_of(tallies, &Tally::in_order);
}

TEST_P(Channels, PassEachItemOnceBetweenJobsCoroutinesAndThreads) {
  for (const std::size_t capacity : {0U, 1U, 64U})
    EXPECT_TRUE(passes_between_all_kinds(capacity, 2000)) << capacity;
}

TEST(ExploredChannel, PassesEachItemOnce) {
  for (const std::size_t capacity : {0U, 2U})
    expect_always([&] { return passes_between_all_kinds(capacity, 3); }, 300);
}

Task<std::optional<std::string>> pop_one(Channel<std::string>* channel) {
  co_return co_await channel->async_pop();
}
Task<bool> push_one(Channel<std::string>* channel, std::string item) {
  co_return co_await channel->async_push(std::move(item));
}

void until_reported(const std::string& words) {
  run_until([&] { return mentions(dump_state(), {words}); });
  until_workers_sleep();
}

TEST_P(Channels, JobsAndCoroutinesAreServedInOrderAndShowInReports) {
  Channel<std::string> channel(1, "requests");
  std::vector<Future<std::optional<std::string>>> poppers;
  for (const std::string name : {"a", "b", "c", "d"}) {
    const bool is_job = poppers.size() % 2 == 0;
    poppers.push_back(is_job ? async({.name = name}, [&] { return channel.pop(); })
                             : launch({.name = name}, pop_one(&channel)));
    until_reported('"' + name + (is_job ? "\"" : "\", a coroutine,") +
                   " waits for an item from channel \"requests\"");
  }
  for (const char* const item : {"1", "2", "3", "4", "held"}) channel.push(item);
  EXPECT_EQ(when_all(poppers).get(), (std::vector<std::optional<std::string>>{"1", "2", "3", "4"}));

  const Future<bool> pusher = launch(push_one(&channel, std::string(100, 'x')));
  until_reported("waits for room in channel \"requests\"");
  channel.close();
  EXPECT_FALSE(pusher.get());
  EXPECT_EQ(channel.pop(), "held");
}

TEST_P(Channels, DestroyingOneEndsItsWaits) {
  std::optional<Channel<std::string>> channel(std::in_place, 1);
  const auto popper = launch(pop_one(&*channel));
  until_reported("waits for an item");
  channel.reset();
  EXPECT_EQ(popper.get(), std::nullopt);
}

TEST(ExploredChannel, ACancelledCoroutineLosesNoItem) {
  expect_always([] {
    Channel<Item> channel(1);
    Tally first, rest;
    const Future<void> consumer = launch(consume_async(&channel, &first));
    schedule([consumer] { consumer.cancel(); });
    const JobHandle producer = schedule([&] { produce(channel, 0, 3), channel.close(); });
    consumer.wait();
    consume(channel, rest);
    producer.wait();
    return first.sum + rest.sum == 6;
  });
}

TEST_P(Channels, AJobsWaitEndsWhenItsHandleItsGroupOrShutdownCancelsIt) {
  Channel<int> empty(1), full(0);
  const Action pops = [&] { EXPECT_EQ(empty.pop(), std::nullopt); };
  Group level;
  const JobHandle alone = schedule([&] { EXPECT_FALSE(full.push(1)); }), last = schedule(pops);
  schedule({.group = &level}, [&] { Scope().spawn(pops); });
  run_until([] {
    const std::string report = dump_state();
    return report.find("an item") != report.rfind("an item") && mentions(report, {"waits for room"});
  });
  alone.cancel();
  EXPECT_TRUE(runs(alone, Outcome::cancelled));
  level.cancel();
  EXPECT_EQ(level.wait(), Outcome::cancelled);
  EXPECT_TRUE(stays_pending(last));
  shutdown(Shutdown::cancel);
  EXPECT_TRUE(runs(last, Outcome::cancelled));
}

TEST(ExploredChannel, ACancelledJobLosesNoItem) {
  for (const bool by_group : {false, true}) {
    expect_always([by_group] {
      Channel<Item> channel(0);
      Tally first, rest;
      Group level;
      const JobHandle consumer = schedule({.group = &level}, [&] { consume(channel, first); });
      schedule([&] { by_group ? level.cancel() : consumer.cancel(); });
      schedule([&] { produce(channel, 0, 3), consumer.wait(), channel.close(); });
      consume(channel, rest);
      wait_all();
      return first.sum + rest.sum == 6;
    });
  }
}

TEST(ChannelMisuse, ACapacityBeyondAllMemory) {
  expect_misuse(Kind::out_of_memory, {"channel \"requests\"", "capacity"},
                [] { const Channel<int> channel(~std::size_t{0}, "requests"); });
}

}  // namespace weft::test::channel_test
