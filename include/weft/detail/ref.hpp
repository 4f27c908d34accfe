// Intrusive reference counting.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "weft/detail/atomic.hpp"

namespace weft::detail {

/// The base of a shared object. Its maker owns the references that it is born with.
class Counted {
 public:
  using Destroy = void (*)(Counted&);

  explicit Counted(Destroy destroy, std::uint32_t references = 1)
      : destroy_(destroy), references_(references) {}

  // Relaxed: the caller already holds a reference, so there is nothing to publish.
  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }

  // Acq_rel, with itself: every holder's use comes before the last one's destroy.
  void release() {
    if (is_unique() || references_.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy_(*this);
  }

  // Acquire: pairs with release(), so that the holders that are left see what the others did.
  std::uint32_t references() const { return references_.load(std::memory_order_acquire); }
  bool is_unique() const { return references() == 1; }

 private:
  Destroy destroy_;
  Atomic<std::uint32_t> references_;
};

/// Owns one reference to a `T`, which derives from Counted. Only looking at the `T` needs its definition.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : Ref(share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.disown()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->release();
  }

  /// Takes over a reference that the caller owns.
  static Ref adopt(Counted* object) { return Ref(object); }

  /// Makes a new reference.
  static Ref share(Counted* object) {
    if (object != nullptr) object->retain();
    return Ref(object);
  }

  /// Hands the reference to the caller.
  Counted* disown() { return std::exchange(object_, nullptr); }

  explicit operator bool() const { return object_ != nullptr; }
  T* get() const { return static_cast<T*>(object_); }
  T* operator->() const { return get(); }
  T& operator*() const { return *get(); }

 private:
  explicit Ref(Counted* object) : object_(object) {}

  Counted* object_ = nullptr;
};

}  // namespace weft::detail
