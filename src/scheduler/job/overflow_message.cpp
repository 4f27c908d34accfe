#include "scheduler/job/overflow_message.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/report.hpp"
#include "scheduler/job/thread.hpp"

namespace weft::detail {
namespace {

// Whether the address lies about where a thread's own stack ends. The OS says only roughly where that is.
bool is_near_end_of(platform::AddressRange stack, const void* address) {
  constexpr std::size_t margin = 1024 * 1024;
  const platform::AddressRange near{stack.begin - margin, margin + platform::min_guard_size};
  return stack.size != 0 && near.contains(reinterpret_cast<std::uintptr_t>(address));
}

std::size_t copy_text(Message pieces, std::span<char> message) {
  std::size_t size = 0;
  for (const std::string_view piece : pieces)
    size += piece.copy(message.data() + size, message.size() - size);
  return size;
}

}  // namespace

WEFT_NOINLINE std::size_t describe_overflow(const void* fault_address, std::span<char> message) {
  const Thread* const thread = current_thread;
  if (thread == nullptr) return 0;
  const Fiber& fiber = *thread->fiber;
  const Job* const job = fiber.current->job;
  const bool overflowed =
      fiber.context.guard_contains(fault_address) ||
      (!fiber.pooled && job != nullptr && is_near_end_of(thread->own_stack, fault_address));
  if (!overflowed) return 0;

  const std::string_view name = job != nullptr && job->name() != nullptr ? job->name() : "(unnamed)";
  return copy_text({"weft: error: stack overflow in job \"", name.substr(0, 100),
                    "\". A job can count on half of Config::stack_size; raise that, or use less stack.\n"},
                   message);
}

}  // namespace weft::detail
