// The simulated machine, in round figures for a desktop processor with clusters of eight cores.
#pragma once

namespace machine {

inline constexpr int cluster_size = 8;
inline constexpr int max_cores = 128;

/// In nanoseconds.
namespace cost {

inline constexpr double hit = 0.5;
inline constexpr double near_miss = 25;  // A cache line from the same cluster,
inline constexpr double far_miss = 80;   // and from another.
inline constexpr double call = 0.5;
inline constexpr double fence = 5;
inline constexpr double spin_pause = 20;
inline constexpr double clock_read = 10;
inline constexpr double allocation = 15;
inline constexpr double system_call = 300;
inline constexpr double wake_call = 1500;     // To the waker, for each sleeper,
inline constexpr double wake_delay = 10000;   // which starts this much later.
inline constexpr double barrier_call = 3000;  // To the caller of membarrier,
inline constexpr double interrupt = 1000;     // and to each other core that is awake.

}  // namespace cost
}  // namespace machine
