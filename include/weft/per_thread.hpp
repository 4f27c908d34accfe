#pragma once

#include <concepts>
#include <cstddef>
#include <iterator>
#include <new>
#include <type_traits>
#include <utility>

#include "weft/detail/compiler.hpp"
#include "weft/detail/memory.hpp"

namespace weft {

namespace detail {
WEFT_API unsigned slot_count_or_abort();
WEFT_API unsigned thread_slot_below(unsigned size);
}  // namespace detail

/// One `T` for each thread slot, each on its own cache line. Make it while the `Scheduler` is alive.
template <class T>
class PerThread {
  struct alignas(alignof(T) > 128 ? alignof(T) : 128) Padded {
    T value;
  };

  template <class Value>
  class basic_iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = Value*;
    using reference = Value&;

    basic_iterator() = default;
    explicit basic_iterator(Padded* cell) : cell_(cell) {}

    Value& operator*() const { return cell_->value; }
    Value* operator->() const { return &cell_->value; }
    basic_iterator& operator++() {
      ++cell_;
      return *this;
    }
    basic_iterator operator++(int) { return basic_iterator(cell_++); }
    bool operator==(const basic_iterator&) const = default;

   private:
    Padded* cell_ = nullptr;
  };

 public:
  using iterator = basic_iterator<T>;
  using const_iterator = basic_iterator<const T>;

  /// Value-initialises each one.
  PerThread()
    requires std::default_initializable<T>
      : PerThread([](unsigned) { return T(); }) {}

  /// Makes each one from `make(slot)`. `T` need not be movable.
  template <std::invocable<unsigned> Make>
  explicit PerThread(Make make) : PerThread(Reserved{detail::slot_count_or_abort()}) {
    for (; size_ < capacity_; ++size_) ::new (static_cast<void*>(cells_ + size_)) Padded{T(make(size_))};
  }

  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;

  ~PerThread() {
    while (size_ > 0) cells_[--size_].~Padded();
    detail::PoolAllocator<Padded>().deallocate(cells_, capacity_);
  }

  /// This thread's alone, until the caller's next wait of any kind.
  T& local() { return cells_[detail::thread_slot_below(size_)].value; }

  /// The value of a slot below `size()`.
  T& operator[](unsigned slot) { return cells_[slot].value; }
  const T& operator[](unsigned slot) const { return cells_[slot].value; }

  /// `slot_count()`, as it was at construction.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// All the values, in slot order.
  iterator begin() { return iterator(cells_); }
  iterator end() { return iterator(cells_ + size_); }
  const_iterator begin() const { return const_iterator(cells_); }
  const_iterator end() const { return const_iterator(cells_ + size_); }

 private:
  struct Reserved {
    unsigned capacity;
  };

  // Delegating to this makes the destructor run if `make` throws.
  explicit PerThread(Reserved reserved)
      : cells_(detail::PoolAllocator<Padded>().allocate(reserved.capacity)), capacity_(reserved.capacity) {}

  Padded* cells_;
  unsigned capacity_;
  unsigned size_ = 0;
};

}  // namespace weft
