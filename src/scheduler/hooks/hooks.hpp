// The one place through which tests take over the scheduler's choices, its threads and its clock, and through
// which tools watch it. In a normal run each use costs one load of a word that never changes.
#pragma once

#include <cstdint>

#include "platform/cpu.hpp"
#include "weft/detail/atomic.hpp"
#include "weft/detail/deadline.hpp"

namespace weft::detail {

class Observer;
struct Thread;

/// What the caller of checkpoint() is about to do, for a reader: `locks mutex`, `accounts`.
struct Intent {
  const char* action = nullptr;
  const char* object = nullptr;
};

/// Makes the choices that the scheduler is free to make.
class Driver {
 public:
  /// The calling thread holds no lock of weft's, and may be held up here for any time.
  virtual void checkpoint(Intent intent) = 0;

  /// A number below `options`. 0 is always what the scheduler would do by itself.
  virtual unsigned choose(unsigned options) = 0;

 protected:
  ~Driver() = default;
};

/// A driver that also stands in for the OS. Under one, nothing spins, and no choice depends on a real clock.
class Simulator : public Driver {
 public:
  virtual Deadline now() = 0;
  virtual void start_worker(void (*entry)(void* argument), void* argument) = 0;
  virtual void join_workers() = 0;

  /// These act as Parker::park_until() and Parker::unpark(), for a thread that is marked `simulated`.
  virtual void park(Thread& caller, Deadline deadline) = 0;
  virtual void unpark(Thread& thread) = 0;

 protected:
  ~Simulator() = default;
};

/// Whatever is installed here must never be destroyed, because other threads may be about to call it.
struct alignas(platform::false_sharing_range) Hooks {
  Atomic<Driver*> driver{nullptr};
  Atomic<Simulator*> simulator{nullptr};
  Atomic<Observer*> observer{nullptr};
};
inline constinit Hooks hooks;

/// These accept null.
void install_driver(Driver* driver);
void install_simulator(Simulator* simulator);
void install_observer(Observer* observer);

/// The driver behind Config::shuffle_seed.
Driver& shuffler(std::uint64_t seed);

inline bool is_simulated() { return hooks.simulator.load() != nullptr; }

inline void checkpoint(Intent intent = {}) {
  if (Driver* const driver = hooks.driver) [[unlikely]] {
    driver->checkpoint(intent);
  }
}

/// Puts a checkpoint on either side of a public call.
struct Checkpoints {
  explicit Checkpoints(Intent intent = {}) { checkpoint(intent); }
  ~Checkpoints() { checkpoint(); }
};

inline unsigned choose(unsigned options) {
  Driver* const driver = hooks.driver;
  return driver != nullptr ? driver->choose(options) : 0;
}

}  // namespace weft::detail
