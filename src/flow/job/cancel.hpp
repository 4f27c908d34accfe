#pragma once

#include <cstdint>

#include "weft/detail/completion.hpp"

namespace weft::detail {

/// The values of a completion's `cancel_request`.
enum class Cancel : std::int64_t {
  job = 1,
  with_own_work,  // By its owner, and so also a future of the same owner that it has yet to return.
};

/// As JobHandle::cancel().
void cancel(Completion& completion, Cancel how = Cancel::job);

/// While it lives, a job's request to cancel also reaches work that the job waits for.
class ForwardedCancel {
 public:
  /// `request` may be null.
  ForwardedCancel(WaitQueue* request, Completion& work);
  ForwardedCancel(const ForwardedCancel&) = delete;
  ForwardedCancel& operator=(const ForwardedCancel&) = delete;
  ~ForwardedCancel();

 private:
  struct Link;

  WaitQueue* const request_;
  Ref<Link> link_;
};

}  // namespace weft::detail
