// Works out who must wait for whom on one resource. It serves scheduled jobs and graph nodes alike.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "flow/interval_map.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {

/// Each part of the resource remembers its last writer and the readers since. Ordering a newcomer after those
/// orders it after everything earlier. A `User` is like a pointer to something with `is_over()`.
template <class User>
class ConflictTracker {
 public:
  /// Calls `order_after(earlier)` for each user that is not over and that such a use would have to wait for.
  template <class OrderAfter>
  void find_conflicts(Interval interval, bool writes, const OrderAfter& order_after) {
    segments_.for_each(interval, [&](const Users& users) {
      if (writes && !users.readers.empty()) {
        for (const User& reader : users.readers) {
          if (!reader->is_over()) order_after(reader);
        }
      } else if (users.writer && !users.writer->is_over()) {
        order_after(users.writer);
      }
    });
  }

  /// Enters the next user's use, after find_conflicts() for all of that user's uses.
  void add(Interval interval, bool writes, const User& user) {
    if (writes) {
      segments_.assign(interval, {user, {}});
    } else {
      segments_.update(interval, [&](Users& users) { add_reader(users, user); });
    }
    if (segments_.size() > size_to_sweep_) sweep();
  }

  void clear() {
    segments_.clear();
    size_to_sweep_ = smallest_sweep;
  }

 private:
  struct Users {
    User writer{};
    PoolVector<User> readers;
  };

  static constexpr std::size_t smallest_sweep = 64;

  // Forgetting those that are over only when a list has doubled keeps both its length and the cost in bounds.
  static void add_reader(Users& users, const User& reader) {
    PoolVector<User>& readers = users.readers;
    if (readers.size() == readers.capacity()) {
      std::erase_if(readers, [](const User& user) { return user->is_over(); });
      readers.reserve(2 * readers.size());
    }
    readers.push_back(reader);
  }

  void sweep() {
    const auto is_over = [](const User& user) { return !user || user->is_over(); };
    segments_.join_blanks([&](const Users& users) {
      return is_over(users.writer) && std::ranges::all_of(users.readers, is_over);
    });
    size_to_sweep_ = std::max(2 * segments_.size(), smallest_sweep);
  }

  IntervalMap<Users> segments_;
  std::size_t size_to_sweep_ = smallest_sweep;
};

}  // namespace weft::detail
