// The OS, as weft's scheduler finds it under the model checker: threads, mutexes, sleeping and the clock.
#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <utility>

#include "base/stopwatch.hpp"
#include "checker.hpp"
#include "platform/address_wait.hpp"
#include "platform/discard.hpp"
#include "platform/overflow.hpp"
#include "platform/thread.hpp"
#include "scheduler/job/thread.hpp"

namespace {

std::chrono::steady_clock::time_point virtual_time;

// The stall watch looks up after 250 ms. Such sleeps never end here, so that a lost wake-up is a deadlock.
constexpr std::chrono::milliseconds longest_sleep{100};

weft::detail::Atomic<std::uint32_t>& word_of(const pthread_mutex_t* mutex) {
  static auto& words = *new std::map<const void*, weft::detail::Atomic<std::uint32_t>>();
  return words[mutex];
}

}  // namespace

// Takes the place of the standard library's. Time passes only when a sleep times out.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept { return virtual_time; }

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker sends std::mutex here.
extern "C" int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  while (word_of(mutex).exchange(1, std::memory_order_acquire) != 0) model::block_on(mutex, false);
  return 0;
}

extern "C" int __wrap_pthread_mutex_unlock(pthread_mutex_t* mutex) {
  word_of(mutex).store(0, std::memory_order_release);
  model::wake(mutex, true);
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void model::swap_thread_state(void*& saved) {
  using weft::detail::current_thread;
  saved = std::exchange(current_thread, static_cast<weft::detail::Thread*>(saved));
}

// Threads' records outlive a run, and the bounded search needs each run to start alike.
void model::reset_thread_records() {
  for (auto* thread = weft::detail::first_thread(); thread != nullptr; thread = thread->next_made) {
    std::construct_at(&thread->parker);
    thread->clock = 0;
    thread->jobs_until_clock = 1;
  }
}

void weft::detail::calibrate_stopwatch() {}

namespace weft::detail::platform {

void wait_on_address(const Atomic<std::uint32_t>& word, std::uint32_t expected) {
  wait_on_address_until(word, expected, std::chrono::steady_clock::time_point::max());
}

void wait_on_address_until(const Atomic<std::uint32_t>& word, std::uint32_t expected,
                           std::chrono::steady_clock::time_point deadline) {
  model::step();
  if (word.latest() != expected) return;
  if (!model::block_on(&word, deadline <= virtual_time + longest_sleep)) {
    virtual_time = std::max(virtual_time, deadline);
  }
}

void wake_one(const void* address) {
  model::step();
  model::wake(address, false);
}

void wake_all(const void* address) {
  model::step();
  model::wake(address, true);
}

bool Thread::start(void (*entry)(void*), void* argument, unsigned) {
  handle_ = reinterpret_cast<std::uintptr_t>(new model::Thread([=] { entry(argument); }));
  return true;
}

void Thread::join() { delete reinterpret_cast<model::Thread*>(std::exchange(handle_, 0)); }

void yield_thread() { model::pause(); }
void name_this_thread(const char*) {}
void stop_preempting_on_wake() {}
unsigned usable_cores() { return 64; }

// A check's threads unregister themselves.
void call_at_thread_exit(void (*)()) {}

void call_in_forked_child(void (*)()) {}
void discard_whole_pages(void*, std::size_t) {}

void install_overflow_reporter(Describe) {}
void remove_overflow_reporter() {}
OverflowStack::OverflowStack() = default;
OverflowStack::~OverflowStack() = default;

}  // namespace weft::detail::platform
