// Mutex::lock never sleeps while the lock is free, even for a caller that backs off as std::lock does.
#include <mutex>

#include "support/fixture.hpp"

namespace weft::test::free_lock {
namespace {

// With no workers, jobs run only in here, and this gives no timer the time to fire.
void run_what_is_runnable() {
  while (jobs::assist_one()) continue;
}

/// One round of std::lock: holds `first`, fails to get `second`, and lets go.
void back_off(Mutex& first, Mutex& second) {
  const std::lock_guard lock(first, std::adopt_lock);
  EXPECT_FALSE(second.try_lock());
}

constexpr int rounds = 40;

TEST(FreeLock, IsTakenWithoutParkingAfterAnyNumberOfRetreats) {
  const CheckedScheduler scheduler(0);
  in_job([] {
    Mutex a;
    Mutex b;
    const auto parks = live_stats().parks;
    a.lock();
    for (int round = 0; round < rounds; ++round) {
      Mutex& held = round % 2 == 0 ? a : b;
      Mutex& wanted = round % 2 == 0 ? b : a;
      std::atomic<int> stage = 0;
      std::thread rival([&] {
        const std::lock_guard lock(wanted);
        stage = 1;
        block_until([&] { return stage == 2; });
      });
      block_until([&] { return stage == 1; });
      back_off(held, wanted);
      stage = 2;
      rival.join();
      wanted.lock();
    }
    a.unlock();
    EXPECT_EQ(live_stats().parks, parks);
  });
}

TEST(FreeLock, WakesAWaiterThatHasRetreatedAnyNumberOfTimes) {
  const CheckedScheduler scheduler(0);
  std::array<Mutex, 2> locks;
  int taken = 0;
  Semaphore turn(0);
  const auto lock_of = [&](int round) -> Mutex& { return locks.at(static_cast<std::size_t>(round % 2)); };
  const JobHandle job = schedule([&] {
    for (int round = 0; round < rounds; ++round) {
      lock_of(round).lock();
      ++taken;
      turn.acquire();
      back_off(lock_of(round), lock_of(round + 1));
    }
  });
  lock_of(0).lock();
  for (int round = 0; round < rounds; ++round) {
    run_what_is_runnable();
    EXPECT_EQ(taken, round);
    lock_of(round).unlock();
    run_what_is_runnable();
    EXPECT_EQ(taken, round + 1);
    lock_of(round + 1).lock();
    turn.release();
  }
  job.wait();
  lock_of(rounds).unlock();
}

}  // namespace
}  // namespace weft::test::free_lock
