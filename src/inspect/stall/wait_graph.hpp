// Who waits for what, copied out of the running program.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/job/wait_reason.hpp"

namespace weft::detail {
struct Registry;
}

namespace weft::detail::hangs {

struct WaitGraph {
  /// A fiber or a thread in a wait.
  struct Stuck {
    std::string who;
    std::string what;  // With all that is known about it, such as its holder.
    WaitReason::Kind kind{};
    bool is_key = false;  // It blocks a thread, or holds a lock that is waited for.
    std::optional<std::size_t> obstacle;
  };

  /// A held lock or a group of jobs. Its waiters cannot go on before all of `stuck` have.
  struct Obstacle {
    std::vector<std::size_t> stuck;
  };

  std::vector<Stuck> stuck;
  std::vector<Obstacle> obstacles;
};

/// For a visitor of the core. It leaves out waits that have been ended and have yet to return.
WaitGraph read_wait_graph(const Registry& registry);

/// Positions in `stuck`. Each waits for the next, and the last for the first.
using Cycle = std::vector<std::size_t>;

/// Cycles that share no member; at least one if there is any. Takes linear time.
std::vector<Cycle> find_cycles(const WaitGraph& graph);

}  // namespace weft::detail::hangs
