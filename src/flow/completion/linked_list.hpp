// A list of items that have `ListLinks<T> links`. It is only a pointer to the first, and has no lock.
#pragma once

#include "weft/detail/completion.hpp"

namespace weft::detail::linked_list {

template <class T>
void push_front(T*& first, T& item) {
  item.links = {first, &first};
  if (first != nullptr) first->links.to_this = &item.links.next;
  first = &item;
}

/// Does nothing if it is in no list.
template <class T>
void remove(T& item) {
  if (item.links.to_this == nullptr) return;
  *item.links.to_this = item.links.next;
  if (item.links.next != nullptr) item.links.next->links.to_this = item.links.to_this;
  item.links = {};
}

}  // namespace weft::detail::linked_list
