// For programs that use standalone Asio, whose `awaitable` can await only Asio's own operations.
#pragma once

#include <asio/associated_executor.hpp>
#include <asio/async_result.hpp>
#include <asio/execution.hpp>
#include <asio/post.hpp>
#include <asio/prefer.hpp>
#include <utility>

#include "weft/future.hpp"

namespace weft {
inline namespace WEFT_EXCEPTION_MODE {

/// An Asio operation that completes, on its handler's executor, with the `Outcome` of a handle or a future
/// once that has finished: `co_await weft::async_wait(future, asio::use_awaitable)`. It counts as that
/// executor's work meanwhile, so the executor's context must outlive it. If shutdown gives up on a promise,
/// it gives `cancelled`.
template <detail::Dependency Work, class Token>
auto async_wait(const Work& work, Token&& token) {
  const auto start = [](auto handler, const JobHandle& handle) {
    auto executor =
        asio::prefer(asio::get_associated_executor(handler), asio::execution::outstanding_work.tracked);
    const JobHandle awaited = combine(handle);  // It has a record even if the handle is empty.
    auto complete = [handler = std::move(handler), handle]() mutable {
      std::move(handler)(handle.is_finished() ? handle.outcome() : Outcome::cancelled);
    };
    detail::call_when_finished(
        *detail::HandleAccess::job_of(awaited),
        [executor, complete = std::move(complete)]() mutable { asio::post(executor, std::move(complete)); });
  };
  return asio::async_initiate<Token, void(Outcome)>(start, token, detail::handle_of(work));
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
