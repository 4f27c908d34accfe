#include "platform/address_wait.hpp"

#include <gtest/gtest.h>

#include <cerrno>
#include <thread>
#include <vector>

namespace address_wait_test {

using namespace weft::detail::platform;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

TEST(AddressWait, ReturnsAtOnceIfTheWordHasChangedAndKeepsErrno) {
  const std::atomic<std::uint32_t> word{1};
  errno = EDOM;
  wait_on_address(word, 0);
  wait_on_address_until(word, 0, Clock::time_point::max());
  EXPECT_EQ(errno, EDOM);
}

TEST(AddressWait, ReturnsAtOnceIfTheDeadlineHasPassedAndKeepsErrno) {
  const std::atomic<std::uint32_t> word{0};
  errno = EDOM;
  for (const auto deadline : {Clock::time_point::min(), Clock::time_point(), Clock::now()}) {
    wait_on_address_until(word, 0, deadline);
  }
  EXPECT_EQ(errno, EDOM);
}

TEST(AddressWait, SleepsUntilTheDeadlineWithoutSpinning) {
  const std::atomic<std::uint32_t> word{0};
  for (const auto length : {300us, 5'000us, 60'000us}) {
    int waits = 0;
    for (const auto deadline = Clock::now() + length; Clock::now() < deadline; ++waits) {
      wait_on_address_until(word, 0, deadline);
    }
    EXPECT_LT(waits, 20);
  }
}

TEST(AddressWait, AFarDeadlineSleepsUntilWoken) {
  std::atomic<std::uint32_t> word{0};
  int waits = 0;
  std::thread sleeper([&] {
    for (; word == 0; ++waits) wait_on_address_until(word, 0, Clock::time_point::max());
  });
  std::this_thread::sleep_for(20ms);  // Time in which a wait that did not sleep would spin.
  word = 1;
  wake_one(&word);
  sleeper.join();
  EXPECT_LT(waits, 20);
}

TEST(AddressWait, WakeAllReleasesEveryone) {
  std::atomic<std::uint32_t> gate{0};
  std::atomic<int> arrived{0};
  std::atomic<int> released{0};
  std::vector<std::thread> threads(8);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      ++arrived;
      while (gate == 0) wait_on_address(gate, 0);
      ++released;
    });
  }
  while (arrived < 8) std::this_thread::yield();
  EXPECT_EQ(released, 0);
  gate = 1;
  wake_all(&gate);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(released, 8);
}

// More words than the POSIX back end has buckets, woken in the opposite order to that in which they slept.
TEST(AddressWait, WakeOneFindsItsSleeperAmongMany) {
  constexpr std::size_t count = 150;
  std::vector<std::atomic<std::uint32_t>> words(count);
  std::atomic<std::size_t> released{0};
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::atomic<std::uint32_t>& word : words) {
    threads.emplace_back([&] {
      while (word == 0) wait_on_address(word, 0);
      ++released;
    });
  }
  for (std::size_t left = count; left-- > 0;) {
    words[left] = 1;
    wake_one(&words[left]);
    threads[left].join();
    EXPECT_EQ(released, count - left);
  }
}

TEST(AddressWait, WakingUnmappedMemoryIsHarmless) {
  const auto* const unmapped = reinterpret_cast<const void*>(std::uintptr_t{64});
  errno = EDOM;
  wake_one(unmapped);
  wake_all(unmapped);
  EXPECT_EQ(errno, EDOM);
}

}  // namespace address_wait_test
