#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>

namespace streaming {

/// Measures what the loads really allocate, to hold against their budget.
class MeteredMemory final : public std::pmr::memory_resource {
 public:
  std::size_t in_use() const { return in_use_; }
  std::size_t peak() const { return peak_; }

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    const std::size_t used = in_use_ += size;
    for (std::size_t peak = peak_; peak < used && !peak_.compare_exchange_weak(peak, used);) continue;
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
    in_use_ -= size;
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::atomic<std::size_t> in_use_ = 0, peak_ = 0;
};

}  // namespace streaming
