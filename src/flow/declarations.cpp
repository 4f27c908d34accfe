#include "flow/declarations.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "flow/resource_state.hpp"

namespace weft::detail {
namespace {

// Resources go by their number, so that nothing depends on where they happen to lie in memory.
auto list_of(const Use& use) {
  return std::tuple(std::uint32_t{use.node}, use.resource->number, use.writes != 0);
}

// How far from `position` one list covers, if it covers that at all. Its intervals are sorted and apart.
std::size_t reach_of(std::span<const Use> uses, const decltype(list_of(uses[0]))& list,
                     std::size_t position) {
  const auto next = std::ranges::upper_bound(uses, std::pair(list, position), {}, [](const Use& use) {
    return std::pair(list_of(use), use.interval.begin);
  });
  if (next == uses.begin() || list_of(next[-1]) != list) return position;
  return std::max(position, next[-1].interval.end);
}

}  // namespace

void Declarations::add(const Region& region, bool writes, std::uint32_t node) {
  ResourceState* const resource = RegionAccess::resource_of(region);
  const Interval interval = RegionAccess::interval_of(region);
  if (resource == nullptr || interval.begin == interval.end) return;
  uses.push_back({Ref<ResourceState>::share(resource), interval, node & 0x7FFF'FFFFU, writes});
}

void Declarations::add(const JobOptions& options) {
  uses.reserve(uses.size() + options.reads.size() + options.writes.size());
  for (const Region& region : options.reads) add(region, false);
  for (const Region& region : options.writes) add(region, true);
}

void Declarations::normalize() {
  if (uses.size() < 2) return;
  const auto place = [](const Use& use) { return std::pair(list_of(use), use.interval.begin); };
  if (!std::ranges::is_sorted(uses, {}, place)) std::ranges::sort(uses, {}, place);
  auto kept = uses.begin();
  for (auto next = kept + 1; next != uses.end(); ++next) {
    if (list_of(*next) == list_of(*kept) && next->interval.begin <= kept->interval.end) {
      kept->interval.end = std::max(kept->interval.end, next->interval.end);
    } else if (++kept != next) {
      *kept = std::move(*next);
    }
  }
  uses.erase(kept + 1, uses.end());
}

std::span<const Use> Declarations::uses_of(std::uint32_t node) const {
  const auto found =
      std::ranges::equal_range(uses, node, {}, [](const Use& use) -> std::uint32_t { return use.node; });
  return {found.begin(), found.end()};
}

bool Declarations::allows(std::uint32_t node, const ResourceState& resource, Interval interval,
                          bool writes) const {
  for (std::size_t covered = interval.begin; covered < interval.end;) {
    std::size_t reach = reach_of(uses, {node, resource.number, true}, covered);
    if (!writes) reach = reach_of(uses, {node, resource.number, false}, reach);
    if (reach == covered) return false;
    covered = reach;
  }
  return true;
}

}  // namespace weft::detail
