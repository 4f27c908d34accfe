#include "flow/completion/roster.hpp"

#include <algorithm>
#include <mutex>

#include "flow/completion/edges.hpp"
#include "flow/completion/linked_list.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail::roster {
namespace {

// An id is made of its shard's count, whether it is simulated, and the shard's index.
constexpr std::uint64_t simulated_bit = shard_count;

Completion& completion_of(const Edge& entry) { return *entry.dependent; }
Completion& completion_of(const Launch& entry) { return job_of(entry); }

template <class T>
void enter(const Fiber& self, T* Shard::* list, T& entry) {
  const std::uint64_t index = self.slot % shard_count;
  Shard& shard = shards[index];
  const std::lock_guard lock(shard.lock);
  completion_of(entry).id = ++shard.entered * 2 * shard_count + (is_simulated() ? simulated_bit : 0) + index;
  linked_list::push_front(shard.*list, entry);
}

template <class T>
void leave(T& entry) {
  const std::lock_guard lock(shards[completion_of(entry).id % shard_count].lock);
  linked_list::remove(entry);
}

// Oldest first within each shard.
template <class T, class Visit>
void for_each(T* Shard::* list, const Visit& visit) {
  for (Shard& shard : shards) {
    std::vector<T*> entries;
    const std::lock_guard lock(shard.lock);
    for (T* entry = shard.*list; entry != nullptr; entry = entry->links.next) entries.push_back(entry);
    std::for_each(entries.rbegin(), entries.rend(), [&](T* entry) { visit(shard, *entry); });
  }
}

std::vector<Ref<Completion>> promises_with_waiters_on(WaitQueue CompletionHead::* queue) {
  std::vector<Ref<Completion>> promises;
  for_each(&Shard::promises, [&](Shard&, const Edge& entry) {
    if (has_waiters(entry.dependent->*queue)) promises.push_back(Ref<Completion>::share(entry.dependent));
  });
  return promises;
}

}  // namespace

void enter_promise(const Fiber& self, Completion& promise) {
  promise.make_first_edge().dependent = &promise;
  enter(self, &Shard::promises, promise.first_edge);
}

void leave_promise(Completion& promise) { leave(promise.first_edge); }

void enter_coroutine(const Fiber& self, Launch& launch) { enter(self, &Shard::coroutines, launch); }

void leave_coroutine(Launch& launch) { leave(launch); }

std::vector<Ref<Completion>> awaited_promises() { return promises_with_waiters_on(&Completion::state); }

std::vector<Ref<Completion>> promises_with_callbacks() {
  return promises_with_waiters_on(&Completion::cancel_request);
}

std::vector<Ref<Completion>> new_coroutines() {
  std::vector<Ref<Completion>> jobs;
  for_each(&Shard::coroutines, [&](Shard& shard, const Launch& entry) {
    Completion& job = completion_of(entry);
    if (job.id <= shard.last_given) return;
    shard.last_given = job.id;
    jobs.push_back(Ref<Completion>::share(&job));
  });
  return jobs;
}

std::vector<Ref<Completion>> suspended_coroutines() {
  std::vector<Ref<Completion>> jobs;
  for_each(&Shard::coroutines, [&](Shard&, const Launch& entry) {
    Completion& job = completion_of(entry);
    for_each_predecessor(job, [&](const Completion& awaited) {
      if (awaited.kind != Completion::Kind::promise) jobs.push_back(Ref<Completion>::share(&job));
      return awaited.kind == Completion::Kind::promise;
    });
  });
  return jobs;
}

std::vector<Ref<Completion>> coroutines_at_objects() {
  std::vector<Ref<Completion>> jobs;
  for_each(&Shard::coroutines, [&](Shard&, const Launch& entry) {
    bool is_found = false;
    for_each_object_wait(completion_of(entry), [&](const Edge&) { is_found = true; });
    if (is_found) jobs.push_back(Ref<Completion>::share(&completion_of(entry)));
  });
  return jobs;
}

std::vector<std::uint64_t> coroutine_ids() {
  std::vector<std::uint64_t> ids;
  for_each(&Shard::coroutines, [&](Shard&, const Launch& entry) { ids.push_back(completion_of(entry).id); });
  std::ranges::sort(ids);
  return ids;
}

void forget_simulated() {
  const auto forget = [](Shard&, auto& entry) {
    if ((completion_of(entry).id & simulated_bit) != 0) linked_list::remove(entry);
  };
  for_each(&Shard::promises, forget);
  for_each(&Shard::coroutines, forget);
}

}  // namespace weft::detail::roster
