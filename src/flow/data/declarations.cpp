#include "flow/data/declarations.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace weft::detail {
namespace {

// Resources go by their number, so that nothing depends on where they lie in memory until numbers come round.
auto list_of(const Use& use) {
  return std::tuple(std::uint32_t{use.node}, use.number, reinterpret_cast<std::uintptr_t>(use.resource),
                    use.writes != 0);
}

// The first interval that ends after `position`, among those of the same node, resource and kind as `like`.
Interval next_interval(std::span<const Use> uses, const Use& like, std::size_t position) {
  const auto next =
      std::ranges::upper_bound(uses, std::pair(list_of(like), position), {},
                               [](const Use& use) { return std::pair(list_of(use), use.interval.end); });
  return next != uses.end() && list_of(*next) == list_of(like) ? next->interval : Interval{Interval().end};
}

// Shows `visit` each part of `wanted` that `uses` do not allow.
void for_each_gap(std::span<const Use> uses, const Use& wanted, const auto& visit) {
  Use written = wanted;
  written.writes = 1;
  for (auto [position, end] = wanted.interval; position < end;) {
    const Interval next = std::ranges::min(next_interval(uses, wanted, position),
                                           next_interval(uses, written, position), {}, &Interval::begin);
    if (next.begin > position) visit(Interval{position, std::min(next.begin, end)});
    position = next.end;
  }
}

}  // namespace

void Declarations::add(const Region& region, bool writes, std::uint32_t node) {
  ResourceState* const resource = RegionAccess::resource_of(region);
  const Interval interval = RegionAccess::interval_of(region);
  if (resource == nullptr || interval.begin == interval.end) return;
  uses.push_back({resource, interval, RegionAccess::number_of(region), node & 0x7FFF'FFFFU, writes});
}

void Declarations::add(const JobOptions& options) {
  uses.reserve(uses.size() + options.reads.size() + options.writes.size());
  for (const Region& region : options.reads) add(region, false);
  for (const Region& region : options.writes) add(region, true);
}

void Declarations::normalize() {
  const auto resource_of = [](const Use& use) { return std::pair(std::uint32_t{use.node}, use.number); };
  if (std::ranges::adjacent_find(uses, std::greater_equal(), resource_of) == uses.end()) return;
  const auto place = [](const Use& use) { return std::pair(list_of(use), use.interval.begin); };
  if (!std::ranges::is_sorted(uses, {}, place)) std::ranges::sort(uses, {}, place);
  auto kept = uses.begin();
  for (auto next = kept + 1; next != uses.end(); ++next) {
    if (list_of(*next) == list_of(*kept) && next->interval.begin <= kept->interval.end) {
      kept->interval.end = std::max(kept->interval.end, next->interval.end);
    } else if (++kept != next) {
      *kept = *next;
    }
  }
  uses.erase(kept + 1, uses.end());
}

std::span<const Use> Declarations::uses_of(std::uint32_t node) const {
  const auto found =
      std::ranges::equal_range(uses, node, {}, [](const Use& use) -> std::uint32_t { return use.node; });
  return {found.begin(), found.end()};
}

bool Declarations::allows(std::uint32_t node, Use wanted) const {
  wanted.node = node & 0x7FFF'FFFFU;
  bool has_gap = false;
  for_each_gap(uses, wanted, [&](Interval) { has_gap = true; });
  return !has_gap;
}

const ResourceState* Declarations::subtract(const Declarations& other, std::uint32_t node) {
  const ResourceState* shared = nullptr;
  for (Use use : std::exchange(uses, {})) {
    Use wanted = use;
    wanted.node = node & 0x7FFF'FFFFU;
    bool is_whole = false;
    for_each_gap(other.uses, wanted, [&](Interval gap) {
      is_whole = gap.begin == wanted.interval.begin && gap.end == wanted.interval.end;
      use.interval = gap;
      uses.push_back(use);
    });
    if (!is_whole) shared = use.resource;
  }
  return shared;
}

}  // namespace weft::detail
