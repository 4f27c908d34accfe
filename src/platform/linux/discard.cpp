#include "platform/discard.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace weft::detail::platform {

void discard_whole_pages(void* memory, std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, size) != nullptr) madvise(memory, size - size % page, MADV_DONTNEED);
}

}  // namespace weft::detail::platform
