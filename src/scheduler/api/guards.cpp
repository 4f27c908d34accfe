#include "weft/guards.hpp"

#include <utility>

#include "scheduler/job/thread.hpp"

namespace weft {

NoParkGuard::NoParkGuard(const char* name)
    : outer_(std::exchange(detail::this_fiber().no_park, name != nullptr ? name : "")) {}

NoParkGuard::~NoParkGuard() { detail::this_fiber().no_park = outer_; }

StayOnThread::StayOnThread() { ++detail::this_fiber().pins; }

StayOnThread::~StayOnThread() { --detail::this_fiber().pins; }

}  // namespace weft
