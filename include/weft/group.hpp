// Work that is cancelled and waited for as one: a level's, or a plugin's.
#pragma once

#include <chrono>
#include <string>

#include "weft/detail/compiler.hpp"
#include "weft/detail/deadline.hpp"
#include "weft/detail/ref.hpp"
#include "weft/name.hpp"
#include "weft/outcome.hpp"

namespace weft {

namespace detail {
struct GroupAccess;
struct GroupState;
}  // namespace detail

/// A job joins through `JobOptions::group`. Whatever a member starts is a member too, unless its options say
/// otherwise. One member's failure does not cancel the others. Any thread may call any member function.
class WEFT_API Group {
 public:
  explicit Group(const Name& name = nullptr);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  /// Waits, and first cancels if an exception is passing through. It does not count as looking at a failure.
  ~Group();

  /// Cancels each member as its handle would, the promises that members have made, and all that joins until a
  /// wait has returned. It spares what was started inside a `shielded` await or an `always` node.
  void cancel();

  /// Waits until no member is unfinished. weft then holds none of their code, captures or exceptions, so a
  /// plugin may be unloaded; a failure keeps its text. Gives `failed` if a member has failed since the last
  /// wait, or else `cancelled` if `cancel` was called, or else `done`. The group can then be used again. It
  /// never throws. In a member it is `wait_misuse`.
  Outcome wait() { return wait_until(detail::never); }

  /// The same, but gives `pending` if the time runs out first. With no time at all, it polls.
  template <class Rep, class Period>
  Outcome wait_for(std::chrono::duration<Rep, Period> time) {
    return wait_until(detail::deadline_after(time));
  }

  /// The first failure that the last wait found; empty if none.
  [[nodiscard]] std::string error() const;

 private:
  friend detail::GroupAccess;

  Outcome wait_until(detail::Deadline deadline);

  detail::Ref<detail::GroupState> state_;
  int exceptions_in_flight_;
};

/// For `JobOptions::group`: the job is in no group, whoever starts it.
inline constexpr Group* no_group = nullptr;

}  // namespace weft
