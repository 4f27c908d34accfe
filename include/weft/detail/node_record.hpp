// A graph's node, as it lies in the graph's arena with its callable behind it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/detail/fault.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/work.hpp"

namespace weft::detail {

class OwnQueue;
struct NodeRecord;

struct NodeType {
  void (*call)(NodeRecord& node) noexcept;
  void (*destroy)(NodeRecord& node);
};

struct NodeRecord : Work {
  static constexpr std::uint8_t no_priority = 0xFF;
  static constexpr std::uint8_t ran_bit = 4;

  explicit NodeRecord(const NodeType& of_type) : type(&of_type) {}

  // What the user has said.
  const NodeType* type;
  const char* name = nullptr;
  Ref<OwnQueue> thread;
  std::size_t grain = 0;
  std::uint32_t index = 0;
  std::uint8_t priority = no_priority;
  bool always = false;

  Relaxed<std::uint8_t> result;  // Of the last run: an Outcome, and `ran_bit`.

  // What compiling the graph works out.
  std::uint32_t predecessors = 0;
  Atomic<std::uint32_t> unmet{0};
  std::uint32_t first_successor = 0;
  std::uint32_t successor_count = 0;
};

/// `callable(grain)` is the node's work.
template <class Callable, bool Throws>
struct TypedNode : NodeRecord {
  explicit TypedNode(Callable&& source) : NodeRecord(own_type), callable(std::move(source)) {}

  static void call(NodeRecord& node) noexcept {
    run_job_body([&] { static_cast<TypedNode&>(node).callable(node.grain); });
  }
  static void destroy(NodeRecord& node) { static_cast<TypedNode&>(node).~TypedNode(); }
  static constexpr NodeType own_type{call, destroy};

  Callable callable;
};

}  // namespace weft::detail
