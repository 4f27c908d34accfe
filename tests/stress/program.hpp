// One random program: a scheduler's whole life.
#pragma once

#include <cstdint>
#include <optional>

namespace weft::stress {

/// The exit status of a process that was refused memory, and was told so by `out_of_memory`.
inline constexpr int starved_as_planned = 42;

/// Whether this seed's program is refused memory, and so needs a process of its own.
bool is_starved(std::uint64_t seed);

/// Says how many jobs it ran. The seed decides the program, and the OS the timing.
std::uint64_t run_program(std::uint64_t seed, std::optional<unsigned> workers);

}  // namespace weft::stress
