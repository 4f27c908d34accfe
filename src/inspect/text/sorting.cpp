#include "inspect/text/sorting.hpp"

#include <algorithm>

namespace weft::detail::profiling {

std::vector<Index> sorted_order(const std::vector<SortKey>& keys) {
  std::vector<Index> order(keys.size());
  for (Index index = 0; index < order.size(); ++index) order[index] = index;
  std::sort(order.begin(), order.end(), [&](Index left, Index right) {
    for (std::size_t field = 0; field < std::tuple_size_v<SortKey>; ++field) {
      if (keys[left][field] != keys[right][field]) return keys[left][field] < keys[right][field];
    }
    return left < right;
  });
  return order;
}

void sort_times(std::vector<Nanos>& times) {
  sort_by(times, [](Nanos time) { return SortKey{time}; });
}

std::vector<Share> add_up(std::vector<Share> shares) {
  sort_by(shares, [](const Share& share) { return SortKey{share.owner}; });
  std::vector<Share> totals;
  for (const Share& share : shares) {
    if (totals.empty() || totals.back().owner != share.owner) totals.push_back({.owner = share.owner});
    totals.back().time += share.time;
  }
  sort_by(totals, [](const Share& share) { return SortKey{-share.time}; });
  return totals;
}

}  // namespace weft::detail::profiling
