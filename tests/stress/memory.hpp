// Checks on memory: that of one scheduler, and that of the process.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <optional>
#include <string>

namespace weft::stress {

/// For Config::memory. It counts in plain variables, since weft promises to call it from one thread at a
/// time.
class CountingMemory : public std::pmr::memory_resource {
 public:
  /// Refuses every allocation after the first `allowed`.
  explicit CountingMemory(std::optional<unsigned> allowed) : allowed_(allowed) {}

  std::size_t bytes_in_use() const { return bytes_in_use_; }
  bool has_refused() const { return has_refused_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::optional<unsigned> allowed_;
  std::size_t bytes_in_use_ = 0;
  std::atomic<bool> has_refused_ = false;
};

/// malloc_trim() leaves the free end of every arena but the first resident, and that would count as growth.
void keep_malloc_from_hoarding();

/// weft keeps a record, with one block of the profiler's log, for each of the most threads that were ever
/// alive at once. This makes more of those than any program needs, so that they do not count as growth.
void warm_up_thread_records();

/// What the process holds between two programs.
struct Footprint {
  static Footprint measure();

  /// Fails if it has grown since `warm` by more than caches explain.
  void check_against(const Footprint& warm) const;

  std::string text() const;

  std::size_t heap = 0;
  std::size_t resident = 0;
};

}  // namespace weft::stress
