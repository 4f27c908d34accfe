#include "platform/linux/stack_mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>

#include "platform/sanitizer.hpp"
#include "platform/unix/stack_mapping.hpp"

namespace weft::detail::platform {
namespace {

// MADV_POPULATE_READ (Linux 5.14) and MADV_GUARD_INSTALL (6.13), which older headers lack.
constexpr int advice_populate_read = 22;
constexpr int advice_guard_install = 102;

constinit std::atomic<std::size_t> protected_guards{0};

std::size_t read_mapping_limit() {
  std::array<char, 24> text{};
  if (const int file = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC); file >= 0) {
    [[maybe_unused]] const ssize_t length = read(file, text.data(), text.size());
    close(file);
  }
  std::size_t limit = 65'530;  // Linux's default, which stands if there is no number.
  std::from_chars(text.data(), text.data() + text.size(), limit);
  return limit;
}

// Such a guard costs two mappings for each stack, of which a process has only so many.
bool protect(void* guard, std::size_t size) {
  if (mprotect(guard, size, PROT_NONE) != 0) return false;
  ++protected_guards;
  return true;
}

// A marker in the page table costs no mapping. But gdb 13's gcore gives up on a mapping at the first page
// that it cannot read, and so loses every stack in it.
bool mark(void* guard, std::size_t size, std::size_t stack_and_guard) {
  if (madvise(guard, size, advice_guard_install) != 0) return false;
  // qemu-user accepts any advice and ignores it, so check once that a marked page cannot be read.
  static const bool markers_work = madvise(guard, size, advice_populate_read) != 0 && errno == EFAULT;
  // Any flag of its own keeps it from merging with a protected neighbour, which gcore would then lose too.
  if (markers_work) madvise(guard, stack_and_guard, MADV_RANDOM);
  return markers_work;
}

}  // namespace

// Enough for the default Config::max_fibers. Two fifths of the mappings are left to the program.
std::size_t most_protected_guards() {
  if (thread_sanitizer) return 0;  // Its own records of fibers use up the mappings.
  static const std::size_t most = read_mapping_limit() * 3 / 10;
  return most;
}

std::optional<StackMapping> map_stack(std::size_t guard_size, std::size_t usable_size) {
  const std::size_t total = guard_size + usable_size;
  void* const memory = mmap(nullptr, total, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return std::nullopt;

  // In a large stack, or in neighbours that have merged, a single touch could commit a huge page.
  madvise(memory, total, MADV_NOHUGEPAGE);
  const bool can_spare_mappings = protected_guards < most_protected_guards();
  bool is_protected = can_spare_mappings && protect(memory, guard_size);
  if (!is_protected && !mark(memory, guard_size, total)) {
    is_protected = protect(memory, guard_size);
    if (!is_protected) {
      munmap(memory, total);
      return std::nullopt;
    }
  }
  return StackMapping::at(memory, guard_size, usable_size, is_protected);
}

void unmap_stack(const StackMapping& stack) {
  munmap(reinterpret_cast<void*>(stack.guard.begin), stack.guard.size + stack.usable.size);
  if (stack.is_protected) --protected_guards;
}

}  // namespace weft::detail::platform
