#include "flow/job/own_work.hpp"

#include <cstddef>
#include <functional>
#include <unordered_map>
#include <utility>

#include "flow/job/cancel.hpp"
#include "flow/job/gather.hpp"
#include "scheduler/registry/enter_guard.hpp"
#include "weft/detail/pool_vector.hpp"

namespace weft::detail {
namespace {

/// The unfinished work of one owner that lies behind an await.
class OwnWork {
 public:
  OwnWork(Completion& awaited, std::uint64_t owner) : owner_(owner) { index_of(awaited); }

  void cancel_all() {
    for (std::size_t next = 0; next < items_.size(); ++next) cancel_and_look_behind(next);
  }

  /// A job that is held up by other people's work is not waited for. It has been cancelled, so it never runs.
  Ref<Completion> gather() {
    while (!held_up_.empty()) {
      Item& item = items_[held_up_.back()];
      held_up_.pop_back();
      if (!std::exchange(item.is_held_up, true))
        held_up_.insert(held_up_.end(), item.dependents.begin(), item.dependents.end());
    }
    Completion& all = begin_gather();
    all.always = true;
    for (const Item& item : items_) {
      if (!item.is_held_up) gather_from(all, item.work.get());
    }
    close_gather(all);
    return Ref<Completion>::adopt(&all);
  }

 private:
  struct Item {
    Ref<Completion> work;
    PoolVector<std::size_t> dependents = {};
    bool is_held_up = false;
  };

  std::size_t index_of(Completion& work) {
    const auto [entry, is_new] = indices_.try_emplace(&work, items_.size());
    if (is_new) items_.push_back({Ref<Completion>::share(&work)});
    return entry->second;
  }

  // In this order: a job that still has a predecessor after the cancellation is sure to see that.
  void cancel_and_look_behind(std::size_t index) {
    Completion& work = *items_[index].work;
    if (work.kind != Completion::Kind::gather) cancel(work, Cancel::with_own_work);
    PoolVector<Ref<Completion>> found;
    const auto collect = [&](Completion& earlier) {
      found.push_back(Ref<Completion>::share(&earlier));
      return true;
    };
    if (work.started && (work.is_coroutine || work.is_graph_run)) return;  // It sees to its own waits.
    {
      const EnterGuard guard(this_fiber());  // For the list, which grows under a queue's lock.
      for_each_predecessor(work, collect);
      for_each_own_rival(work, collect);
    }
    for (const Ref<Completion>& earlier : found) {
      if (earlier->owner == owner_) {
        const std::size_t earlier_index = index_of(*earlier);
        items_[earlier_index].dependents.push_back(index);
      } else {
        held_up_.push_back(index);
      }
    }
  }

  const std::uint64_t owner_;
  PoolVector<Item> items_;
  PoolVector<std::size_t> held_up_;
  std::unordered_map<Completion*, std::size_t, std::hash<Completion*>, std::equal_to<>,
                     PoolAllocator<std::pair<Completion* const, std::size_t>>>
      indices_;
};

}  // namespace

Ref<Completion> cancel_own_work(Completion& awaited, std::uint64_t owner) {
  if (awaited.owner != owner) return {};
  OwnWork work(awaited, owner);
  work.cancel_all();
  return work.gather();
}

}  // namespace weft::detail
