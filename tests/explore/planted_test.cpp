// Small programs with a bug that only some schedules show, each beside its correction.
#include <array>
#include <chrono>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "explore/exploring.hpp"

namespace weft::test::planted_test {

using namespace std::chrono_literals;

TEST(PlantedBug, LockOrder) {
  expect_planted({"Deadlock", "waits for mutex \"from\"", "waits for mutex \"to\""}, [](bool bug) {
    Mutex from("from"), to("to");
    together([&] { const std::lock_guard first(from), second(to); },
             [&] { const std::lock_guard first(bug ? to : from), second(bug ? from : to); });
    return true;
  });
}

TEST(PlantedBug, FourPhilosophers) {
  expect_planted({"Deadlock"}, [](bool bug) {
    std::array<Mutex, 4> forks;
    Scope table;
    for (std::size_t seat = 0; seat < forks.size(); ++seat) {
      table.spawn([&, seat] {
        std::size_t left = seat, right = (seat + 1) % forks.size();
        if (!bug && right < left) std::swap(left, right);
        const std::lock_guard first(forks[left]), second(forks[right]);
      });
    }
    return table.wait() == Outcome::done;
  });
}

TEST(PlantedBug, LostUpdate) {
  expect_planted({"returned false"}, [](bool bug) {
    Cell total;
    Mutex update;
    const auto add_one = [&] {
      std::unique_lock lock(update, std::defer_lock);
      if (!bug) lock.lock();
      total.store(total.load() + 1);
    };
    together(add_one, add_one);
    return total.load() == 2;
  });
}

TEST(PlantedBug, LostSignal) {
  expect_planted({"Deadlock", "condition variable \"changed\""}, [](bool bug) {
    Mutex mutex;
    ConditionVariable changed("changed");
    bool ready = false;
    const auto consume = [&] {
      if (bug && ready) return;
      std::unique_lock lock(mutex);
      if (bug || !ready) changed.wait(lock);
    };
    together(consume, [&] {
      const std::lock_guard lock(mutex);
      ready = true;
      changed.notify_one();
    });
    return true;
  });
}

TEST(PlantedBug, ConditionNotCheckedAgain) {
  expect_planted({"returned false"}, [](bool bug) {
    Mutex mutex;
    ConditionVariable stocked;
    int stock = 0;
    bool overdrawn = false;
    const auto take = [&] {
      std::unique_lock lock(mutex);
      if (stock == 0) stocked.wait(lock);
      while (!bug && stock == 0) stocked.wait(lock);
      overdrawn |= --stock < 0;
    };
    const auto give = [&] {
      const std::lock_guard lock(mutex);
      ++stock;
      stocked.notify_one();
    };
    together(take, take, give, give);
    return !overdrawn;
  });
}

TEST(PlantedBug, EventResetAfterTheCheck) {
  expect_planted({"Deadlock", "event \"mail\""}, [](bool bug) {
    Event mail("mail");
    Cell letters;
    const auto read = [&] {
      if (!bug) mail.reset();
      if (letters.load() != 0) return;
      if (bug) mail.reset();
      mail.wait();
    };
    together(read, [&] {
      letters.store(1);
      mail.set();
    });
    return true;
  });
}

TEST(PlantedBug, SlotCachedAcrossAWait) {
  expect_planted({"returned false"}, [](bool bug) {
    std::vector<int> scratch(slot_count());
    Mutex mutex;
    Event loaded;
    bool clashed = false;
    const auto work = [&] {
      const unsigned early = thread_slot();
      loaded.wait();
      int& users = scratch[bug ? early : thread_slot()];
      clashed |= ++users != 1;
      if (mutex.try_lock()) mutex.unlock();  // Never parks, so the slot stays this job's.
      --users;
    };
    together(work, work, [&] { loaded.set(); });
    return !clashed;
  });
}

// The optional stands for a local, so that the late use can be seen without undefined behaviour.
TEST(PlantedBug, BorrowedLocalUsedAfterItsEnd) {
  expect_planted({"returned false"}, [](bool bug) {
    std::optional<int> local = 1;
    bool used_late = false;
    Event done;
    Scope scope;
    scope.spawn([&] {
      if (bug) done.set();
      used_late = !local;
      done.set();
    });
    done.wait();
    local.reset();
    scope.wait();
    return !used_late;
  });
}

TEST(PlantedBug, CountedAfterTheWorkIsHandedOut) {
  expect_planted({"weft: error", "below zero"}, [](bool bug) {
    jobs::Counter pending;
    Scope scope;
    if (!bug) pending.add();
    scope.spawn([&] { pending.decrement(); });
    if (bug) pending.add();
    pending.wait();
    return true;
  });
}

TEST(PlantedBug, ReadLockTakenTwiceAroundAWriter) {
  expect_planted({"Deadlock", "shared mutex \"index\""}, [](bool bug) {
    SharedMutex index("index");
    const auto read = [&] {
      std::shared_lock outer(index);
      if (!bug) outer.unlock();
      const std::shared_lock inner(index);
    };
    together(read, [&] { const std::lock_guard lock(index); });
    return true;
  });
}

TEST(PlantedBug, PermitsTakenOneAtATime) {
  expect_planted({"Deadlock", "semaphore \"buffers\""}, [](bool bug) {
    Semaphore buffers(2, "buffers");
    Mutex turn;
    const auto use_two = [&] {
      std::unique_lock lock(turn, std::defer_lock);
      if (!bug) lock.lock();
      buffers.acquire();
      buffers.acquire();
      buffers.release(2);
    };
    together(use_two, use_two);
    return true;
  });
}

TEST(PlantedBug, PublishedBeforeItIsFilled) {
  expect_planted({"returned false"}, [](bool bug) {
    Cell published, data;
    bool saw_nothing = false;
    const auto write = [&] {
      (bug ? published : data).store(1);
      (bug ? data : published).store(1);
    };
    together(write, [&] { saw_nothing = published.load() == 1 && data.load() == 0; });
    return !saw_nothing;
  });
}

// The reader must be held up between its two loads for the whole of the writer's work, which a random walk
// would hardly ever do.
TEST(PlantedBug, VersionNumberWrapsAround) {
  expect_planted({"returned false"}, [](bool bug) {
    Cell version, data;
    Event reading;
    bool fooled = false;
    const auto write = [&] {
      reading.wait();
      for (int round = 1; round <= 16; ++round) {
        version.store(bug ? round % 16 : round);
        data.store(round);
      }
    };
    together(write, [&] {
      const int before = version.load();
      reading.set();
      fooled = data.load() == 0 && data.load() == 16 && version.load() == before;
    });
    return !fooled;
  });
}

TEST(PlantedBug, SleepInPlaceOfAWait) {
  expect_planted({"returned false"}, [](bool bug) {
    Cell result;
    Scope scope;
    scope.spawn([&] { result.store(1); });
    this_job::sleep_for(5us);
    if (!bug) scope.wait();
    return result.load() == 1;
  });
}

TEST(PlantedBug, PollsForAValueThatHasPassed) {
  expect_planted({"Livelock", "yields"}, [](bool bug) {
    jobs::Counter stage;
    const auto advance = [&] {
      stage.add();
      stage.add();
    };
    together(advance, [&] {
      while (bug ? stage.value() != 1 : stage.value() < 1) this_job::yield();
    });
    return true;
  });
}

TEST(PlantedBug, LoopAssumesItsOrder) {
  expect_planted({"returned false", "piece of a loop \"fill\""}, [](bool bug) {
    std::array<int, 8> steps{};
    parallel_for(steps.size(), {.name = "fill"},
                 [&](std::size_t i) { steps[i] = bug && i > 0 ? steps[i - 1] + 1 : static_cast<int>(i); });
    return steps.back() == 7;
  });
}

TEST(PlantedBug, ContendedLockUnderANoParkGuard) {
  expect_planted({"weft: warning", "NoParkGuard \"draw\""}, [](bool bug) {
    Mutex mutex;
    const auto draw = [&] {
      std::unique_lock lock(mutex, std::defer_lock);
      if (!bug) lock.lock();
      const NoParkGuard guard("draw");
      if (bug) lock.lock();
    };
    together(draw, draw);
    return true;
  });
}

}  // namespace weft::test::planted_test
