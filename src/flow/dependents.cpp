#include "flow/dependents.hpp"

#include <unordered_set>
#include <vector>

#include "flow/completion.hpp"
#include "scheduler/queue_lock.hpp"

namespace weft::detail {

// These containers do not use the pools: that could take the guest slot's lock inside a queue's.
void walk_dependents(Completion& source, FunctionRef<bool(const Completion& dependent)> visit) {
  if (!has_waiters(source.state)) return;
  std::vector<Ref<Completion>> reached{Ref<Completion>::share(&source)};
  std::unordered_set<const Completion*> seen{&source};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    Completion& completion = *reached[next];
    if (next != 0 && !visit(completion)) return;
    const QueueLock lock(completion.state);
    for (const Waiter* waiter = lock.front(); waiter != nullptr; waiter = lock.after(*waiter)) {
      Completion* const dependent = is_edge(*waiter) ? static_cast<const Edge*>(waiter)->dependent : nullptr;
      if (dependent != nullptr && seen.insert(dependent).second)
        reached.push_back(Ref<Completion>::share(dependent));
    }
  }
}

}  // namespace weft::detail
