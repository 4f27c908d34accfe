// Waiting inside a job for the earlier users of some data, which may in turn be waiting for that job.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "scheduler/job/fiber.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {

/// An earlier user.
struct Rival {
  Ref<Completion> job;
  const char* resource = nullptr;
};

/// Says why, if one of the rivals cannot finish while the code of `self` waits. It looks only at the jobs
/// nearby, and does not wait.
std::optional<std::string> find_deadlock(const Fiber& self, std::span<const Rival> rivals);

/// Waits for the rivals, unless it finds that one of them will never finish, and then says why.
std::optional<std::string> await_rivals(Fiber& self, std::span<const Rival> rivals);

/// For a simulation that is abandoned.
void forget_rival_waits();

}  // namespace weft::detail
