// Works out who must wait for whom on one resource. It serves scheduled jobs and graph nodes alike.
//
// It is a segment tree, which is only the root until someone declares a range. A leaf has its last writer. A
// reader is listed with the few parts that make up its range, and a writer replaces the parts that it covers.
// Where many users would each wait for many, one join goes between them. So a use adds O(log n) edges.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "weft/detail/pool_vector.hpp"
#include "weft/resource.hpp"

namespace weft::detail {

/// A newcomer: `follow` orders it after a user, and `join` makes a user that ends when those given have.
template <class T, class User>
concept FollowerOf = requires(T& follower, const User& user, std::span<const User> users) {
  follower.follow(user);
  { follower.join(users) } -> std::same_as<User>;
};

/// A `User` is like a pointer to something with `is_over()`. The intervals must not be empty.
template <class User>
class ConflictTracker {
 public:
  /// Has `follower` follow enough users that such a use comes after all that conflict with it. A write of the
  /// whole makes no joins.
  template <FollowerOf<User> Follower>
  void find_conflicts(Interval interval, bool writes, Follower& follower) {
    find(root_, {}, interval, writes, follower);
  }

  /// Enters the next user's use, after find_conflicts() for all of that user's uses.
  void add(Interval interval, bool writes, const User& user) {
    add(root_, {}, interval, writes, user, true);
    if (splits_ <= splits_to_sweep_) return;
    splits_ = 0;
    prune(root_, true);
    splits_to_sweep_ = std::max(2 * splits_, smallest_sweep);
  }

  /// Whether all its users are over. It forgets those that it passes, so asking often is cheap.
  bool is_idle() { return prune(root_, false); }

 private:
  static constexpr std::size_t longest_without_join = 8;
  static constexpr std::size_t smallest_sweep = 64;

  struct Destroy {
    void operator()(auto* object) const { destroy_pooled(*object); }
  };
  using Users = PoolVector<User>;
  struct Halves;

  struct Lists {
    Users readers;               // Of all of the part, since all of it was written.
    Users writers;               // Of anything in its halves,
    bool lists_writers = false;  // from when a reader first needed them.
  };

  struct Part {
    Lists& own_lists() {
      if (!lists) lists.reset(&make_pooled<Lists>());
      return *lists;
    }

    // The next readers will most likely need as short a list.
    void become_leaf(const User& new_writer) {
      writer = new_writer;
      if (halves || (lists && lists->readers.capacity() > 2 * longest_without_join)) lists.reset();
      if (lists) lists->readers.clear();
      halves.reset();
    }

    User writer{};  // Of a leaf.
    std::unique_ptr<Lists, Destroy> lists;
    std::unique_ptr<Halves, Destroy> halves;
  };

  struct Halves {
    std::size_t middle = 0;
    Part low, high;
  };

  static bool is_over(const User& user) { return !user || user->is_over(); }
  static bool covers(Interval interval, Interval span) {
    return interval.begin <= span.begin && span.end <= interval.end;
  }

  static void for_each_half(Part& part, Interval span, Interval interval, const auto& visit) {
    Halves& halves = *part.halves;
    if (interval.begin < halves.middle) visit(halves.low, Interval{span.begin, halves.middle});
    if (interval.end > halves.middle) visit(halves.high, Interval{halves.middle, span.end});
  }

  // Forgetting those that are over only when a list has doubled keeps both its length and the cost in bounds.
  static void append(Users& users, const User& user) {
    if (users.size() == users.capacity()) {
      std::erase_if(users, is_over);
      users.reserve(std::max<std::size_t>(2 * users.size(), 4));
    }
    users.push_back(user);
  }

  static void find(Part& part, Interval span, Interval interval, bool writes, auto& follower) {
    const bool is_covered = covers(interval, span);
    const auto follow = [&](Users& users, bool others_will_too) {
      std::erase_if(users, is_over);
      if (others_will_too && users.size() > longest_without_join) users = {follower.join(users)};
      for (const User& user : users) follower.follow(user);
    };
    const bool follows_readers = writes && part.lists && !part.lists->readers.empty();
    if (follows_readers) follow(part.lists->readers, !is_covered);
    if (!part.halves) {
      if (follows_readers) return;
      is_over(part.writer) ? static_cast<void>(part.writer = {}) : follower.follow(part.writer);
    } else if (is_covered && !writes) {
      if (Lists& lists = part.own_lists(); !lists.lists_writers) {
        collect_writers(part, lists.writers);
        lists.lists_writers = true;
      }
      follow(part.lists->writers, true);
    } else {
      for_each_half(part, span, interval,
                    [&](Part& half, Interval its_span) { find(half, its_span, interval, writes, follower); });
    }
  }

  static void collect_writers(const Part& part, Users& writers) {
    if (!part.halves) {
      if (!is_over(part.writer)) writers.push_back(part.writer);
    } else if (part.lists && part.lists->lists_writers) {
      writers.insert(writers.end(), part.lists->writers.begin(), part.lists->writers.end());
    } else {
      collect_writers(part.halves->low, writers);
      collect_writers(part.halves->high, writers);
    }
  }

  void add(Part& part, Interval span, Interval interval, bool writes, const User& user, bool cuts_to_fit) {
    if (!covers(interval, span)) {
      if (!part.halves) split(part, span, interval, cuts_to_fit);
      if (writes && part.lists && part.lists->lists_writers) append(part.lists->writers, user);
      for_each_half(part, span, interval, [&](Part& half, Interval its_span) {
        add(half, its_span, interval, writes, user, !cuts_to_fit);
      });
    } else if (writes) {
      part.become_leaf(user);
    } else {
      append(part.own_lists().readers, user);
    }
  }

  // Levels take turns. One cuts where the interval ends, so that a range adds few parts. The next halves the
  // span, or doubles its start if that is less, so that the depth is logarithmic with no rebalancing.
  void split(Part& leaf, Interval span, Interval interval, bool cuts_to_fit) {
    const std::size_t to_fit = interval.begin > span.begin ? interval.begin : interval.end;
    const std::size_t halfway = span.begin + std::min((span.end - span.begin) / 2, span.begin + 1);
    leaf.halves.reset(&make_pooled<Halves>());
    leaf.halves->middle = cuts_to_fit ? to_fit : halfway;
    leaf.halves->low.writer = leaf.writer;
    leaf.halves->high.writer = std::exchange(leaf.writer, {});
    ++splits_;
  }

  // Empties the part if all its users are over. Unless `is_sweep`, it stops at the first that is not.
  bool prune(Part& part, bool is_sweep) {
    if (part.halves) {
      const bool low_is_idle = prune(part.halves->low, is_sweep);
      if (!((low_is_idle || is_sweep) && prune(part.halves->high, is_sweep) && low_is_idle)) {
        splits_ += is_sweep ? 1U : 0U;
        return false;
      }
    }
    while (part.lists && !part.lists->readers.empty()) {
      if (!is_over(part.lists->readers.back())) return false;
      part.lists->readers.pop_back();
    }
    if (!is_over(part.writer)) return false;
    part = {};
    return true;
  }

  Part root_;
  std::size_t splits_ = 0;  // Those left by the last sweep, and all since.
  std::size_t splits_to_sweep_ = smallest_sweep;
};

}  // namespace weft::detail
