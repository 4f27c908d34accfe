// What the compiler calls. Simulated code is compiled with -fsanitize=thread and linked with this file in
// place of the sanitizer, so every load, store and atomic operation comes here.
#include <cstddef>
#include <cstdint>

#include "manycore/model/caches.hpp"
#include "manycore/model/cores.hpp"
#include "manycore/model/costs.hpp"

namespace machine {
namespace {

template <class T>
T atomic_load(const volatile T* word, Site site) {
  keep_order();
  load(word, site);
  return *word;
}

template <class T>
void atomic_store(volatile T* word, T value, int order, Site site) {
  keep_order();
  store(word);
  *word = value;
  if (order == __ATOMIC_SEQ_CST) fence(site);
}

template <class T>
bool compare_exchange(volatile T* word, T* expected, T value, Site site) {
  update(word, site);
  if (*word != *expected) {
    *expected = *word;
    return false;
  }
  *word = value;
  return true;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#define CALLER __builtin_return_address(0)

#define PLAIN(BYTES)                                                \
  void __tsan_read##BYTES(void* address) { load(address, CALLER); } \
  void __tsan_write##BYTES(void* address) { store(address); }

#define UPDATE(BITS, T, NAME, RESULT)                              \
  T __tsan_atomic##BITS##_##NAME(volatile T* word, T value, int) { \
    update(word, CALLER);                                          \
    const T old = *word;                                           \
    *word = static_cast<T>(RESULT);                                \
    return old;                                                    \
  }

#define COMPARE_EXCHANGE(BITS, T, NAME)                                                                  \
  bool __tsan_atomic##BITS##_compare_exchange_##NAME(volatile T* word, T* expected, T value, int, int) { \
    return compare_exchange(word, expected, value, CALLER);                                              \
  }

#define ATOMIC(BITS, T)                                                                           \
  T __tsan_atomic##BITS##_load(const volatile T* word, int) { return atomic_load(word, CALLER); } \
  void __tsan_atomic##BITS##_store(volatile T* word, T value, int order) {                        \
    atomic_store(word, value, order, CALLER);                                                     \
  }                                                                                               \
  UPDATE(BITS, T, exchange, value)                                                                \
  UPDATE(BITS, T, fetch_add, old + value)                                                         \
  UPDATE(BITS, T, fetch_sub, old - value)                                                         \
  UPDATE(BITS, T, fetch_and, (old & value))                                                       \
  UPDATE(BITS, T, fetch_or, old | value)                                                          \
  UPDATE(BITS, T, fetch_xor, old ^ value)                                                         \
  COMPARE_EXCHANGE(BITS, T, strong)                                                               \
  COMPARE_EXCHANGE(BITS, T, weak)

extern "C" {

PLAIN(1)
PLAIN(2)
PLAIN(4)
PLAIN(8)
PLAIN(16)
ATOMIC(8, std::uint8_t)
ATOMIC(16, std::uint16_t)
ATOMIC(32, std::uint32_t)
ATOMIC(64, std::uint64_t)

void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) { me->now += cost::call; }
void __tsan_func_exit() {}
void __tsan_vptr_update(void* address, void* /*value*/) { store(address); }

void __tsan_read_range(char* address, std::size_t size) {
  for (std::size_t at = 0; at < size; at += 32) load(address + at, CALLER);
}

void __tsan_write_range(char* address, std::size_t size) {
  for (std::size_t at = 0; at < size; at += 32) store(address + at);
}

void __tsan_atomic_thread_fence(int order) {
  if (order == __ATOMIC_SEQ_CST) fence(CALLER);
}

void __tsan_atomic_signal_fence(int /*order*/) {}

// builtins.hpp renames the compiler's built-ins to these.
void machine_pause() {
  stall_until(me->now + cost::spin_pause, CALLER);
  keep_order();
}

unsigned long long machine_ticks() {
  constexpr double gigahertz = 4;
  me->now += cost::clock_read;
  return static_cast<unsigned long long>(me->now * gigahertz);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)

}  // namespace machine
