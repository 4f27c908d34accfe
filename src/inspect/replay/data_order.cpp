#include "inspect/replay/data_order.hpp"

namespace weft::detail::profiling {

struct DataOrder::Follower {
  void follow(const User& user) const { submissions->add_dependency(user.submission, later, use); }

  [[nodiscard]] User join(std::span<const User> users) const {
    const Index all = submissions->add_stand_in();
    for (const User& user : users) submissions->add_dependency(user.submission, all);
    return {all};
  }

  Submissions* submissions;
  Index later;
  Conflict use;
};

void DataOrder::declare(Index submission, Word resource, Interval interval, Conflict use) {
  if (submission == none) return;
  ConflictTracker<User>& users = resources_[resource];
  const Follower follower{submissions_, submission, use};
  users.find_conflicts(interval, use.writes, follower);
  users.add(interval, use.writes, {submission});
}

}  // namespace weft::detail::profiling
