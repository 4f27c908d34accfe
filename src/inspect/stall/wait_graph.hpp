// Who waits for what, copied out of the running program.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/stopwatch.hpp"
#include "scheduler/hooks/wait_reason.hpp"
#include "weft/detail/completion.hpp"

namespace weft::detail {
struct Registry;
}

namespace weft::detail::hangs {

struct WaitGraph {
  /// A fiber or a thread in a wait, or else an edge from one job to another.
  struct Stuck {
    std::string who;
    std::string what;  // With all that is known about it, such as its holder.
    WaitReason::Kind kind{};
    bool is_key = false;  // It blocks a thread, or holds a lock that is waited for.
    std::optional<std::size_t> obstacle;
    bool is_edge = false;
  };

  /// A held lock or a group of jobs. Its waiters cannot go on before all of `stuck` have.
  struct Obstacle {
    std::vector<std::size_t> stuck;
  };

  /// A job that is in no wait.
  struct Running {
    std::string who;
    Nanoseconds time = 0;
  };

  std::vector<Stuck> stuck;
  std::vector<Obstacle> obstacles;
  std::vector<Running> running;
  std::vector<Ref<Completion>> kept;  // Dropping one may run a user's code, so that is left for later.
};

/// For a visitor of the registry. It leaves out waits that have been ended and have yet to return. It
/// follows edges from what is waited for, and from `suspects`.
WaitGraph read_wait_graph(const Registry& registry, std::span<const Ref<Completion>> suspects);

/// Positions in `stuck`. Each waits for the next, and the last for the first.
using Cycle = std::vector<std::size_t>;

/// Cycles that share no member; at least one if there is any. Takes linear time.
std::vector<Cycle> find_cycles(const WaitGraph& graph);

}  // namespace weft::detail::hangs
