#include "platform/windows/native_fiber.hpp"

#include <algorithm>

#include "platform/cpu.hpp"
#include "platform/fatal.hpp"
#include "platform/thread_local.hpp"
#include "platform/windows/win32.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {
namespace {

// Windows raises an overflow when a stack is down to its "guarantee", which handlers then run in. A few
// pages on either side of that are lost to the system's own guards.
constexpr std::size_t page_size = 4096;
constexpr std::size_t guard_size = min_guard_size + 4 * page_size;

// The fiber that this thread's own stack became, if it was weft that converted it.
WEFT_THREAD_LOCAL void* converted_thread = nullptr;

AddressRange running_stack() {
  ULONG_PTR low = 0;
  ULONG_PTR high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  return {low, high - low};
}

void request_guarantee() {
  ULONG guarantee = min_guard_size;
  SetThreadStackGuarantee(&guarantee);
}

// Wine 8 notes the guarantee but leaves its one guard page at the very end of the stack. With no room for
// handlers, an overflow would silently end that thread alone, and leave the others waiting for it.
void guard_the_guarantee(AddressRange stack) {
  DWORD previous = 0;
  VirtualProtect(reinterpret_cast<void*>(stack.begin + page_size), min_guard_size,
                 PAGE_READWRITE | PAGE_GUARD, &previous);
}

// g++ 12 takes MinGW's read of the thread's block, at a small offset from gs, for a null dereference.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
#endif
WEFT_NOINLINE void* running_fiber() { return IsThreadAFiber() ? GetCurrentFiber() : nullptr; }
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

// Only a fiber can switch to another.
WEFT_NOINLINE void* convert_thread() {
  void* const fiber = ConvertThreadToFiberEx(nullptr, FIBER_FLAG_FLOAT_SWITCH);
  if (fiber == nullptr) fatal("out of memory while preparing a thread to run fibers");
  *opaque(&converted_thread) = fiber;
  call_at_thread_exit(NativeFiber::release_thread);
  return fiber;
}

}  // namespace

AddressRange find_thread_stack() {
  // The limits follow the running fiber, so on a user's fiber they are not the thread's.
  void* const fiber = running_fiber();
  if (fiber != nullptr && fiber != converted_thread) return {};
  return running_stack().without_lowest(guard_size);
}

void recycle_stacks(bool) {}  // A Win32 fiber cannot be started again.

NativeFiber::~NativeFiber() {
  if (entry_ != nullptr) DeleteFiber(handle_);
}

bool NativeFiber::create(std::size_t stack_size, void (*entry)(void*), void* argument) {
  handle_ =
      CreateFiberEx(page_size, guard_size + stack_size + page_size, FIBER_FLAG_FLOAT_SWITCH, begin, this);
  if (handle_ == nullptr) return false;
  entry_ = entry;
  argument_ = argument;
  return true;
}

void NativeFiber::switch_to(NativeFiber& next) {
  if (entry_ == nullptr) {
    handle_ = running_fiber();
    if (handle_ == nullptr) handle_ = convert_thread();
    if (running_under_wine()) request_guarantee();  // There it stays with the thread, not the fiber.
  }
  stack_pointer_ = instructions::read_stack_pointer();
  SwitchToFiber(next.handle_);
}

// The pages stay committed, because Windows grows a stack by a guard page that only it can move safely.
void NativeFiber::discard_unused_stack() {
  if (!stack_.contains(stack_pointer_)) return;
  const std::uintptr_t end = (stack_pointer_ / page_size - 1) * page_size;  // Spares SwitchToFiber's frame.
  MEMORY_BASIC_INFORMATION region{};
  for (std::uintptr_t at = stack_.begin; at < end; at += region.RegionSize) {
    void* const pages = reinterpret_cast<void*>(at);
    if (VirtualQuery(pages, &region, sizeof region) == 0) return;
    if (region.State != MEM_COMMIT || region.Protect != PAGE_READWRITE) continue;
    const std::size_t size = std::min<std::size_t>(region.RegionSize, end - at);
    VirtualAlloc(pages, size, MEM_RESET, PAGE_READWRITE);
    VirtualUnlock(pages, size);  // On pages that are not locked, this takes them out of the working set.
  }
}

WEFT_NOINLINE void NativeFiber::release_thread() {
  void*& converted = *opaque(&converted_thread);
  if (converted == nullptr || converted != running_fiber()) return;
  ConvertFiberToThread();
  converted = nullptr;
}

void NativeFiber::begin(void* fiber) {
  NativeFiber& self = *static_cast<NativeFiber*>(fiber);
  const AddressRange whole = running_stack();
  request_guarantee();
  if (running_under_wine()) guard_the_guarantee(whole);
  self.guard_ = {whole.begin, guard_size};
  self.stack_ = whole.without_lowest(guard_size);
  self.entry_(self.argument_);
}

}  // namespace weft::detail::platform
