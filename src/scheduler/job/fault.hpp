// Failures, and the rule that none goes unnoticed.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "weft/detail/atomic.hpp"
#include "weft/detail/fault.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/outcome.hpp"

namespace weft::detail {

/// How a job ended.
struct JobResult {
  Outcome outcome = Outcome::done;
  FaultRef fault = {};
};

FaultRef make_fault(std::string source, std::string_view text, std::exception_ptr exception = {});

/// The moments at which failures that nobody has looked at are reported.
enum class Occasion { wait_all, shutdown };

/// Reports the unseen failures that no handle leads to, and at shutdown all that are unseen.
void report_lost_failures(Occasion occasion);

/// Destroys the exceptions that the group's members have thrown, whatever leads to them. While another thread
/// destroys one, it counts as a member.
void destroy_exceptions_of(const GroupState& group);

/// For a simulation that is abandoned. Its handles will never be destroyed.
void forget_lost_failures();

/// How a resource or a graph refers to a failure. It is no handle: once only these are left, the next
/// `wait_all` reports the failure if it is unseen, and destroys its exception, whose code may be unloaded
/// then.
class KeptFault {
 public:
  KeptFault() = default;
  explicit KeptFault(FaultRef fault);
  KeptFault(const KeptFault& other) : KeptFault(other.fault_) {}
  KeptFault(KeptFault&& other) noexcept = default;
  KeptFault& operator=(KeptFault other) noexcept {
    std::swap(fault_, other.fault_);
    return *this;
  }
  ~KeptFault();

  Fault* get() const { return fault_.get(); }

 private:
  FaultRef fault_;
};

inline void mark_seen(const Fault* fault) {
  if (fault != nullptr) fault->seen = true;
}

// Where outcomes meet, failure wins over cancellation, and the first failure over later ones. Those are not
// thereby seen: each is reported unless someone looks at it in another way.

void take_on(JobResult& own, const JobResult& other);

/// The same for faults alone, which any number of threads may offer.
inline void keep_first_fault(Atomic<Counted*>& place, FaultRef fault) {
  Counted* none = nullptr;
  if (place.compare_exchange_strong(none, fault.get())) fault.disown();
}

/// Once nobody offers any more.
inline FaultRef take_fault(Atomic<Counted*>& place) {
  return FaultRef::adopt(place.load() != nullptr ? place.exchange(nullptr) : nullptr);
}

}  // namespace weft::detail
