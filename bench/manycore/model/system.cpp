// The operating system: these replace the C library's threads, futexes, clocks and count of cores.
#include <dlfcn.h>
#include <immintrin.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "manycore/machine.hpp"
#include "manycore/model/cores.hpp"
#include "manycore/model/costs.hpp"

namespace machine {
namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

double to_time(const timespec* time) {
  return time ? static_cast<double>(time->tv_sec) * 1e9 + static_cast<double>(time->tv_nsec) : never;
}

long interrupt_all_cores() {
  keep_order();
  for (Core& other : started_cores()) {
    if (&other == me || other.is_asleep) continue;
    other.now += cost::interrupt;
    other.due += cost::interrupt;
  }
  me->now += cost::barrier_call;
  return 0;
}

long futex(const void* address, long operation, long value, const timespec* timeout) {
  operation &= FUTEX_CMD_MASK;
  if (operation == FUTEX_WAKE) return wake(address, static_cast<int>(value));
  const double deadline = to_time(timeout) + (operation == FUTEX_WAIT ? me->now : 0);
  if (wait(address, static_cast<std::uint32_t>(value), deadline)) return 0;
  errno = ETIMEDOUT;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

// A real thread lends its thread-local storage, and never runs again.
int pthread_create(pthread_t* thread, const pthread_attr_t* /*attributes*/, void* (*entry)(void*),
                   void* argument) noexcept {
  Core* const core = next_core();
  if (core == nullptr) return EAGAIN;
  const auto lend = [](void* borrower) -> void* {
    static_cast<Core*>(borrower)->thread_pointer = _readfsbase_u64();
    for (;;) pause();
  };
  using Create = int(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  if (const int error = real<Create>("pthread_create")(thread, nullptr, lend, core)) return error;
  while (core->thread_pointer == 0) real<int()>("sched_yield")();
  start_core(entry, argument);
  return 0;
}

long syscall(long number, ...) noexcept {
  std::array<long, 6> arguments{};
  va_list list;
  va_start(list, number);
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  const auto [a, b, c, d, e, f] = arguments;
  if (number == SYS_membarrier) return interrupt_all_cores();
  if (number == SYS_futex) return futex(reinterpret_cast<void*>(a), b, c, reinterpret_cast<timespec*>(d));
  return real<long(long, ...)>("syscall")(number, a, b, c, d, e, f);
}

int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
  me->now += 2 * cost::clock_read;
  const auto nanoseconds = static_cast<long>(me->now);
  *time = {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  return 0;
}

int nanosleep(const timespec* time, timespec* /*left*/) {
  sleep_on(nullptr, me->now + to_time(time));
  return 0;
}

int sched_yield() noexcept {
  me->now += cost::system_call;
  keep_order();
  return 0;
}

int get_nprocs() noexcept { return cores(); }

int sched_getaffinity(pid_t /*process*/, std::size_t size, cpu_set_t* set) noexcept {
  CPU_ZERO_S(size, set);
  for (std::size_t index = 0; index < static_cast<std::size_t>(cores()); ++index) CPU_SET_S(index, size, set);
  return 0;
}

// The real machine's CPU quota does not bind the simulated one. std::ifstream opens its file with this.
FILE* fopen64(const char* path, const char* mode) {
  if (std::strstr(path, "cgroup") == nullptr)
    return real<FILE*(const char*, const char*)>("fopen64")(path, mode);
  errno = ENOENT;
  return nullptr;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace machine
