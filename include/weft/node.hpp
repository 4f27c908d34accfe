#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <type_traits>
#include <utility>

#include "weft/detail/compiler.hpp"
#include "weft/detail/late_count.hpp"
#include "weft/detail/node_record.hpp"
#include "weft/detail/wrong_callable.hpp"
#include "weft/outcome.hpp"
#include "weft/priority.hpp"
#include "weft/resource.hpp"
#include "weft/thread_queue.hpp"

namespace weft {

class Node;
class TaskGraph;

namespace detail {

struct Graph;

template <class T, class Item>
concept OneOrRangeOf =
    std::convertible_to<T, Item> ||
    (std::ranges::input_range<T> && std::convertible_to<std::ranges::range_reference_t<T>, Item>);

template <class Item, OneOrRangeOf<Item> Items, class Visit>
void for_each_item(Items&& items, const Visit& visit) {
  if constexpr (std::convertible_to<Items, Item>) {
    visit(items);
  } else {
    for (auto&& item : items) visit(item);
  }
}

}  // namespace detail

/// Refers to a node of a `TaskGraph`, until the graph is cleared or destroyed. The setters chain and add up;
/// those with several arguments take any mix of single items and ranges. Using one while the graph runs is
/// `graph_in_use`.
class WEFT_API Node {
 public:
  Node() = default;

  /// It starts after these, and takes on their failure or cancellation.
  template <detail::OneOrRangeOf<Node>... Nodes>
  Node after(Nodes&&... nodes) const {
    (detail::for_each_item<Node>(nodes, [this](const Node& node) { connect(node, *this, true); }), ...);
    return *this;
  }
  Node after(std::initializer_list<Node> nodes) const { return after<decltype(nodes)&>(nodes); }

  /// The reverse of `after`.
  template <detail::OneOrRangeOf<Node>... Nodes>
  Node before(Nodes&&... nodes) const {
    (detail::for_each_item<Node>(nodes, [this](const Node& node) { connect(*this, node, false); }), ...);
    return *this;
  }
  Node before(std::initializer_list<Node> nodes) const { return before<decltype(nodes)&>(nodes); }

  /// Declares resources or regions that it reads.
  template <detail::OneOrRangeOf<Region>... Items>
  Node reads(Items&&... regions) const {
    (detail::for_each_item<Region>(regions, [this](const Region& region) { declare(region, false); }), ...);
    return *this;
  }
  Node reads(std::initializer_list<Region> regions) const { return reads<decltype(regions)&>(regions); }

  /// Declares resources or regions that it writes, and may read.
  template <detail::OneOrRangeOf<Region>... Items>
  Node writes(Items&&... regions) const {
    (detail::for_each_item<Region>(regions, [this](const Region& region) { declare(region, true); }), ...);
    return *this;
  }
  Node writes(std::initializer_list<Region> regions) const { return writes<decltype(regions)&>(regions); }

  /// Without this it has the run's priority.
  Node priority(Priority priority) const;
  /// It runs on that queue's thread. Not for a sub-graph, whose nodes each say so themselves.
  Node thread(ThreadQueue& queue) const;
  /// As `LoopOptions::grain`, for a node made by `add_parallel_for`.
  Node grain(std::size_t grain) const;
  /// It runs whatever its predecessors' outcome, also if the run is cancelled after it has begun, and has its
  /// own: for clean-up.
  Node always() const;

  /// `predicate()` is asked as the node starts, and may use the node's data. If it is false, the node does
  /// nothing and counts as done. With several, all must be true.
  template <class Predicate, bool Throws = detail::exceptions_enabled>
    requires std::predicate<std::decay_t<Predicate>&>
  Node when(Predicate&& predicate) const {
    return add_condition(detail::make_query<Throws>(
        [predicate = std::forward<Predicate>(predicate)]() mutable { return predicate() ? 1U : 0U; }));
  }

  template <class Given>
    requires(!std::predicate<std::decay_t<Given>&>)
  Node when(Given&&) const {
    static_assert(detail::is_accepted<Given>,
                  "weft: when takes a function that has no parameters and returns a bool");
    return *this;
  }

  /// It is called so many times in a row; not at all for 0 or less. `count` may be a callable, which is asked
  /// as the node starts, after `when`. A failure or a cancellation ends the row.
  template <detail::LateCount Count, bool Throws = detail::exceptions_enabled>
  Node repeat(Count count) const {
    return set_count(detail::make_query<Throws>(
        [count = std::move(count)]() mutable { return detail::to_size(detail::ask_count(count)); }));
  }

  /// How it ended in the last run; `pending` before the first. A node that follows it learns of its own run.
  [[nodiscard]] Outcome outcome() const;
  /// Whether that run called it.
  [[nodiscard]] bool ran() const;

  bool operator==(const Node&) const = default;

 private:
  friend TaskGraph;

  Node(detail::Graph* graph, std::uint32_t generation, std::uint32_t index)
      : graph_(graph), generation_(generation), index_(index) {}

  static void connect(Node earlier, Node later, bool own_is_later);
  static void connect_in_full(Node earlier, Node later, bool own_is_later);
  void declare(const Region& region, bool writes) const;
  Node add_condition(detail::Ref<detail::NodeQuery> condition) const;
  Node set_count(detail::Ref<detail::NodeQuery> count) const;
  detail::NodeOptions* options_to_change() const;
  bool is_live() const;
  detail::NodeRecord* record_to_change() const;

  // Two words, so that it travels in registers.
  detail::Graph* graph_ = nullptr;
  std::uint32_t generation_ = 0;
  std::uint32_t index_ = 0;
};

}  // namespace weft
