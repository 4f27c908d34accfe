#pragma once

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

}  // namespace weft::detail
