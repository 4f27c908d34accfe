// Small objects that observe what jobs did.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory_resource>
#include <mutex>
#include <string>

namespace weft::test {

/// The order in which things happened, one letter each.
class Trace {
 public:
  void add(char letter) {
    const std::lock_guard lock(mutex_);
    letters_ += letter;
  }

  /// A callable that adds the letter.
  auto step(char letter) {
    return [this, letter] { add(letter); };
  }

  [[nodiscard]] std::string text() const {
    const std::lock_guard lock(mutex_);
    return letters_;
  }

 private:
  mutable std::mutex mutex_;
  std::string letters_;
};

/// How many were inside a section at once, at the most.
class Occupancy {
 public:
  void enter() {
    const int now = ++inside_;
    int peak = peak_;
    while (peak < now && !peak_.compare_exchange_weak(peak, now)) {
    }
  }
  void leave() { --inside_; }
  [[nodiscard]] int peak() const { return peak_; }

 private:
  std::atomic<int> inside_ = 0;
  std::atomic<int> peak_ = 0;
};

/// For `Config::memory`: knows how many bytes are handed out.
class CountingMemory final : public std::pmr::memory_resource {
 public:
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    bytes_ += size;
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    bytes_ -= size;
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace weft::test
