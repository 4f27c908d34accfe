// Chains use constant stack. They run on fibers, and at full length where compilers make no tail calls:
// unoptimised and under the sanitizers.
#include <cstddef>
#include <utility>

#include "support/handles.hpp"

namespace weft::test::async_chains_test {

constexpr std::size_t million = scaled_if_emulated(1'000'000);
// Still fewer than 21 bytes of a fiber's stack for each link.
constexpr std::size_t many = 25'000;

std::size_t next(std::size_t count) { return count + 1; }

Future<std::size_t> chain_behind(Promise<std::size_t>& start, std::size_t length) {
  Future<std::size_t> last = start.get_future();
  for (std::size_t i = 0; i < length; ++i) {
    last = std::move(last).then(next);
  }
  return last;
}

TEST(LongChains, AMillionContinuationsRunAndAreDestroyed) {
  on_a_small_stack([] {
    Promise<std::size_t> start;
    const Future<std::size_t> last = chain_behind(start, million);
    start.set_value(0);
    EXPECT_EQ(last.get(), million);
  });
}

TEST(LongChains, ContinuationsAreSkippedAndDestroyed) {
  on_a_small_stack([] {
    Promise<std::size_t> start;
    const Future<std::size_t> last = chain_behind(start, many + scaled(1'000'000));
    start = Promise<std::size_t>();
    EXPECT_EQ(last.wait(), Outcome::cancelled);
  });
}

Future<std::size_t> count_by_unwrapping(std::size_t count) {
  return async(nothing).then(
      [count] { return count == many ? async([] { return many; }) : count_by_unwrapping(count + 1); });
}

TEST(LongChains, NestedFuturesAreUnwrapped) {
  on_a_small_stack([] { EXPECT_EQ(count_by_unwrapping(0).get(), many); });
}

Task<std::size_t> one() { co_return 1; }

Task<std::size_t> count_by_awaits(Future<std::size_t> ready) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < million; ++i) {
    count += co_await one();
    count += co_await ready;
  }
  co_return count;
}

TEST(LongChains, AMillionSynchronousAwaits) {
  on_a_small_stack([] {
    const Future<std::size_t> ready = launch(one());
    EXPECT_EQ(launch(count_by_awaits(ready)).get(), 2 * million);
  });
}

Task<std::size_t> descend(std::size_t depth, const Future<std::size_t>* bottom) {
  if (depth == 0) {
    co_return co_await *bottom;
  }
  const std::size_t below = co_await descend(depth - 1, bottom);
  co_return below + 1;
}

TEST(LongChains, NestedAwaitsReturnOrUnwind) {
  on_a_small_stack([] {
    const Future<std::size_t> value = launch(one());
    const Future<std::size_t> no_value;
    EXPECT_EQ(launch(descend(many, &value)).get(), many + 1);
    EXPECT_EQ(launch(descend(many, &no_value)).wait(), Outcome::cancelled);
  });
}

Task<std::size_t> relay(Future<std::size_t> previous) {
  const std::size_t count = co_await previous;
  co_return count + 1;
}

TEST(LongChains, CoroutinesResumeOneAnother) {
  on_a_small_stack([] {
    Promise<std::size_t> start;
    Future<std::size_t> last = start.get_future();
    for (std::size_t i = 0; i < many; ++i) {
      last = launch(relay(last));
    }
    this_job::sleep_for(moment);
    start.set_value(0);
    EXPECT_EQ(last.get(), many);
    EXPECT_EQ(live_stats().fibers, 256U);
  });
}

}  // namespace weft::test::async_chains_test
