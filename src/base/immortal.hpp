#pragma once

namespace weft::detail {

/// The process's one `T`, made on first use and never destroyed: threads and static objects may still call
/// weft while other statics are being destroyed.
template <class T>
T& immortal() {
  static T* const object = new T();
  return *object;
}

}  // namespace weft::detail
