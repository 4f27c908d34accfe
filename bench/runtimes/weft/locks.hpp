// Locks that park the job.
#pragma once

#include <cstddef>
#include <cstdint>
#include <weft/weft.hpp>

struct WeftLocks {
  class Signal {
   public:
    void post() { permits_.release(); }
    void wait() { permits_.acquire(); }

   private:
    weft::Semaphore permits_{0};
  };

  using Mutex = weft::Mutex;

  class Channel {
   public:
    explicit Channel(std::size_t capacity) : channel_(capacity) {}

    void push(std::uint64_t item) { channel_.push(item); }
    std::uint64_t pop() { return channel_.pop().value_or(0); }

   private:
    weft::Channel<std::uint64_t> channel_;
  };
};
