#include "manycore/model/losses.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>

#include "manycore/machine.hpp"
#include "manycore/model/cores.hpp"

namespace machine {
namespace {

struct Loss {
  double time;
  Site site;
};

// By address. It is larger than the programs' code, so no two sites share an entry.
constinit std::array<Loss, 1 << 22> losses{};

}  // namespace

void stall_until(double time, Site site) {
  if (time <= me->now) return;
  Loss& loss = losses[reinterpret_cast<std::uintptr_t>(site) % losses.size()];
  loss = {loss.time + time - me->now, site};
  me->now = time;
}

void print_losses() {
  std::array<Loss, 10> worst{};
  std::partial_sort_copy(losses.begin(), losses.end(), worst.begin(), worst.end(),
                         [](const Loss& a, const Loss& b) { return a.time > b.time; });
  double total = 0;
  for (const Loss& loss : losses) total += loss.time;
  for (const Loss& loss : worst) {
    const void* const call = static_cast<const char*>(loss.site) - 1;
    if (loss.time > 0) std::printf("loss %f %p\n", loss.time / total, call);
  }
}

}  // namespace machine
