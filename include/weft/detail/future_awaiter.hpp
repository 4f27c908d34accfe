// How another library's coroutine awaits a Future.
#pragma once

#include <coroutine>
#include <type_traits>
#include <utility>

#include "weft/detail/future_state.hpp"
#include "weft/job_options.hpp"

namespace weft::detail {

// g++ before 13 destroys parts of the temporaries in a co_await expression twice.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
template <class T>
inline constexpr bool can_await_temporary = false;
#else
template <class T>
inline constexpr bool can_await_temporary = true;
#endif

/// Calls its callable once: when it is called itself, or else when it is destroyed.
template <class Callable>
class AtLatestOnDestruction {
 public:
  explicit AtLatestOnDestruction(Callable callable) : callable_(std::move(callable)) {}
  AtLatestOnDestruction(AtLatestOnDestruction&& other) noexcept
      : callable_(std::move(other.callable_)), is_due_(std::exchange(other.is_due_, false)) {}
  AtLatestOnDestruction& operator=(AtLatestOnDestruction&&) = delete;
  ~AtLatestOnDestruction() { (*this)(); }

  void operator()() {
    if (std::exchange(is_due_, false)) callable_();
  }

 private:
  Callable callable_;
  bool is_due_ = true;
};

inline namespace WEFT_EXCEPTION_MODE {

/// Has a job call `callable()` once `earlier` has finished. It does so even if it is cancelled, or if
/// shutdown gives up on `earlier`, because nothing else would ever wake whoever waits for that call.
template <class Callable>
void call_when_finished(Completion& earlier, Callable callable) {
  auto& job = make_job<Completion>(
      [call = AtLatestOnDestruction(std::move(callable))](Completion&) mutable { call(); });
  submit(job, {.name = "resume", .always = true}, &earlier);
  job.release();
}

/// `Awaited` is a reference to the Future, of the kind that was awaited.
template <class Awaited>
struct ForeignFutureAwaiter {
  bool await_ready() const { return future.is_ready(); }

  void await_suspend(std::coroutine_handle<> frame) const {
    const JobHandle handle = future.handle();
    call_when_finished(*HandleAccess::job_of(handle), [frame] { frame.resume(); });
  }

  decltype(auto) await_resume() const {
    if (!future.is_ready())
      std::remove_cvref_t<Awaited>().get();  // It counts as cancelled, as an empty one does.
    return static_cast<Awaited>(future).get();
  }

  std::remove_reference_t<Awaited>& future;
};

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft::detail
