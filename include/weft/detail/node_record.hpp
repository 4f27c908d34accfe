// A graph's node, as it lies in the graph's arena with its callable behind it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/detail/fault.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/returns_task.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

class OwnQueue;
struct NodeRecord;

struct NodeType {
  void (*call)(NodeRecord& node) noexcept;
  void (*destroy)(NodeRecord& node);
  bool has_trivial_callable;  // So that only a `thread` would need `destroy`.
  bool is_loop;
  bool returns_task;
};

struct NodeRecord : Work {
  static constexpr std::uint8_t no_priority = 0xFF;
  static constexpr std::uint8_t ran_bit = 4;

  explicit NodeRecord(const NodeType& of_type) : type(&of_type) {}

  // What the user has said.
  const NodeType* type;
  const char* name = nullptr;
  Ref<OwnQueue> thread;
  std::uint32_t index = 0;
  std::uint8_t priority = no_priority;
  bool always = false;

  Relaxed<std::uint8_t> result;  // Of the last run: an Outcome, and `ran_bit`.

  // What compiling the graph works out.
  bool shares_a_successor = false;  // With another node. If not, its successors need no counting.
  std::uint32_t predecessors = 0;
  std::uint32_t tree = 0;  // See src/flow/graph/countdowns.hpp.
  std::uint32_t first_successor = 0;
  std::uint32_t successor_count = 0;

  // What timing it has shown, in nanoseconds. See src/flow/graph/critical_path_queue.hpp.
  float own_time = 0;
  float longest_path = 0;
};

struct LoopNodeRecord : NodeRecord {
  using NodeRecord::NodeRecord;

  std::size_t grain = 0;
};

/// `callable()` is the node's work; or `callable(grain)`, for a LoopNodeRecord.
template <std::derived_from<NodeRecord> Record, class Callable, bool Throws>
struct TypedNode : Record {
  static constexpr bool is_loop = std::same_as<Record, LoopNodeRecord>;

  template <class Source>
  TypedNode(std::in_place_t, Source&& source) : Record(own_type), callable(std::forward<Source>(source)) {}

  static void call(NodeRecord& node) noexcept {
    auto& self = static_cast<TypedNode&>(node);
    if constexpr (is_loop) {
      run_job_body([&] { self.callable(self.grain); });
    } else {
      run_job_body([&] { call_job(self.callable, {&node.thread, !node.always}); });
    }
  }
  static void destroy(NodeRecord& node) { static_cast<TypedNode&>(node).~TypedNode(); }
  static constexpr NodeType own_type{call, destroy, std::is_trivially_destructible_v<Callable>, is_loop,
                                     ReturnsTask<Callable>};

  Callable callable;
};

}  // namespace weft::detail
