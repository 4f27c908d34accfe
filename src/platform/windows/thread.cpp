#include "platform/thread.hpp"

#include <process.h>

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "platform/windows/processor_groups.hpp"
#include "platform/windows/win32.hpp"

namespace weft::detail::platform {
namespace {

// If this fails, the thread stays in its creator's group, which is slower but still right.
void place_in_group(HANDLE thread, std::span<const std::uint64_t> groups, unsigned index) {
  GROUP_AFFINITY home{};
  if (groups.empty() || !GetThreadGroupAffinity(GetCurrentThread(), &home)) return;
  GROUP_AFFINITY affinity{};
  affinity.Group = static_cast<WORD>(group_for_thread(groups, home.Group, index));
  affinity.Mask = groups[affinity.Group];
  SetThreadGroupAffinity(thread, &affinity, nullptr);
}

}  // namespace

bool Thread::start(void (*entry)(void*), void* argument, unsigned index) {
  entry_ = entry;
  argument_ = argument;
  const auto run = [](void* thread) -> unsigned {
    const Thread& self = *static_cast<Thread*>(thread);
    self.entry_(self.argument_);
    return 0;
  };
  const std::vector<std::uint64_t> groups = groups_to_spread_over();
  // Suspended, so that any affinity that the thread sets for itself comes after ours.
  handle_ = _beginthreadex(nullptr, 0, run, this, CREATE_SUSPENDED, nullptr);
  if (handle_ == 0) return false;
  place_in_group(reinterpret_cast<HANDLE>(handle_), groups, index);
  ResumeThread(reinterpret_cast<HANDLE>(handle_));
  return true;
}

void Thread::join() {
  if (handle_ == 0) return;
  const auto thread = reinterpret_cast<HANDLE>(std::exchange(handle_, 0));
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

void Thread::forget() {
  if (handle_ != 0) CloseHandle(reinterpret_cast<HANDLE>(std::exchange(handle_, 0)));
}

void call_in_forked_child(void (*)()) {}

void name_this_thread(const char* name) {
  // Looked up by name, because Windows before 10 (1607) lacks it, and so do MinGW 10's headers.
  const FARPROC found = GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription");
  if (found == nullptr) return;
  const auto set_description = std::bit_cast<HRESULT(WINAPI*)(HANDLE, PCWSTR)>(found);

  std::array<wchar_t, 64> wide{};
  const int limit = static_cast<int>(wide.size()) - 1;
  MultiByteToWideChar(CP_UTF8, 0, name, static_cast<int>(strnlen(name, limit)), wide.data(), limit);
  set_description(GetCurrentThread(), wide.data());
}

void stop_preempting_on_wake() { SetThreadPriorityBoost(GetCurrentThread(), TRUE); }  // TRUE disables it.

void yield_thread() { SwitchToThread(); }

}  // namespace weft::detail::platform
