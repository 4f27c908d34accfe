#include "stress/memory.hpp"

#include <malloc.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <latch>
#include <new>
#include <thread>
#include <weft/weft.hpp>

#include "stress/failure.hpp"
#include "support/scale.hpp"

// Null without a sanitizer. g++ ships no header for it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace weft::stress {

void* CountingMemory::do_allocate(std::size_t bytes, std::size_t alignment) {
#if WEFT_EXCEPTIONS
  if (allowed_ == 0U) {
    has_refused_ = true;
    throw std::bad_alloc();
  }
#endif
  if (allowed_) --*allowed_;
  bytes_in_use_ += bytes;
  return std::pmr::new_delete_resource()->allocate(bytes, alignment);
}

void CountingMemory::do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) {
  bytes_in_use_ -= bytes;
  std::pmr::new_delete_resource()->deallocate(memory, bytes, alignment);
}

void keep_malloc_from_hoarding() { mallopt(M_ARENA_MAX, 1); }

void warm_up_thread_records() {
  constexpr std::ptrdiff_t count = 140;
  const Profiler profiler;
  std::latch all_alive(count);
  std::array<std::jthread, count> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Zone zone("warm-up");
      all_alive.arrive_and_wait();
    });
  }
}

Footprint Footprint::measure() {
  Footprint footprint;
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    footprint.heap = __sanitizer_get_current_allocated_bytes();
  } else {
    malloc_trim(0);
    const struct mallinfo2 heap = mallinfo2();
    footprint.heap = heap.uordblks + heap.hblkhd;
  }
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  footprint.resident = resident_pages * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  return footprint;
}

void Footprint::check_against(const Footprint& warm) const {
  // glibc keeps some thread stacks.
  constexpr std::size_t heap_slack = std::size_t{1} << 20U;
  constexpr std::size_t resident_slack = std::size_t{32} << 20U;
  // A sanitizer's own memory grows for a long time.
  if (heap > warm.heap + heap_slack || (!test::sanitized && resident > warm.resident + resident_slack))
    fail("memory has grown from " + warm.text() + " to " + text() + "; earlier programs may be to blame");
}

std::string Footprint::text() const {
  return std::to_string(heap / 1024) + " KB heap, " + std::to_string(resident / 1024) + " KB resident";
}

}  // namespace weft::stress
