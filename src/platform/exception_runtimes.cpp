#include "platform/exception_runtimes.hpp"

#if !defined(_MSC_VER)
#include <cxxabi.h>
#endif

#include <utility>

#include "platform/thread.hpp"
#include "platform/thread_local.hpp"
#include "weft/detail/compiler.hpp"

#if defined(_LIBCPPABI_VERSION)
// libc++abi exports this, but its header leaves it out.
namespace __cxxabiv1 {
struct __cxa_eh_globals;
extern "C" __cxa_eh_globals* __cxa_get_globals();
}  // namespace __cxxabiv1
#endif

namespace weft::detail::platform {

// Out of line, so that what it learns about the thread is never reused after a switch.
WEFT_NOINLINE ExceptionRecord* own_exception_record() {
#if defined(_MSC_VER)
  return nullptr;
#else
  return opaque(reinterpret_cast<ExceptionRecord*>(abi::__cxa_get_globals()));
#endif
}

namespace {

// The modules whose runtime is not weft's. Those that share one are next to each other.
constinit ModuleRuntime* first_module = nullptr;
constinit std::atomic<unsigned> module_list_users{0};

/// Switches share the list. Loading and unloading have it alone, so no switch calls into unloaded code.
class ModuleListLock {
 public:
  enum Use : unsigned { read = 2, write = 1 };

  explicit ModuleListLock(Use use) : use_(use) {
    unsigned users = 0;
    while (!module_list_users.compare_exchange_weak(users, users + use)) {
      if ((users & write) != 0) yield_thread();
      users &= ~unsigned{write};
    }
    while (use == write && module_list_users != write) yield_thread();
  }
  ModuleListLock(const ModuleListLock&) = delete;
  ModuleListLock& operator=(const ModuleListLock&) = delete;
  ~ModuleListLock() { module_list_users -= use_; }

 private:
  Use use_;
};

template <class Visit>
void for_each_other_record(Visit visit) {
  const ModuleListLock lock(ModuleListLock::read);
  unsigned previous = 0;
  for (const ModuleRuntime* module = first_module; module != nullptr; module = module->next) {
    if (std::exchange(previous, module->id) == module->id) continue;
    visit(module->id, *static_cast<ExceptionRecord*>(module->find_record()));
  }
}

}  // namespace

std::optional<TakenRecord> take_other_record() {
  std::optional<TakenRecord> taken;
  for_each_other_record([&](unsigned runtime, ExceptionRecord& record) {
    if (!taken && !record.is_empty()) taken = {runtime, std::exchange(record, {})};
  });
  return taken;
}

void restore_other_record(const TakenRecord& taken) {
  for_each_other_record([&](unsigned runtime, ExceptionRecord& record) {
    if (runtime == taken.runtime) record = taken.record;
  });
}

ExceptionRecord with_other_records(ExceptionRecord own) {
  for_each_other_record([&](unsigned, const ExceptionRecord& record) {
    if (own.caught == nullptr) own.caught = record.caught;
    own.uncaught += record.uncaught;
  });
  return own;
}

}  // namespace weft::detail::platform

namespace weft::detail {

ModuleRuntime::ModuleRuntime(FindRecord find) noexcept : find_record(find) {
  using namespace platform;
  const void* const record = find();
  if (record == own_exception_record()) return;

  const ModuleListLock lock(ModuleListLock::write);
  static constinit unsigned runtimes_seen = 0;
  if (runtimes_seen == 0) call_in_forked_child([] { module_list_users = 0; });
  ModuleRuntime** place = &first_module;
  while (*place != nullptr && (*place)->find_record() != record) place = &(*place)->next;
  id = *place != nullptr ? (*place)->id : ++runtimes_seen;
  next = std::exchange(*place, this);
  other_runtimes.exist = true;
}

ModuleRuntime::~ModuleRuntime() {
  using namespace platform;
  if (id == 0) return;
  const ModuleListLock lock(ModuleListLock::write);
  ModuleRuntime** place = &first_module;
  while (*place != this) place = &(*place)->next;
  *place = next;
  other_runtimes.exist = first_module != nullptr;
}

}  // namespace weft::detail
