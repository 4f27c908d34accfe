#include "base/upstream.hpp"

#include <new>
#include <string>

#include "base/report.hpp"
#include "platform/sanitizer.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail {
namespace {

void* try_resource(std::pmr::memory_resource& resource, std::size_t size, std::size_t alignment) {
#if WEFT_EXCEPTIONS
  try {
    return resource.allocate(size, alignment);
  } catch (...) {
    return nullptr;
  }
#else
  return resource.allocate(size, alignment);
#endif
}

}  // namespace

void* Upstream::allocate(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (resource_ != nullptr) {
    const std::lock_guard lock(resource_mutex_);
    memory = try_resource(*resource_, size, alignment);
  } else {
    memory = ::operator new(size, std::align_val_t{alignment}, std::nothrow);
  }
  if (memory == nullptr) {
    abort_with(Misuse::out_of_memory, {resource_ != nullptr ? "Config::memory" : "operator new", " refused ",
                                       std::to_string(size), " bytes. Give it more, or queue less at once."});
  }
  return memory;
}

void Upstream::free(void* memory, std::size_t size, std::size_t alignment) {
  platform::unpoison(memory, size);
  if (resource_ != nullptr) {
    const std::lock_guard lock(resource_mutex_);
    resource_->deallocate(memory, size, alignment);
  } else {
    ::operator delete(memory, std::align_val_t{alignment});
  }
}

}  // namespace weft::detail
