// weft's own locks, counters, scopes and loops, under many schedules.
#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "explore/exploring.hpp"

namespace weft::test::primitives_test {

using namespace std::chrono_literals;

// A step takes a virtual microsecond, so this runs out in the thick of things.
constexpr auto few_steps = 6us;

TEST(ExploredLocks, AMutexExcludesWhileWaitersTimeOut) {
  expect_always([] {
    Mutex mutex;
    Occupancy inside;
    const auto visit = [&] {
      inside.enter();
      this_job::yield();
      inside.leave();
      mutex.unlock();
    };
    const auto patient = [&] {
      mutex.lock();
      visit();
    };
    const auto hasty = [&] {
      if (mutex.try_lock_for(few_steps)) visit();
    };
    together(patient, hasty, patient, hasty);
    return inside.peak() == 1 && std::unique_lock(mutex, std::try_to_lock).owns_lock();
  });
}

TEST(ExploredLocks, AWriterThatGivesUpLetsReadersIn) {
  expect_always([] {
    SharedMutex mutex;
    int readers = 0;
    bool clashed = false;
    const auto read = [&] {
      const std::shared_lock lock(mutex);
      ++readers;
      this_job::sleep_for(few_steps);
      --readers;
    };
    const auto write = [&] {
      if (const std::unique_lock lock(mutex, few_steps); lock) clashed |= readers != 0;
    };
    together(read, write, read, write, read);
    return !clashed && std::unique_lock(mutex, std::try_to_lock).owns_lock();
  });
}

TEST(ExploredLocks, NoPermitIsLostToATimeOutOrACancellation) {
  expect_always([] {
    Semaphore permits(1);
    Scope scope;
    for (int i = 0; i < 4; ++i) {
      scope.spawn([&] {
        if (!permits.try_acquire_for(few_steps)) return;
        this_job::sleep_for(few_steps);
        permits.release();
      });
    }
    scope.cancel();
    scope.wait();
    return permits.try_acquire() && !permits.try_acquire();
  });
}

TEST(ExploredLocks, AConditionVariableLosesNoItem) {
  expect_always([] {
    Mutex mutex;
    ConditionVariable changed;
    int box = 0, total = 0;
    const auto produce = [&] {
      for (int item = 1; item <= 4; ++item) {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return box == 0; });
        box = item;
        changed.notify_all();
      }
    };
    const auto consume = [&] {
      for (int i = 0; i < 2; ++i) {
        std::unique_lock lock(mutex);
        while (box == 0) changed.wait_for(lock, few_steps);
        total += std::exchange(box, 0);
        changed.notify_all();
      }
    };
    together(consume, produce, consume);
    return total == 10;
  });
}

TEST(ExploredLocks, AWaiterMayFreeWhatItWaitedFor) {
  expect_always([] {
    auto event = std::make_unique<Event>();
    jobs::Counter* const counter = jobs::allocate_counter(1);
    const auto signal = [set = event.get(), counter] {
      set->set();
      counter->decrement();
    };
    together(signal, [&] {
      event->wait();
      event.reset();
      counter->wait();
      jobs::free_counter(counter);
    });
    return live_stats().counters_in_use == 0;
  });
}

TEST(ExploredJobs, BackgroundJobsKeepToTheirLimitAndFinish) {
  expect_always([] {
    Occupancy running;
    jobs::Counter missing(4);
    Scope scope({.priority = Priority::background});
    for (int i = 0; i < 4; ++i) {
      scope.spawn([&] {
        running.enter();
        (void)missing.value();
        running.leave();
        meet(missing);
      });
    }
    wait_all();  // Waiting for the scope would lend it a priority, and so lift the limit.
    return running.peak() <= std::max(static_cast<int>(worker_count()) - 1, 1);
  });
}

TEST(ExploredJobs, NestedLoopsAndJoinsCoverEveryItemOnce) {
  expect_always([] {
    std::array<int, 24> visits{};
    Mutex mutex;
    const auto visit = [&](std::size_t i) {
      const std::lock_guard lock(mutex);
      ++visits.at(i);
    };
    parallel_for(3, [&](std::size_t row) {
      join([&] { parallel_for(4, [&](std::size_t i) { visit(8 * row + i); }); },
           [&] { parallel_for(4, [&](std::size_t i) { visit(8 * row + 4 + i); }); });
    });
    return std::ranges::count(visits, 1) == 24;
  });
}

TEST(ExploredJobs, APinnedJobKeepsItsThreadAndFinishes) {
  expect_always([] {
    bool moved = false;
    const auto pinned = [&] {
      const StayOnThread stay;
      const unsigned slot = thread_slot();
      jobs::Counter items;
      together([&] { parallel_for(3, [&](std::size_t) { items.add(); }); }, [&] { items.add(); });
      moved |= thread_slot() != slot || items.value() != 4;
    };
    together(pinned, pinned, pinned, pinned);
    return !moved;
  });
}

}  // namespace weft::test::primitives_test
