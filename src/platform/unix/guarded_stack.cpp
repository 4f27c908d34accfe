#include "platform/unix/guarded_stack.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "platform/discard.hpp"
#include "platform/sanitizer.hpp"
#include "platform/thread_local.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {
namespace {

// Null unless the thread recycles its stacks.
WEFT_NOINLINE std::vector<StackMapping>*& spare_stacks() {
  static WEFT_THREAD_LOCAL std::vector<StackMapping>* spares = nullptr;
  return *opaque(&spares);
}

std::optional<StackMapping> take_spare_stack(std::size_t usable_size) {
  std::vector<StackMapping>* const spares = spare_stacks();
  if (spares == nullptr) return {};
  const auto found =
      std::ranges::find(*spares, usable_size, [](StackMapping spare) { return spare.usable.size; });
  if (found == spares->end()) return {};
  const StackMapping spare = std::exchange(*found, spares->back());
  spares->pop_back();
  return spare;
}

std::size_t round_up_to_pages(std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return (size + page - 1) / page * page;
}

}  // namespace

bool GuardedStack::map(std::size_t size) {
  const std::size_t usable_size = round_up_to_pages(size);
  std::optional<StackMapping> mapping = take_spare_stack(usable_size);
  if (!mapping) mapping = map_stack(round_up_to_pages(min_guard_size), usable_size);
  if (mapping) mapping_ = *mapping;
  return mapping.has_value();
}

// The sanitizers need not be told: no frame is there, and they keep their own records elsewhere.
void GuardedStack::discard_below(std::uintptr_t address) {
  const std::uintptr_t lowest = usable().begin;
  if (usable().contains(address)) discard_whole_pages(reinterpret_cast<void*>(lowest), address - lowest);
}

GuardedStack::~GuardedStack() {
  if (guard().size == 0) return;
  // Abandoned frames leave their red zones behind, for the next user of these addresses to trip over.
  unpoison(reinterpret_cast<void*>(usable().begin), usable().size);
  if (std::vector<StackMapping>* const spares = spare_stacks()) {
    spares->push_back(mapping_);
  } else {
    unmap_stack(mapping_);
  }
}

void recycle_stacks(bool on) {
  std::vector<StackMapping>* const old =
      std::exchange(spare_stacks(), on ? new std::vector<StackMapping>() : nullptr);
  if (old == nullptr) return;
  for (const StackMapping& spare : *old) unmap_stack(spare);
  delete old;
}

}  // namespace weft::detail::platform
