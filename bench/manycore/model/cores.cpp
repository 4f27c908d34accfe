#include "manycore/model/cores.hpp"

#include <immintrin.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "manycore/model/costs.hpp"

namespace machine {
namespace {

namespace context = boost::context::detail;

constexpr double slack = 10;  // How far a core may run ahead of the others.

constinit std::array<Core, max_cores + 8> all_cores;  // A runtime may have a few more threads than cores.
constinit std::size_t started = 1;
constinit double next_due = never;  // The earliest of the other cores.

void arrive(context::transfer_t from) { static_cast<Core*>(from.data)->context = from.fctx; }

void switch_to_earliest() {
  Core* first = all_cores.data();
  double second_due = never;
  for (Core& other : started_cores().subspan(1)) {
    second_due = std::min(second_due, std::max(other.due, first->due));
    if (other.due < first->due) first = &other;
  }
  if (first->due == never) {
    std::fputs("every simulated thread is asleep\n", stderr);
    std::_Exit(1);
  }
  next_due = second_due;
  if (first == me) return;
  Core* const self = me;
  // Relaxed: only the one OS thread uses it by now.
  self->thread_pointer.store(_readfsbase_u64(), std::memory_order_relaxed);
  me = first;
  _writefsbase_u64(first->thread_pointer);
  arrive(context::jump_fcontext(first->context, self));
}

}  // namespace

constinit Core* me = all_cores.data();

std::span<Core> started_cores() { return {all_cores.data(), started}; }

Core* next_core() { return started < all_cores.size() ? &all_cores[started] : nullptr; }

void start_core(void* (*entry)(void*), void* argument) {
  constexpr std::size_t stack_size = 8 << 20;
  void* const stack = mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const auto run = [](context::transfer_t from) {
    arrive(from);
    me->entry(me->argument);
    sleep_on(nullptr, never);
  };
  Core& core = all_cores[started++];
  core.context = context::make_fcontext(static_cast<char*>(stack) + stack_size, stack_size, run);
  core.entry = entry;
  core.argument = argument;
  core.now = core.due = core.slept = me->now + cost::wake_delay;
  next_due = std::min(next_due, core.due);
}

void keep_order() {
  if (me->now <= next_due + slack) return;
  me->due = me->now;
  switch_to_earliest();
}

bool sleep_on(const void* address, double deadline) {
  me->waits_on = address;
  me->is_asleep = true;
  me->was_woken = false;
  me->asleep_since = me->now;
  me->due = std::max(deadline, me->now);
  switch_to_earliest();
  me->waits_on = nullptr;
  me->is_asleep = false;
  me->slept += me->due - me->now;
  me->now = me->due;
  return me->was_woken;
}

bool wait(const void* address, std::uint32_t expected, double deadline) {
  me->now += cost::system_call;
  keep_order();
  return *static_cast<const volatile std::uint32_t*>(address) != expected || sleep_on(address, deadline);
}

int wake(const void* address, int most) {
  keep_order();
  int count = 0;
  for (Core& other : started_cores()) {
    if (count == most) break;
    if (other.waits_on != address) continue;
    ++count;
    me->now += cost::wake_call;
    other.waits_on = nullptr;
    other.was_woken = true;
    other.due = std::max(me->now, other.now) + cost::wake_delay;
    next_due = std::min(next_due, other.due);
  }
  if (count == 0) me->now += cost::system_call;
  return count;
}

}  // namespace machine
