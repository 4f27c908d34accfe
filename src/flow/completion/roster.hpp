// The unset promises and the running coroutines, which shutdown has no other way to find.
//
// Each thread slot has lists and a lock of its own. Entering one gives a completion its `id`, which no other
// in the process ever has.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/spin_lock.hpp"
#include "scheduler/job/fiber.hpp"
#include "weft/detail/coroutine_stack.hpp"

namespace weft::detail::roster {

/// The lists are newest first. A promise depends on nothing, so its `first_edge` is free to stand for it.
struct alignas(platform::false_sharing_range) Shard {
  SpinLock lock;
  std::uint64_t entered = 0;
  std::uint64_t last_given = 0;  // The highest id that new_coroutines() has given.
  Edge* promises = nullptr;
  Launch* coroutines = nullptr;
};

inline constexpr std::uint64_t shard_count = 64;
inline constinit std::array<Shard, shard_count> shards;

void enter_promise(const Fiber& self, Completion& promise);
void leave_promise(Completion& promise);

void enter_coroutine(const Fiber& self, Launch& launch);
void leave_coroutine(Launch& launch);

/// The promises that something waits for, and the coroutines that no earlier call has given.
std::vector<Ref<Completion>> awaited_promises();
std::vector<Ref<Completion>> new_coroutines();

/// The promises whose on_cancel callback has yet to be called.
std::vector<Ref<Completion>> promises_with_callbacks();

/// Those that await another job, or a combination.
std::vector<Ref<Completion>> suspended_coroutines();

/// Those that await an event, a lock, a channel or a game clock.
std::vector<Ref<Completion>> coroutines_at_objects();

/// The ids of all the coroutines, sorted.
std::vector<std::uint64_t> coroutine_ids();

/// Drops those that a simulation has made.
void forget_simulated();

}  // namespace weft::detail::roster
