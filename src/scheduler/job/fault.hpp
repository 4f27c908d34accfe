// Failures, and the rule that none goes unnoticed.
#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "weft/detail/atomic.hpp"
#include "weft/detail/fault.hpp"
#include "weft/detail/relaxed.hpp"

namespace weft::detail {

FaultRef make_fault(std::string source, std::string_view text, std::exception_ptr exception = {});

/// The moments at which failures that nobody has looked at are reported.
enum class Occasion { wait_all, shutdown };

void report_lost_failures(Occasion occasion);

inline void mark_seen(const Fault* fault) {
  if (fault != nullptr) fault->seen = true;
}

/// Any number of threads may offer a fault, and the first is kept. It speaks for the others too.
inline void keep_first_fault(Atomic<Counted*>& place, FaultRef fault) {
  Counted* kept = nullptr;
  if (place.compare_exchange_strong(kept, fault.get())) {
    fault.disown();
  } else if (kept != fault.get()) {
    mark_seen(fault.get());
  }
}

/// Once nobody offers any more.
inline FaultRef take_fault(Atomic<Counted*>& place) {
  return FaultRef::adopt(place.load() != nullptr ? place.exchange(nullptr) : nullptr);
}

}  // namespace weft::detail
