// Locks that park the job.
#pragma once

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
};
