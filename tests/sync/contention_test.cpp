// Every lock under real contention between jobs and plain threads, and with no scheduler at all.
#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <vector>

#include "sync/locks.hpp"

namespace weft::test::contention_test {

class Contention : public ContendersFixture {
 protected:
  /// Each round, one side signals a new `Object` and the other destroys it as soon as its wait returns.
  template <class Object>
  void destroy_after_the_wait(void (*signal)(Object&), void (*wait)(Object&)) {
    for (const std::size_t waiter : {0U, 1U}) {
      std::atomic<Object*> current = nullptr;
      Semaphore made(0);
      contend(2, [&](std::size_t who) {
        for (std::size_t round = 0; round < rounds; ++round) {
          if (who == waiter) {
            const auto object = std::make_unique<Object>();
            current = object.get();
            made.release();
            wait(*object);
          } else {
            made.acquire();
            signal(*current.exchange(nullptr));
          }
        }
      });
      EXPECT_EQ(current, nullptr);
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Contention, testing::Values(ContendersFixture::no_scheduler, 0, 1, 7),
                         [](const testing::TestParamInfo<int>& workers) {
                           return workers.param < 0 ? "NoScheduler" : std::to_string(workers.param);
                         });

TEST_P(Contention, AMutexExcludesThoughWaitersTimeOutAsItIsHandedToThem) {
  Mutex mutex;
  std::size_t guarded = 0;
  std::atomic<std::size_t> entries = 0;
  contend(6, [&](std::size_t who) {
    for (std::size_t round = 0; round < rounds; ++round) {
      std::unique_lock lock =
          who < 2 ? std::unique_lock(mutex) : std::unique_lock(mutex, racing_time_out(round));
      if (!lock.owns_lock()) {
        expect_no_stale_wake_up();
        continue;
      }
      const std::size_t before = guarded;
      if (round % 8 == 0) {
        expect_no_stale_wake_up();
      }
      guarded = before + 1;
      ++entries;
    }
  });
  EXPECT_EQ(guarded, entries);
  EXPECT_GE(guarded, 2 * rounds);
  EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock).owns_lock());
}

TEST_P(Contention, ReadersNeverSeeHalfAWrite) {
  SharedMutex mutex;
  std::size_t begun = 0;
  std::size_t ended = 0;
  std::atomic<std::size_t> writes = 0;
  contend(6, [&](std::size_t who) {
    for (std::size_t round = 0; round < rounds; ++round) {
      const bool timed = round % 2 == 0;
      if ((round + who) % 5 == 0) {
        const auto lock = timed ? std::unique_lock(mutex, racing_time_out(round)) : std::unique_lock(mutex);
        if (lock.owns_lock()) {
          ++begun;
          expect_no_stale_wake_up();
          ++ended;
          ++writes;
        }
      } else {
        const auto lock = timed ? std::shared_lock(mutex, racing_time_out(round)) : std::shared_lock(mutex);
        EXPECT_TRUE(!lock.owns_lock() || begun == ended);
      }
    }
  });
  EXPECT_EQ(ended, writes);
  EXPECT_TRUE(std::unique_lock(mutex, std::try_to_lock).owns_lock());
}

// A notify_one spent on a waiter that has timed out would leave an untimed one asleep for good.
TEST_P(Contention, ABoundedQueueLosesNoItemAndNoNotification) {
  Mutex mutex;
  ConditionVariable has_room;
  ConditionVariable has_items;
  std::deque<std::size_t> items;
  std::size_t sum = 0;
  contend(6, [&](std::size_t who) {
    for (std::size_t round = 0; round < rounds; ++round) {
      std::unique_lock lock(mutex);
      if (who < 3) {
        has_room.wait(lock, [&] { return items.size() < 2; });
        items.push_back(round + 1);
        has_items.notify_one();
      } else {
        while (items.empty()) {
          who == 3 ? has_items.wait(lock) : void(has_items.wait_for(lock, racing_time_out(round)));
        }
        sum += items.front();
        items.pop_front();
        lock.unlock();
        has_room.notify_one();
      }
    }
  });
  EXPECT_EQ(sum, 3 * rounds * (rounds + 1) / 2);
}

TEST_P(Contention, ASemaphoreNeverAdmitsMoreThanItsPermits) {
  Semaphore permits(2);
  Occupancy inside;
  contend(6, [&](std::size_t) {
    for (std::size_t round = 0; round < rounds / 5; ++round) {
      permits.acquire();
      inside.enter();
      expect_no_stale_wake_up();
      inside.leave();
      permits.release();
    }
  });
  EXPECT_LE(inside.peak(), 2);
}

TEST_P(Contention, ATimeOutRacingAReleaseLosesNoPermitAndWakesItsWaiterOnce) {
  Semaphore permits(0);
  std::atomic<std::size_t> taken = 0;
  contend(5, [&](std::size_t who) {
    for (std::size_t round = 0; round < rounds; ++round) {
      if (who < 2) {
        this_job::sleep_for(racing_time_out(round + who));
        permits.release();
      } else {
        taken += permits.try_acquire_for(racing_time_out(round * who)) ? 1 : 0;
        expect_no_stale_wake_up();
      }
    }
  });
  while (permits.try_acquire()) {
    ++taken;
  }
  EXPECT_EQ(taken, 2 * rounds);
}

TEST_P(Contention, EventsPassABatonRoundARing) {
  std::vector<Event> turn(4);
  std::size_t passes = 0;
  turn[0].set();
  contend(4, [&](std::size_t who) {
    for (std::size_t round = 0; round < rounds; ++round) {
      if (who < 2 || !turn[who].wait_for(racing_time_out(round))) {
        turn[who].wait();
      }
      EXPECT_EQ(passes++, (4 * round) + who);
      turn[who].reset();
      turn[(who + 1) % 4].set();
    }
  });
}

TEST_P(Contention, AnEventOrSemaphoreMayBeDestroyedStraightAfterTheWait) {
  struct Permits {
    Semaphore semaphore{0};
  };
  destroy_after_the_wait<Event>([](Event& event) { event.set(); }, [](Event& event) { event.wait(); });
  destroy_after_the_wait<Permits>([](Permits& permits) { permits.semaphore.release(); },
                                  [](Permits& permits) { permits.semaphore.acquire(); });
}

TEST_P(Contention, AMutexOrConditionMayBeDestroyedStraightAfterTheWait) {
  struct Flag {
    Mutex mutex;
    ConditionVariable changed;
    bool raised = false;
  };
  const auto raise = [](Flag& flag) {
    const std::lock_guard lock(flag.mutex);
    flag.raised = true;
    flag.changed.notify_all();
  };
  destroy_after_the_wait<Flag>(raise, [](Flag& flag) {
    std::unique_lock lock(flag.mutex);
    flag.changed.wait(lock, [&] { return flag.raised; });
  });

  struct Scene {
    SharedMutex mutex;
    Event entered;
  };
  const auto read = [](Scene& scene) {
    const std::shared_lock lock(scene.mutex);
    scene.entered.set();
  };
  destroy_after_the_wait<Scene>(read, [](Scene& scene) {
    scene.entered.wait();
    const std::lock_guard lock(scene.mutex);
  });
}

}  // namespace weft::test::contention_test
