#include "scheduler/seam.hpp"

#include <mutex>

#include "base/spin_lock.hpp"

namespace weft::detail {
namespace {

constinit SpinLock seam_lock;

template <class T>
void install_in_seam(Atomic<T*>& place, T* object, Alert alert) {
  const std::lock_guard lock(seam_lock);
  place = object;
  alerts.set(alert, object != nullptr);
}

}  // namespace

void install_driver(Driver* driver) { install_in_seam(seam.driver, driver, Alert::driver); }
void install_listener(Listener* listener) { install_in_seam(seam.listener, listener, Alert::listener); }

void install_simulator(Simulator* simulator) {
  seam.simulator = simulator;
  install_driver(simulator);
}

Deadline now() {
  Simulator* const simulator = seam.simulator;
  return simulator != nullptr ? simulator->now() : Deadline::clock::now();
}

}  // namespace weft::detail
