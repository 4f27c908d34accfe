#include "inspect/record/thread_zones.hpp"

#include <algorithm>
#include <vector>

#include "scheduler/job/thread.hpp"

namespace weft::detail::profiling {
namespace {

/// A zone, or else a wait, which hides what lies under it. A thread may run jobs on top of its own wait.
struct Layer {
  const char* name = nullptr;  // Null for a wait.
  ThreadZones::Handle zone = 0;
};
using Layers = std::vector<Layer>;

Layers* layers_of(const Fiber& fiber) { return static_cast<Layers*>(fiber.observer_state); }

void push_layer(Fiber& fiber, Layer layer) {
  if (fiber.observer_state == nullptr) fiber.observer_state = new Layers();
  layers_of(fiber)->push_back(layer);
}

// A fiber is freed without notice, so it holds nothing while nothing is open on it.
void pop_layer(Fiber& fiber) {
  layers_of(fiber)->pop_back();
  if (!layers_of(fiber)->empty()) return;
  delete layers_of(fiber);
  fiber.observer_state = nullptr;
}

Layers::reverse_iterator latest_wait(Layers& layers) {
  return std::find_if(layers.rbegin(), layers.rend(),
                      [](const Layer& layer) { return layer.name == nullptr; });
}

}  // namespace

void ThreadZones::began(Fiber& fiber, const detail::Unit& unit) {
  const char* const name = unit.name != nullptr ? unit.name : "(unnamed)";
  // Simulated threads share a real one, where their zones would not nest.
  if (!fiber.thread->simulated) push_layer(fiber, {name, open_(name)});
  pass_on(&Observer::began, fiber, unit);
}

void ThreadZones::ended(Fiber& fiber) {
  pass_on(&Observer::ended, fiber);
  if (layers_of(fiber) == nullptr || layers_of(fiber)->back().name == nullptr) return;
  close_(layers_of(fiber)->back().zone);
  pop_layer(fiber);
}

void ThreadZones::waits(Fiber& fiber, const WaitReason& reason) {
  pass_on(&Observer::waits, fiber, reason);
  Layers* const layers = layers_of(fiber);
  if (layers == nullptr) return;
  std::for_each(layers->rbegin(), latest_wait(*layers), [&](const Layer& layer) { close_(layer.zone); });
  layers->emplace_back();
}

void ThreadZones::continues(Fiber& fiber) {
  if (Layers* const layers = layers_of(fiber)) {
    layers->pop_back();
    std::for_each(latest_wait(*layers).base(), layers->end(),
                  [&](Layer& layer) { layer.zone = open_(layer.name); });
  }
  pass_on(&Observer::continues, fiber);
}

}  // namespace weft::detail::profiling
