// An unbounded lock-free pile that needs no memory of its own.
#pragma once

#include <atomic>

#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// Items linked through their `next`, which one thread is putting together.
template <class T>
struct Chain {
  T* first = nullptr;
  T* last = nullptr;

  void push_front(T& item) {
    item.next = first;
    first = &item;
    if (last == nullptr) last = &item;
  }

  void push_back(T& item) {
    item.next = nullptr;
    (last != nullptr ? last->next : first) = &item;
    last = &item;
  }

  T* pop_front() {
    T* const item = first;
    if (item != nullptr) first = item->next;
    if (first == nullptr) last = nullptr;
    return item;
  }
};

/// Any thread adds, and any thread takes everything at once. Taking one at a time would mean reading the link
/// of an item that another thread may have taken and freed.
template <class T>
class Inbox {
 public:
  /// A hint, unless the caller has ordered it with fences.
  bool is_empty() const { return newest_.load(std::memory_order_relaxed) == nullptr; }

  void push(Chain<T> chain) {
    T* newest = newest_.load(std::memory_order_relaxed);
    do {
      chain.last->next = newest;
      // Release: carries the items to take_all().
    } while (!newest_.compare_exchange_weak(newest, chain.first, std::memory_order_release,
                                            std::memory_order_relaxed));
  }

  /// Newest first. Acquire: pairs with push() and put_back().
  T* take_all() { return newest_.exchange(nullptr, std::memory_order_acquire); }

  /// Returns the rest of what take_all() gave. It walks only what has arrived since, however long `rest` is.
  void put_back(T& rest) {
    T* list = &rest;
    // Release: as in push().
    for (T* empty = nullptr;
         !newest_.compare_exchange_strong(empty, list, std::memory_order_release, std::memory_order_relaxed);
         empty = nullptr) {
      T* const newer = take_all();
      if (newer == nullptr) continue;
      T* last = newer;
      while (last->next != nullptr) last = last->next;
      last->next = list;
      list = newer;
    }
  }

 private:
  Atomic<T*> newest_{nullptr};
};

}  // namespace weft::detail
