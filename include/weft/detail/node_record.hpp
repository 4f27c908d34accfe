// A graph's node, as it lies in the graph's arena with its callable behind it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <source_location>
#include <type_traits>
#include <utility>

#include "weft/detail/fault.hpp"
#include "weft/detail/pool_vector.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/returns_task.hpp"
#include "weft/detail/work.hpp"
#include "weft/name.hpp"

namespace weft::detail {

class OwnQueue;
struct NodeRecord;

struct NodeType {
  void (*call)(NodeRecord& node) noexcept;
  void (*destroy)(NodeRecord& node);
  bool has_trivial_callable;  // So that only `options` would need `destroy`.
  bool is_loop;
  bool returns_task;
  bool is_subgraph = false;
};

/// What `when` or `repeat` was given. It answers with a number of calls, which is 0 if it has thrown.
struct NodeQuery : Counted {
  using Counted::Counted;

  std::size_t (*ask)(NodeQuery& self) noexcept = nullptr;
};

template <class Callable, bool Throws>
struct TypedQuery : NodeQuery {
  explicit TypedQuery(Callable source)
      : NodeQuery(destroy_pooled_as<TypedQuery, Counted>), callable(std::move(source)) {
    ask = [](NodeQuery& self) noexcept {
      std::size_t calls = 0;
      run_job_body([&] { calls = static_cast<TypedQuery&>(self).callable(); });
      return calls;
    };
  }

  Callable callable;
};

template <bool Throws, class Callable>
Ref<NodeQuery> make_query(Callable callable) {
  return Ref<NodeQuery>::adopt(&make_pooled<TypedQuery<Callable, Throws>>(std::move(callable)));
}

/// What few nodes have, kept apart so that the others stay small.
struct NodeOptions : Counted {
  using Counted::Counted;

  Ref<OwnQueue> thread;
  PoolVector<Ref<NodeQuery>> conditions;
  Ref<NodeQuery> count;
};

struct NodeRecord : Work {
  static constexpr std::uint8_t no_priority = 0xFF;
  static constexpr std::uint8_t ran_bit = 4;

  NodeRecord(const NodeType& of_type, const Name& its_name) : type(&of_type), name(its_name) {}

  // What the user has said.
  const NodeType* type;
  Ref<NodeOptions> options;
  [[no_unique_address]] Name name;
  std::uint8_t priority = no_priority;
  Relaxed<std::uint8_t> result;  // Not the user's, but of the last run: an Outcome, and `ran_bit`.
  bool always : 1 = false;

  // What compiling the graph works out.
  bool shares_a_successor : 1 = false;  // With another node. If not, its successors need no counting.
  std::uint32_t index = 0;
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
  TypedNode(std::source_location site, Source&& source)
      : Record(own_type, site), callable(std::forward<Source>(source)) {}

  static void call(NodeRecord& node) noexcept {
    auto& self = static_cast<TypedNode&>(node);
    if constexpr (is_loop) {
      run_job_body([&] { self.callable(self.grain); });
    } else {
      run_job_body(
          [&] { call_job(self.callable, {self.options ? &self.options->thread : nullptr, !self.always}); });
    }
  }
  static void destroy(NodeRecord& node) { static_cast<TypedNode&>(node).~TypedNode(); }
  static constexpr NodeType own_type{call, destroy, std::is_trivially_destructible_v<Callable>, is_loop,
                                     ReturnsTask<Callable>};

  Callable callable;
};

}  // namespace weft::detail
