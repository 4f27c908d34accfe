// How many predecessors each node of a running graph still waits for.
//
// The counts lie apart from the nodes, so that a run only reads those, and so that neighbours share a cache
// miss. Where many nodes meet, and at the end of the run, the count is a combining tree.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "platform/cpu.hpp"
#include "weft/detail/node_record.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {

/// Each count is set for the next run by whoever takes it to zero.
class Countdowns {
 public:
  /// To set them up: clear(), add() each node in order, and then expect() each edge and sink.
  void clear(std::size_t nodes) {
    counts_.clear();
    counts_.reserve(nodes);
    trees_.assign(1, {});
  }
  void add(NodeRecord& node) {
    counts_.emplace_back(node.predecessors);
    node.tree = node.predecessors < 2 * leaves ? 0 : static_cast<std::uint32_t>(trees_.size());
    if (node.tree != 0) trees_.emplace_back();
  }
  bool has_trees() const { return trees_.size() > 1; }
  void expect(const NodeRecord& from, const NodeRecord& to) {
    if (to.tree != 0) trees_[to.tree].expect(from);
  }
  void expect_sink(const NodeRecord& sink) { trees_.front().expect(sink); }

  /// These say whether that was the last.
  WEFT_ALWAYS_INLINE bool meet(const NodeRecord& from, const NodeRecord& to) {
    return to.tree != 0 ? trees_[to.tree].meet(from) : counts_[to.index].meet(to.predecessors);
  }
  bool meet_sink(const NodeRecord& sink) { return trees_.front().meet(sink); }

  void prefetch(const NodeRecord& node) const { platform::prefetch_to_write(&counts_[node.index]); }

 private:
  static constexpr std::uint32_t leaves = 16;

  struct Count {
    explicit Count(std::uint32_t total) : left(total) {}
    Count(const Count& other) : left(other.left.load()) {}
    Count& operator=(const Count& other) { return reset(other.left), *this; }  // NOLINT(*-self-assignment)

    // Relaxed: starting a run publishes it, or the release below, further on in this run.
    void reset(std::uint32_t total) { left.store(total, std::memory_order_relaxed); }

    // Acquire and release pair with each other, and carry what every predecessor wrote to the last.
    WEFT_ALWAYS_INLINE bool meet(const std::uint32_t& total) {
      if (left.fetch_sub(1, std::memory_order_acq_rel) != 1) return false;
      reset(total);
      return true;
    }

    Atomic<std::uint32_t> left;
  };

  struct Tree {
    struct alignas(platform::cache_line) Branch {
      bool grow() { return count.reset(++total), total == 1; }
      bool meet() { return total == 1 || count.meet(total); }

      Count count{0};
      std::uint32_t total = 0;
    };

    void expect(const NodeRecord& from) {
      if (branches[from.index % leaves].grow()) root.grow();
    }
    bool meet(const NodeRecord& from) { return branches[from.index % leaves].meet() && root.meet(); }

    Branch root;
    std::array<Branch, leaves> branches;
  };

  PoolVector<Count> counts_;
  PoolVector<Tree> trees_;  // The first is for the sinks.
};

}  // namespace weft::detail
