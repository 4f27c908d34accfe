// The two queues that each slot has in each band. Neither has a limit, and neither ever allocates: what does
// not fit the deque goes to an inbox, in a bundle if one is free and otherwise linked through its own `next`.
#pragma once

#include <cstdint>

#include "base/inbox.hpp"
#include "base/steal_deque.hpp"
#include "platform/cpu.hpp"
#include "scheduler/bundle.hpp"
#include "weft/detail/compiler.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

/// How much moves from a deque to an inbox at once. Less than twice that comes back at once.
inline constexpr std::int64_t lane_batch = Bundle::size;

inline constexpr std::int64_t lane_capacity = 2 * lane_batch;

/// Jobs that have not started. The owner takes the newest, which keeps recursion shallow and caches warm.
class alignas(platform::cache_line) JobLane {
 public:
  explicit JobLane(BundlePool& bundles) : bundles_(bundles) {}

  bool looks_empty() const { return deque.size() <= 0 && inbox.is_empty(); }

  /// Summed over all the lanes of a band, it is how many jobs they hold.
  std::int64_t share_of_size() const { return deque.size() + sent_to_inboxes_; }

  /// The rest is for the owner.
  WEFT_ALWAYS_INLINE void push(Work& job) {
    if (!deque.push(job)) [[unlikely]] {
      spill_and_push(job);
    }
  }

  void send(Chain<Work> jobs, std::int64_t count, JobLane& receiver) {
    sent_to_inboxes_ += count;
    receiver.inbox.push(jobs);
  }

  /// Moves a batch from any lane's inbox into this deque, and says how many. Others cannot see those or the
  /// rest of that inbox meanwhile, so announce them afterwards.
  std::int64_t refill_from(JobLane& source);

  Inbox<Work> inbox;
  StealDeque<Work, lane_capacity> deque;

 private:
  void spill_and_push(Work& job);
  void spill_into(Bundle& bundle);
  void spill_linked();
  void unpack(Bundle& bundle);

  BundlePool& bundles_;
  Relaxed<std::int64_t> sent_to_inboxes_;  // Less those taken from them.
};

/// Fibers that are done waiting. They go first in, first out, so that jobs which yield cannot starve others.
class alignas(platform::cache_line) ReadyLane {
 public:
  bool looks_empty() const { return deque.size() <= 0 && !has_overflowed(); }
  bool has_overflowed() const { return !newer_.is_empty() || !older_.is_empty(); }

  /// As for JobLane.
  std::int64_t share_of_size() const { return deque.size() + sent_to_inboxes_; }

  /// The rest is for the owner.
  void push(Work& fiber) {
    if (!has_overflowed() && deque.push(fiber)) [[likely]] {
      return;
    }
    sent_to_inboxes_ += 1;
    newer_.push({&fiber, &fiber});
  }

  Work* take_from_deque() {
    Work* oldest = nullptr;
    while (deque.size() > 0 && !deque.take_oldest(1, [&](Work& fiber) { oldest = &fiber; })) continue;
    return oldest;
  }

  /// As for JobLane.
  std::int64_t refill_from(ReadyLane& source);

 private:
  Inbox<Work> newer_;  // Newest first.
  Inbox<Work> older_;  // Oldest first: what a refill has reversed but had no room for.

 public:
  StealDeque<Work, lane_capacity> deque;

 private:
  Relaxed<std::int64_t> sent_to_inboxes_;
};

}  // namespace weft::detail
