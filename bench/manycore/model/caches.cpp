#include "manycore/model/caches.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "manycore/model/cores.hpp"
#include "manycore/model/costs.hpp"

namespace machine {
namespace {

using CoreSet = __uint128_t;

struct Line {
  CoreSet copies;
  std::uintptr_t tag;
  double free_at;  // When the last change of owner ends.
};

constinit std::array<Line, 1 << 22> lines{};

Line& line_of(const volatile void* address) {
  const std::uintptr_t tag = reinterpret_cast<std::uintptr_t>(address) >> 6;
  Line& line = lines[(tag + (tag >> 22) * 0x9E3779B1) % lines.size()];
  if (line.tag != tag) line = {0, tag, 0};
  return line;
}

int my_index() { return static_cast<int>(me - started_cores().data()) % max_cores; }
CoreSet my_core() { return CoreSet{1} << my_index(); }
CoreSet my_cluster() {
  return ((CoreSet{1} << cluster_size) - 1) << my_index() / cluster_size * cluster_size;
}

}  // namespace

void load(const volatile void* address, Site site) {
  Line& line = line_of(address);
  me->now += cost::hit;
  if (line.copies != 0 && (line.copies & my_core()) == 0) {
    const double miss = (line.copies & my_cluster()) != 0 ? cost::near_miss : cost::far_miss;
    stall_until(std::max(me->now, line.free_at) + miss, site);
  }
  line.copies |= my_core();
}

void store(const volatile void* address) {
  Line& line = line_of(address);
  me->now += cost::hit;
  if (const CoreSet others = line.copies & ~my_core()) {
    const double miss = (others & ~my_cluster()) != 0 ? cost::far_miss : cost::near_miss;
    line.free_at = std::max(me->now, line.free_at) + miss;
    me->stores_done = std::max(me->stores_done, line.free_at);
  }
  line.copies = my_core();
}

void fence(Site site) {
  stall_until(me->stores_done, site);
  me->now += cost::fence;
}

void update(const volatile void* address, Site site) {
  keep_order();
  store(address);
  fence(site);
}

}  // namespace machine
