#include "platform/discard.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace weft::detail::platform {

// Elsewhere MADV_DONTNEED keeps the contents, so it frees nothing. MADV_FREE does, once memory is short.
#if defined(__linux__)
constexpr int advice_discard = MADV_DONTNEED;
#else
constexpr int advice_discard = MADV_FREE;
#endif

void discard_whole_pages(void* memory, std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, size) != nullptr) madvise(memory, size - size % page, advice_discard);
}

}  // namespace weft::detail::platform
