// The failures that are alive, and what becomes of their exceptions.
#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "base/immortal.hpp"
#include "base/report.hpp"
#include "base/spin_lock.hpp"
#include "platform/end_of_stack.hpp"
#include "platform/sanitizer.hpp"
#include "scheduler/job/fault.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/job/thread.hpp"

namespace weft::detail {
namespace {

/// By their number, so that reports come in the order of the failures.
struct Faults {
  SpinLock lock;
  std::uint64_t made = 0;
  std::map<std::uint64_t, Fault*> since_shutdown;
  std::set<std::pair<const GroupState*, Fault*>> thrown_in_groups;
  std::map<std::uint64_t, Fault*> kept;  // Until a wait_all finds that they have no handle left.
};

// Under the lock.
void note_if_lost(Fault& fault, std::vector<std::string>& reports) {
  if (fault.seen) return;
  fault.seen = true;
  reports.push_back(
      join_text({fault.source, " failed, and nobody looked: ", fault.text,
                 ". Wait for it, or for something that depends on it, or ask for its outcome."}));
}

void warn_of_lost(const std::vector<std::string>& reports) {
  for (const std::string& report : reports) warn(Misuse::lost_failure, {report});
}

void destroy_fault(Counted& counted) {
  auto* const fault = static_cast<Fault*>(&counted);
  auto& faults = immortal<Faults>();
  std::vector<std::string> reports;
  std::unique_lock lock(faults.lock);
  faults.since_shutdown.erase(fault->number);
  note_if_lost(*fault, reports);
  const Ref<GroupState> group = fault->group;
  const bool is_members_code = faults.thrown_in_groups.erase({group.get(), fault}) != 0;
  if (is_members_code) group->count_in();
  lock.unlock();
  platform::drop_exception(fault->exception);
  delete fault;
  if (is_members_code) group->count_off();
  warn_of_lost(reports);
}

}  // namespace

constinit std::atomic<bool> exceptions_crash{false};

void call_as_end_of_stack(void (*function)(void*), void* argument) noexcept {
  platform::call_as_end_of_stack(function, argument);
}

Fault::Fault(std::string where, std::string_view why, std::exception_ptr thrown)
    : Counted(destroy_fault), source(std::move(where)), text(why), exception(std::move(thrown)) {}

FaultRef make_fault(std::string source, std::string_view text, std::exception_ptr exception) {
  auto* const fault = new Fault(std::move(source), text, std::move(exception));
  if (fault->exception) fault->group = Ref<GroupState>::share(group_of(this_fiber().current->job));
  auto& faults = immortal<Faults>();
  const std::lock_guard lock(faults.lock);
  if (fault->group) faults.thrown_in_groups.emplace(fault->group.get(), fault);
  fault->number = ++faults.made;
  faults.since_shutdown.emplace(fault->number, fault);
  return FaultRef::adopt(fault);
}

KeptFault::KeptFault(FaultRef fault) : fault_(std::move(fault)) {
  if (!fault_) return;
  auto& faults = immortal<Faults>();
  const std::lock_guard lock(faults.lock);
  ++fault_->keepers;
  faults.kept.emplace(fault_->number, fault_.get());
}

KeptFault::~KeptFault() {
  if (!fault_) return;
  auto& faults = immortal<Faults>();
  const std::lock_guard lock(faults.lock);
  if (--fault_->keepers == 0) faults.kept.erase(fault_->number);
}

void report_lost_failures(Occasion occasion) {
  auto& faults = immortal<Faults>();
  std::vector<std::string> reports;
  std::vector<std::exception_ptr> exceptions;  // Their destructors are the user's code.
  std::unique_lock lock(faults.lock);
  if (occasion == Occasion::shutdown) {
    for (const auto& [number, fault] : std::exchange(faults.since_shutdown, {}))
      note_if_lost(*fault, reports);
  }
  std::erase_if(faults.kept, [&](const auto& entry) {
    Fault& fault = *entry.second;
    if (fault.references() != fault.keepers) return false;
    note_if_lost(fault, reports);
    exceptions.push_back(std::exchange(fault.exception, nullptr));
    return true;
  });
  lock.unlock();
  warn_of_lost(reports);
  std::ranges::for_each(exceptions, platform::drop_exception);
}

void destroy_exceptions_of(const GroupState& group) {
  auto& faults = immortal<Faults>();
  std::vector<std::exception_ptr> exceptions;  // Their destructors are the user's code.
  std::unique_lock lock(faults.lock);
  auto& thrown = faults.thrown_in_groups;
  for (auto next = thrown.lower_bound({&group, nullptr}); next != thrown.end() && next->first == &group;) {
    exceptions.push_back(std::exchange(next->second->exception, nullptr));
    next = thrown.erase(next);
  }
  lock.unlock();
  std::ranges::for_each(exceptions, platform::drop_exception);
}

void forget_lost_failures() {
  auto& faults = immortal<Faults>();
  const std::lock_guard lock(faults.lock);
  for (const auto& [number, fault] : std::exchange(faults.since_shutdown, {})) mark_seen(fault);
}

void take_on(JobResult& own, const JobResult& other) {
  if (other.outcome != Outcome::done && own.outcome != Outcome::failed) own = other;
}

std::string text_of(const Fault* fault) {
  mark_seen(fault);
  return fault != nullptr ? fault->text : std::string();
}

std::exception_ptr exception_of(const Fault* fault) {
  if (fault == nullptr) return nullptr;
  mark_seen(fault);
  const std::lock_guard lock(immortal<Faults>().lock);
  return fault->exception;
}

}  // namespace weft::detail
