// Where a heap gets its memory.
#pragma once

#include <cstddef>
#include <memory_resource>
#include <mutex>

namespace weft::detail {

/// The user's memory resource, which it calls from one thread at a time, or else `operator new`.
class Upstream {
 public:
  explicit Upstream(std::pmr::memory_resource* resource) : resource_(resource) {}

  /// A refusal is fatal.
  void* allocate(std::size_t size, std::size_t alignment);
  void free(void* memory, std::size_t size, std::size_t alignment);

  /// Whether unused pages may be taken out of the resident set. A user's may be pinned or touched on purpose.
  bool may_discard_pages() const { return resource_ == nullptr; }

 private:
  std::pmr::memory_resource* const resource_;
  std::mutex resource_mutex_;
};

/// For a container in upstream memory.
template <class T>
struct UpstreamAllocator {
  using value_type = T;

  explicit UpstreamAllocator(Upstream& source) : upstream(&source) {}
  template <class Other>
  UpstreamAllocator(const UpstreamAllocator<Other>& other) : upstream(other.upstream) {}

  T* allocate(std::size_t count) { return static_cast<T*>(upstream->allocate(bytes(count), alignment)); }
  void deallocate(T* items, std::size_t count) { upstream->free(items, bytes(count), alignment); }
  bool operator==(const UpstreamAllocator&) const = default;

  Upstream* upstream;

 private:
  static constexpr std::size_t alignment = alignof(std::max_align_t);
  static std::size_t bytes(std::size_t count) { return count * sizeof(T); }  // NOLINT(*-sizeof-expression)
};

}  // namespace weft::detail
