#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <utility>

#include "support/handles.hpp"
#include "sync/locks.hpp"

namespace weft::test::shared_mutex_test {

WEFT_SUITE(SharedMutexes);

Action reading(SharedMutex& mutex, Action body) {
  return [&mutex, body = std::move(body)] {
    const std::shared_lock lock(mutex);
    body();
  };
}

Action writing(SharedMutex& mutex, Action body) {
  return [&mutex, body = std::move(body)] {
    const std::lock_guard lock(mutex);
    body();
  };
}

bool admits_a_reader(SharedMutex& mutex) {
  return for_a_stranger([&] { return std::shared_lock(mutex, std::try_to_lock).owns_lock(); });
}

bool admits_a_writer(SharedMutex& mutex) {
  return for_a_stranger([&] { return std::unique_lock(mutex, std::try_to_lock).owns_lock(); });
}

TEST(SharedMutexAlone, ReadersShareItAndAWriterHasItAlone) {
  SharedMutex mutex("scene");
  reading(mutex, [&] { EXPECT_TRUE(admits_a_reader(mutex) && !admits_a_writer(mutex)); })();
  writing(mutex, [&] { EXPECT_TRUE(!admits_a_reader(mutex) && !admits_a_writer(mutex)); })();
  EXPECT_TRUE(admits_a_reader(mutex) && admits_a_writer(mutex));
}

TEST(SharedMutexAlone, AWaitingThreadHoldsBackNewReaders) {
  SharedMutex mutex;
  Trace trace;
  mutex.lock_shared();
  std::thread writer(writing(mutex, trace.step('w')));
  block_until([&] { return !admits_a_reader(mutex); });
  std::thread reader(reading(mutex, trace.step('r')));
  mutex.unlock_shared();
  writer.join();
  reader.join();
  EXPECT_EQ(trace.text(), "wr");
}

TEST_P(SharedMutexes, AWaitingWriterHoldsBackNewReaders) {
  SharedMutex mutex;
  Trace trace;
  Line line;
  mutex.lock_shared();
  line.add(writing(mutex, trace.step('w')));
  EXPECT_FALSE(admits_a_reader(mutex));
  line.add(reading(mutex, trace.step('r')), Priority::high);
  mutex.unlock_shared();
  line.wait();
  EXPECT_EQ(trace.text(), "wr");
}

TEST_P(SharedMutexes, ReadersQueuedBehindAWriterEnterAsOneBatchAndNoLaterOneJoinsThem) {
  SharedMutex mutex;
  Trace trace;
  jobs::Counter first_batch(3);
  jobs::Counter second_batch(2);
  const auto reader = [&](jobs::Counter& batch, char letter) {
    return reading(mutex, [&batch, &trace, letter] {
      meet(batch);
      trace.add(letter);
    });
  };
  Line line;
  mutex.lock();
  for (int i = 0; i < 3; ++i) {
    line.add(reader(first_batch, 'r'));
  }
  line.add(writing(mutex, trace.step('A')));
  line.add(writing(mutex, trace.step('B')));
  line.add(reader(second_batch, 's'));
  line.add(reader(second_batch, 's'));
  line.add(writing(mutex, trace.step('C')));
  mutex.unlock();
  line.wait();
  EXPECT_EQ(trace.text(), "rrrABssC");
}

TEST_P(SharedMutexes, TimedFormsGiveUpOrGetIn) {
  SharedMutex mutex;
  Line line;
  mutex.lock();
  in_job([&] {
    expect_time_out([&] { return mutex.try_lock_for(moment); });
    expect_time_out([&] { return mutex.try_lock_until(Clock::now() + moment); });
    expect_time_out([&] { return mutex.try_lock_shared_for(moment); });
    expect_time_out([&] { return mutex.try_lock_shared_until(Clock::now() + moment); });
  });
  line.add([&] { EXPECT_TRUE(std::unique_lock(mutex, forever).owns_lock()); });
  line.add([&] { EXPECT_TRUE(std::shared_lock(mutex, forever).owns_lock()); });
  mutex.unlock();
}

// The first reader never lets go, so only the writer's leaving can admit the second.
TEST_P(SharedMutexes, AWriterThatTimesOutAdmitsTheReadersBehindIt) {
  SharedMutex mutex;
  const std::shared_lock first_reader(mutex);
  for (int round = 0; round < 5; ++round) {
    RawJobs().start([&] {
      RawJobs second_reader;
      second_reader.start(reading(mutex, nothing));
      EXPECT_FALSE(mutex.try_lock_for(moment));
    });
  }
}

TEST(SharedMutexesDeathTest, LockingTwiceOrUnlockingWhatNobodyHolds) {
  expect_fatal(Kind::lock_misuse, {"scene"}, [] {
    SharedMutex mutex("scene");
    mutex.lock();
    mutex.lock();
  });
  expect_fatal(Kind::lock_misuse, {"scene"}, [] { SharedMutex("scene").unlock(); });
  expect_fatal(Kind::lock_misuse, {"scene"}, [] { SharedMutex("scene").unlock_shared(); });
}

}  // namespace weft::test::shared_mutex_test
