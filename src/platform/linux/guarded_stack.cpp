#include "platform/linux/guarded_stack.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <optional>
#include <utility>
#include <vector>

#include "platform/sanitizer.hpp"
#include "platform/thread_local.hpp"
#include "weft/detail/compiler.hpp"

namespace weft::detail::platform {
namespace {

// MADV_POPULATE_READ (Linux 5.14) and MADV_GUARD_INSTALL (6.13), which older headers lack.
constexpr int advice_populate_read = 22;
constexpr int advice_guard_install = 102;

constinit std::atomic<std::size_t> protected_guards{0};

struct Mapping {
  AddressRange guard;
  AddressRange usable;
  bool is_protected;

  void unmap() const {
    munmap(reinterpret_cast<void*>(guard.begin), guard.size + usable.size);
    if (is_protected) --protected_guards;
  }
};

// Null unless the thread recycles its stacks.
WEFT_NOINLINE std::vector<Mapping>*& spare_stacks() {
  static WEFT_THREAD_LOCAL std::vector<Mapping>* spares = nullptr;
  return *opaque(&spares);
}

std::optional<Mapping> take_spare_stack(std::size_t usable_size) {
  std::vector<Mapping>* const spares = spare_stacks();
  if (spares == nullptr) return {};
  const auto found = std::ranges::find(*spares, usable_size, [](Mapping spare) { return spare.usable.size; });
  if (found == spares->end()) return {};
  const Mapping spare = std::exchange(*found, spares->back());
  spares->pop_back();
  return spare;
}

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::size_t round_up_to_pages(std::size_t size) {
  return (size + page_size() - 1) / page_size() * page_size();
}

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

bool GuardedStack::map(std::size_t size) {
  const std::size_t guard_size = round_up_to_pages(min_guard_size);
  const std::size_t usable_size = round_up_to_pages(size);
  if (const std::optional<Mapping> spare = take_spare_stack(usable_size)) {
    guard_ = spare->guard;
    usable_ = spare->usable;
    is_protected_ = spare->is_protected;
    return true;
  }
  const std::size_t total = guard_size + usable_size;
  void* const memory = mmap(nullptr, total, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return false;

  // In a large stack, or in neighbours that have merged, a single touch could commit a huge page.
  madvise(memory, total, MADV_NOHUGEPAGE);
  const bool can_spare_mappings = protected_guards < most_protected_guards();
  is_protected_ = can_spare_mappings && protect(memory, guard_size);
  if (!is_protected_ && !mark(memory, guard_size, total)) {
    is_protected_ = protect(memory, guard_size);
    if (!is_protected_) {
      munmap(memory, total);
      return false;
    }
  }
  guard_ = {reinterpret_cast<std::uintptr_t>(memory), guard_size};
  usable_ = {guard_.begin + guard_size, usable_size};
  return true;
}

// The sanitizers need not be told: no frame is there, and they keep their own records elsewhere.
void GuardedStack::discard_below(std::uintptr_t address) {
  if (!usable_.contains(address)) return;
  const std::size_t size = (address - usable_.begin) / page_size() * page_size();
  madvise(reinterpret_cast<void*>(usable_.begin), size, MADV_DONTNEED);
}

GuardedStack::~GuardedStack() {
  if (guard_.size == 0) return;
  // Abandoned frames leave their red zones behind, for the next user of these addresses to trip over.
  unpoison(reinterpret_cast<void*>(usable_.begin), usable_.size);
  const Mapping mapping{guard_, usable_, is_protected_};
  if (std::vector<Mapping>* const spares = spare_stacks()) {
    spares->push_back(mapping);
  } else {
    mapping.unmap();
  }
}

void recycle_stacks(bool on) {
  std::vector<Mapping>* const old = std::exchange(spare_stacks(), on ? new std::vector<Mapping>() : nullptr);
  if (old == nullptr) return;
  for (const Mapping& spare : *old) spare.unmap();
  delete old;
}

// For the main thread, this reads /proc/self/maps.
AddressRange find_thread_stack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(lowest), size};
}

}  // namespace weft::detail::platform
