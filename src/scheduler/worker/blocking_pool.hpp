// The threads that run `blocking` calls. To the rest of weft the pool is a ThreadQueue, which any of them
// pumps.
//
// One thread at a time is on its way to the queue, whether woken or new, and it summons the next if it leaves
// jobs behind. So the pool grows only as fast as the OS runs new threads, and a submitter starts at most one.
#pragma once

#include <chrono>
#include <list>
#include <mutex>
#include <vector>

#include "platform/thread.hpp"
#include "scheduler/registry/settings.hpp"
#include "scheduler/worker/own_queue.hpp"

namespace weft::detail {

class BlockingPool : public OwnQueue {
 public:
  static Ref<OwnQueue> open(const Settings& settings);

  /// Once no job is left: ends the threads, and joins those that are real.
  void stop();

  /// For the scheduler's end.
  using OwnQueue::unlist;

  unsigned thread_count() const { return alive_; }

  WaitQueue slot_permits;  // See wait/guest.hpp.

 private:
  struct OsThread {
    BlockingPool* pool = nullptr;
    platform::Thread handle;
    bool has_left = false;
  };

  explicit BlockingPool(const Settings& settings);

  void summon();
  bool start_thread();
  void go_on_without_new_thread();
  void live();
  bool rest(Thread& thread);
  void join_those_that_have_left(OsThread& own);

  const unsigned most_threads_;
  const std::chrono::milliseconds keep_alive_;

  SpinLock idle_lock_;         // Guards these four.
  std::vector<Thread*> idle_;  // The last is woken first, so that those which are not needed time out.
  Relaxed<unsigned> alive_;
  bool is_one_on_its_way_ = false;
  Relaxed<bool> is_stopping_;

  std::mutex threads_mutex_;
  std::list<OsThread> threads_;
};

}  // namespace weft::detail
