// A futex made of mutexes and condition variables. A sleeper reads its word and joins a bucket's list under
// the bucket's mutex, so a waker that has changed the word either is seen by it or finds it there.
#include "platform/address_wait.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>
#include <optional>

#include "platform/cpu.hpp"
#include "platform/fatal.hpp"
#include "platform/thread.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {
namespace {

/// Lives on the stack of a sleeping thread. Its own condition variable spares the rest of its bucket a wake.
class Sleeper {
 public:
  explicit Sleeper(const void* word) : address(word) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#if !defined(__APPLE__)
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    if (pthread_cond_init(&condition_, &attributes) != 0)
      fatal("the OS refused to make a condition variable");
    pthread_condattr_destroy(&attributes);
  }
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  ~Sleeper() { pthread_cond_destroy(&condition_); }

  void sleep(pthread_mutex_t& mutex) { pthread_cond_wait(&condition_, &mutex); }

  // It takes a length, because steady_clock need not be a clock that a condition variable can use.
  void sleep_for(pthread_mutex_t& mutex, std::chrono::nanoseconds length) {
#if defined(__APPLE__)
    const timespec time = to_timespec(length);
    pthread_cond_timedwait_relative_np(&condition_, &mutex, &time);
#else
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    const timespec time =
        to_timespec(std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec) + length);
    pthread_cond_timedwait(&condition_, &mutex, &time);
#endif
  }

  void wake() { pthread_cond_signal(&condition_); }

  const void* address;  // Null once it has been woken.
  Sleeper* next = nullptr;

 private:
  static timespec to_timespec(std::chrono::nanoseconds time) {
    return {.tv_sec = time.count() / std::nano::den, .tv_nsec = time.count() % std::nano::den};
  }

  pthread_cond_t condition_;
};

struct alignas(false_sharing_range) Bucket {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  Sleeper* first = nullptr;
};

constexpr int bucket_bits = 7;
constinit std::array<Bucket, 1U << bucket_bits> buckets;

// A forked child has none of the threads that were in the lists, or that held the mutexes.
__attribute__((constructor)) void empty_buckets_on_fork() {
  call_in_forked_child([] { buckets.fill({}); });
}

/// Holds the bucket of an address, and leaves errno as it found it.
class LockedBucket {
 public:
  explicit LockedBucket(const void* address)
      : bucket_(buckets[reinterpret_cast<std::uintptr_t>(address) * golden_ratio >> (64 - bucket_bits)]) {
    pthread_mutex_lock(&bucket_.mutex);
  }
  LockedBucket(const LockedBucket&) = delete;
  LockedBucket& operator=(const LockedBucket&) = delete;
  ~LockedBucket() {
    pthread_mutex_unlock(&bucket_.mutex);
    errno = saved_errno_;
  }

  Bucket* operator->() const { return &bucket_; }

  /// The link to `sleeper`, or for null the one at the end of the list.
  Sleeper*& link_to(const Sleeper* sleeper) const {
    Sleeper** link = &bucket_.first;
    while (*link != sleeper) link = &(*link)->next;
    return *link;
  }

 private:
  static constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;  // Of 2^64. It scatters addresses.

  Bucket& bucket_;
  int saved_errno_ = errno;
};

// These two are out of line, because the address of errno must not be reused on another thread.
WEFT_NOINLINE void sleep_on(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                            std::optional<std::chrono::nanoseconds> length) {
  const LockedBucket bucket(&word);
  if (word.load(std::memory_order_relaxed) != expected) return;  // Relaxed: the mutex orders it with a wake.
  Sleeper self(&word);
  bucket.link_to(nullptr) = &self;
  if (length) {
    self.sleep_for(bucket->mutex, *length);
  } else {
    self.sleep(bucket->mutex);
  }
  bucket.link_to(&self) = self.next;
}

WEFT_NOINLINE void wake_sleepers(const void* address, bool all) {
  const LockedBucket bucket(address);
  for (Sleeper* sleeper = bucket->first; sleeper != nullptr; sleeper = sleeper->next) {
    if (sleeper->address != address) continue;
    sleeper->address = nullptr;
    sleeper->wake();  // Under the mutex, without which the sleeper cannot leave.
    if (!all) return;
  }
}

}  // namespace

void wait_on_address(const std::atomic<std::uint32_t>& word, std::uint32_t expected) {
  sleep_on(word, expected, std::nullopt);
}

void wait_on_address_until(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                           std::chrono::steady_clock::time_point deadline) {
  constexpr std::chrono::nanoseconds longest = std::chrono::hours(24);  // Far from any overflow.
  const auto now = std::chrono::steady_clock::now();
  if (deadline > now) sleep_on(word, expected, std::min<std::chrono::nanoseconds>(deadline - now, longest));
}

void wake_one(const void* address) { wake_sleepers(address, false); }

void wake_all(const void* address) { wake_sleepers(address, true); }

}  // namespace weft::detail::platform
