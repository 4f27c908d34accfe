#include "scheduler/seam.hpp"

#include <mutex>

#include "base/spin_lock.hpp"

namespace weft::detail {
namespace {

constinit SpinLock seam_lock;

template <class T>
void install_in_seam(Atomic<T*>& place, T* object) {
  const std::lock_guard lock(seam_lock);
  place = object;
  alerts.set(Alert::seam_in_use, seam.driver.load() != nullptr || seam.listener.load() != nullptr);
}

}  // namespace

void install_driver(Driver* driver) { install_in_seam(seam.driver, driver); }
void install_listener(Listener* listener) { install_in_seam(seam.listener, listener); }

void install_simulator(Simulator* simulator) {
  install_in_seam(seam.simulator, simulator);
  install_driver(simulator);
}

Deadline now() {
  Simulator* const simulator = seam.simulator;
  return simulator != nullptr ? simulator->now() : Deadline::clock::now();
}

}  // namespace weft::detail
