// Incremental topological ordering, by the two-way ordered search of Haeupler, Kavitha, Mathew, Sen and
// Tarjan.
//
// A completion's rank is above that of everything it depends on. An edge that agrees with the ranks closes no
// cycle. For any other, one search goes forwards from its end and one backwards from its start, each in order
// of rank, until they meet, which is a cycle, or have passed each other. What they went through is then
// spread over the gap between them. They go on until that gap is wide, as in Dietz and Sleator's list
// labelling.
//
// Ranks are given only when an edge is added late, to its ends and their ancestors. So submitting costs
// nothing here, and what has no rank cannot lie on a path between the two ends.
#include "flow/completion/cycles.hpp"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "base/spin_lock.hpp"
#include "flow/completion/edges.hpp"
#include "scheduler/wait_queue/queue_lock.hpp"

namespace weft::detail {
namespace {

// Guards every `rank`. The containers here do not use the pools: that could take the guest slot's lock inside
// a queue's.
constinit SpinLock ranks_lock;

// The lowest bits of `Completion::rank` are these flags.
constexpr std::int64_t ranked_flag = 1;
constexpr std::int64_t forward_flag = 2;
constexpr std::int64_t backward_flag = 4;
constexpr std::int64_t rank_unit = 8;

constexpr std::int64_t rank_spacing = std::int64_t{1} << 24;

using References = std::vector<Ref<Completion>>;

bool has_rank(const Completion& completion) { return (completion.rank & ranked_flag) != 0; }
std::int64_t rank_of(const Completion& completion) { return completion.rank >> 3; }
void set_rank(Completion& completion, std::int64_t rank) { completion.rank = rank * rank_unit + ranked_flag; }

// What a coroutine awaits is no dependency: it may stop waiting.
void for_each_dependency(Completion& completion, FunctionRef<bool(Completion&)> visit) {
  if (!completion.is_coroutine || !completion.started) for_each_predecessor(completion, visit);
}

void for_each_dependent(Completion& completion, FunctionRef<bool(Completion&)> visit) {
  const QueueLock lock(completion.state);
  for (const Waiter* waiter = lock.front(); waiter != nullptr; waiter = lock.after(*waiter)) {
    if (is_edge(*waiter) && !visit(*static_cast<const Edge*>(waiter)->dependent)) return;
  }
}

// Depth first. Each completion is looked at twice: to list its dependencies, and once they have their ranks.
void rank_with_ancestors(Completion& start, References& kept) {
  if (has_rank(start)) return;
  std::vector<std::pair<Completion*, bool>> stack{{&start, false}};
  while (!stack.empty()) {
    Completion& completion = *stack.back().first;
    const bool is_listed = std::exchange(stack.back().second, true);
    if (is_listed || has_rank(completion)) stack.pop_back();
    if (!is_listed && has_rank(completion)) continue;
    std::int64_t rank = 0;
    set_rank(completion, rank);
    for_each_dependency(completion, [&](Completion& earlier) {
      if (has_rank(earlier)) {
        rank = std::max(rank, rank_of(earlier) + rank_spacing);
      } else if (!is_listed) {
        kept.push_back(Ref<Completion>::share(&earlier));
        stack.emplace_back(&earlier, false);
      }
      return true;
    });
    set_rank(completion, rank);
  }
}

/// One of the two searches. Going backwards it negates the ranks, so each sees them rise.
class Search {
 public:
  enum Direction { backwards = -1, forwards = 1 };

  Search(Completion& start, Direction direction, References& kept)
      : direction_(direction), flag_(direction == forwards ? forward_flag : backward_flag), kept_(kept) {
    reach(start);
  }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  ~Search() {
    for (const auto* const entries : {&frontier_, &passed_}) {
      for (const Entry& entry : *entries) entry.completion->rank = entry.completion->rank & ~flag_;
    }
  }

  bool has_met_the_other() const { return has_met_; }
  bool is_over() const { return frontier_.empty(); }
  std::int64_t next_rank() const { return frontier_.front().rank; }
  std::int64_t passed() const { return std::ssize(passed_); }
  std::int64_t cost() const { return cost_; }

