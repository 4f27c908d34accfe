#include "scheduler/registry/registry.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "base/immortal.hpp"
#include "weft/jobs.hpp"

namespace weft::detail {
namespace {

struct Visits {
  std::mutex mutex;
};

unsigned slot_total(const Settings& settings) {
  return 1 + settings.worker_count + settings.external_threads;
}

template <class T, class Make>
std::span<T> make_array(Heap& heap, unsigned size, const Make& make) {
  auto* const first = static_cast<T*>(heap.allocate_lasting(size * sizeof(T), alignof(T)));
  for (unsigned index = 0; index < size; ++index) ::new (first + index) T(make(index));
  return {first, size};
}

}  // namespace

Registry::Registry(Config config, UpperLayers upper, FiberPool::Entry work_loop)
    : settings(std::move(config)),
      upper_layers(upper),
      memory{Heap::open(settings.memory, slot_total(settings))},
      all_slots(make_array<Slot>(memory.heap, slot_total(settings),
                                 [this](unsigned position) { return Slot(*this, memory.heap, position); })),
      slots_in_use(1 + settings.worker_count),
      idle(make_array<IdleThreads::Shard>(
          memory.heap, (settings.worker_count + IdleThreads::shard_size - 1) / IdleThreads::shard_size,
          [](unsigned) { return IdleThreads::Shard(); })),
      fibers(settings, memory.heap, all_slots, work_loop),
      background_permits(settings.background_permits) {
  memory.heap.reserve(size_class_of<jobs::Counter>, settings.counters);
}

Registry::~Registry() {
  for (const Slot& slot : all_slots) memory.heap.retire(slot.cache);
}

unsigned Registry::count_work(Levels levels, unsigned enough, bool has_fiber) const {
  std::int64_t count = 0;
  while (levels != 0) {
    const Level level = take_most_urgent(levels);
    for (const Slot& slot : slots()) {
      count += slot.queue(level).size(has_fiber);
      if (count >= enough) return enough;
    }
  }
  return static_cast<unsigned>(count);
}

void visit_registry(FunctionRef<void(Registry&)> visitor) {
  if (process_flags.forked) return;  // Its locks may belong to threads that are gone.
  auto& visits = immortal<Visits>();
  const std::lock_guard lock(visits.mutex);
  if (visited_registry != nullptr) visitor(*visited_registry);
}

void set_visited_registry(Registry* registry) {
  auto& visits = immortal<Visits>();
  const std::lock_guard lock(visits.mutex);
  visited_registry = registry;
}

void for_each_fiber(const Registry& registry, FunctionRef<void(Fiber&)> visit) {
  for (Thread* thread = first_thread(); thread != nullptr; thread = thread->next_made) visit(thread->own);
  for (Fiber* fiber = registry.fibers.first(); fiber != nullptr; fiber = fiber->next_made) visit(*fiber);
}

}  // namespace weft::detail
