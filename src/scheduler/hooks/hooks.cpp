#include "scheduler/hooks/hooks.hpp"

namespace weft::detail {

void install_driver(Driver* driver) { hooks.driver = driver; }

void install_observer(Observer* observer) { hooks.observer = observer; }

void install_simulator(Simulator* simulator) {
  hooks.simulator = simulator;
  install_driver(simulator);
}

Deadline now() {
  Simulator* const simulator = hooks.simulator;
  return simulator != nullptr ? simulator->now() : Deadline::clock::now();
}

}  // namespace weft::detail