  /// Passes the next completion. It gives up on one with so many edges that the other search may well be
  /// over sooner, and comes back with twice the patience.
  void step() {
    const Entry next = frontier_.front();
    const std::int64_t limit = 2 * ++cost_ + 8;
    const auto visit = [&](Completion& neighbour) {
      if (has_rank(neighbour) && (neighbour.rank & flag_) == 0) reach(neighbour);
      return ++cost_ < limit;
    };
    std::ranges::pop_heap(frontier_, std::ranges::greater(), &Entry::rank);
    frontier_.pop_back();
    (direction_ == forwards ? for_each_dependent : for_each_dependency)(*next.completion, visit);
    cost_ < limit ? passed_.push_back(next) : add_to_frontier(next);
  }

  /// Moves what it has passed beyond `rank`. Nothing moves back, so edges from outside stay in order.
  void spread(std::int64_t rank, std::int64_t spacing) const {
    for (const Entry& entry : passed_) {
      rank += spacing;
      set_rank(*entry.completion, direction_ * std::max(entry.rank, rank));
    }
  }

 private:
  struct Entry {
    std::int64_t rank;
    Completion* completion;
  };

  void reach(Completion& completion) {
    has_met_ = has_met_ || (completion.rank & (forward_flag | backward_flag)) != 0;
    completion.rank = completion.rank | flag_;
    kept_.push_back(Ref<Completion>::share(&completion));
    add_to_frontier({direction_ * rank_of(completion), &completion});
  }

  void add_to_frontier(const Entry& entry) {
    frontier_.push_back(entry);
    std::ranges::push_heap(frontier_, std::ranges::greater(), &Entry::rank);
  }

  const std::int64_t direction_;
  const std::int64_t flag_;
  References& kept_;
  std::vector<Entry> frontier_;  // A heap.
  std::vector<Entry> passed_;    // In order of rank.
  std::int64_t cost_ = 0;
  bool has_met_ = false;
};

// False if that cannot be done, because of a cycle.
bool rank_in_order(Completion& earlier, Completion& later, References& kept) {
  if (&earlier == &later) return false;
  if (earlier.outcome() != Outcome::pending) return true;
  rank_with_ancestors(earlier, kept);
  rank_with_ancestors(later, kept);
  if (rank_of(earlier) < rank_of(later)) return true;

  Search forward(later, Search::forwards, kept);
  Search backward(earlier, Search::backwards, kept);
  for (;;) {
    (forward.cost() <= backward.cost() ? forward : backward).step();
    if (forward.has_met_the_other() || backward.has_met_the_other()) return false;
    const std::int64_t places = forward.passed() + backward.passed() + 2;
    const std::int64_t wide = std::max(rank_spacing, 16 * places);
    if (forward.is_over()) {
      forward.spread(rank_of(earlier), wide);
    } else if (backward.is_over()) {
      backward.spread(-rank_of(later), wide);
    } else if (const std::int64_t spacing = (forward.next_rank() + backward.next_rank()) / places;
               spacing >= places) {
      const std::int64_t middle = forward.next_rank() - (forward.passed() + 1) * spacing;
      forward.spread(middle, spacing);
      backward.spread(-middle, spacing);
    } else {
      continue;
    }
    return true;
  }
}

}  // namespace

bool unless_cyclic(Completion& earlier, Completion& later, FunctionRef<void()> add_edge) {
  References kept;  // Outlives the lock, since dropping a reference may run a user's destructor.
  const std::lock_guard lock(ranks_lock);
  if (!rank_in_order(earlier, later, kept)) return false;
  add_edge();
  return true;
}

// Whoever ranks `later` flags it before taking its lock to list its edges. So they see this edge, or we the
// flag.
void note_late_edge(Completion& earlier, Completion& later) {
  if (has_rank(later)) unless_cyclic(earlier, later, [] {});
}

}  // namespace weft::detail
