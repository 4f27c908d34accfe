#include "platform/discard.hpp"

#include <memory>

#include "platform/windows/win32.hpp"

namespace weft::detail::platform {

void discard_whole_pages(void* memory, std::size_t size) {
  constexpr std::size_t page = 4096;
  if (std::align(page, page, memory, size) == nullptr) return;
  size -= size % page;
  // Unlocking pages that are not locked takes them out of the working set.
  if (VirtualAlloc(memory, size, MEM_RESET, PAGE_READWRITE) != nullptr) VirtualUnlock(memory, size);
}

}  // namespace weft::detail::platform
