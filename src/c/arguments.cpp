#include "c/arguments.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <string>

#include "base/hash.hpp"
#include "scheduler/registry/quiescence.hpp"
#include "weft/intern.hpp"

namespace weft::detail::c {
namespace {

// Far more than any options will need, and less than most numbers that were never meant as a size.
constexpr std::size_t largest_size = 4096;

// What each address held when it was first given as a name. That suits literals.
// Entries are never replaced, which is what bounds the copies that are kept.
constexpr unsigned name_cache_bits = 12;
constinit std::array<std::atomic<const char*>, 1U << name_cache_bits> name_cache{};

WEFT_COLD weft_status refuse_region(const char* field, std::size_t index, const char* problem) {
  return explain(WEFT_ERROR_ARGUMENT, {"`", field, "[", std::to_string(index), "]` ", problem});
}

WEFT_COLD weft_status refuse_waiting_for_itself(const Job& job) {
  return explain(WEFT_ERROR_STATE, {describe(&job), " would wait for itself, or for its own graph."});
}

WEFT_COLD weft_status refuse_no_slot() {
  return explain(WEFT_ERROR_NO_SLOT,
                 {"this thread needs a slot, and all are taken. Raise `external_threads` in weft_config."});
}

}  // namespace

weft_status check_size(std::size_t size) {
  if (size != 0 && size % sizeof(size) == 0 && size <= largest_size) return WEFT_OK;
  return refuse_value("size", static_cast<long long>(size), "the sizeof of the struct that it is in");
}

weft_status resize_options(const void* given, std::size_t given_size, void* known, std::size_t known_size) {
  std::memset(known, 0, known_size);
  if (const weft_status error = check_size(given_size)) return error;
  const std::size_t shared = std::min(given_size, known_size);
  const auto unknown = std::span(static_cast<const char*>(given), given_size).subspan(shared);
  if (std::ranges::any_of(unknown, [](char byte) { return byte != 0; })) {
    return explain(WEFT_ERROR_ARGUMENT,
                   {"the options set a field that this version of weft does not have. Use a newer library."});
  }
  std::memcpy(known, given, shared);
  return WEFT_OK;
}

const char* cached_name(const char* name) {
  std::atomic<const char*>& entry = name_cache[hash_address(name, name_cache_bits)];
  // Acquire: pairs with the release below, which publishes the copy's text.
  const char* copy = entry.load(std::memory_order_acquire);
  if (copy != nullptr) return std::strcmp(copy, name) == 0 ? copy : nullptr;
  copy = intern(name);
  entry.store(copy, std::memory_order_release);
  return copy;
}

const char* lasting_name(const char* name) {
  if (name == nullptr) return nullptr;
  const char* const copy = cached_name(name);
  return copy != nullptr ? copy : intern(name);
}

weft_status check_regions(const char* field, const weft_region* regions, std::size_t count) {
  if (count != 0 && regions == nullptr) return refuse_null(field);
  for (std::size_t i = 0; i < count; ++i) {
    if (regions[i].resource == nullptr) return refuse_region(field, i, "has no resource.");
    if (regions[i].begin > regions[i].end) return refuse_region(field, i, "ends before it begins.");
  }
  return WEFT_OK;
}

weft_status refuse_no_scheduler() {
  return explain(WEFT_ERROR_NO_SCHEDULER,
                 {process_flags.forked ? "this process was forked while a scheduler ran, and has none of its "
                                         "threads. Fork before weft_start."
                                       : "no scheduler is running. Call weft_start first."});
}

weft_status require_slot() {
  const bool is_full = EnterGuard(this_fiber(), EnterGuard::Need::own_slot).found_all_slots_taken();
  return is_full ? refuse_no_slot() : WEFT_OK;
}

weft_status require_outside_jobs() {
  const Fiber& self = this_fiber();
  if (!is_counted(self) && self.forks == 0 && !self.thread->is_worker) return WEFT_OK;
  return explain(WEFT_ERROR_STATE, {"it is called in a job or a loop, and so would wait for itself."});
}

weft_status require_able_to_wait(const JobGroup* work) {
  const Job* const job = work != nullptr ? this_fiber().current->job : nullptr;
  if (job != nullptr && job->group == work) return refuse_waiting_for_itself(*job);
  return outline.workers != 0 ? WEFT_OK : require_slot();  // With no workers, the waiter does the work.
}

}  // namespace weft::detail::c
