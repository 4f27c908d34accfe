// Jobs and their handles. A weft_job* is a reference to a Completion.
#pragma once

#include <span>

#include "c/arguments.hpp"
#include "weft/job_options.hpp"

namespace weft::detail::c {

/// A JobHandle that is never destroyed, because its reference is the C caller's.
union LentHandle {
  explicit LentHandle(weft_job* job)
      : handle(job != nullptr ? HandleAccess::adopt(*reinterpret_cast<Completion*>(job)) : JobHandle()) {}
  explicit LentHandle(JobHandle&& owner) : handle(std::move(owner)) {}
  ~LentHandle() {}  // NOLINT(modernize-use-equals-default): the union would have that deleted.

  Completion* completion() const { return HandleAccess::job_of(handle); }
  weft_job* job() const { return reinterpret_cast<weft_job*>(completion()); }

  JobHandle handle;
};

/// Adds the lists in options that have been checked.
void add_lists(JobOptions& options, const weft_job_options& given);

/// What the calls that make a job have in common. `submit` gets the options in both forms, and gives a
/// handle.
template <class Submit>
WEFT_ALWAYS_INLINE weft_status submit_with(const weft_job_options* given, weft_job** out,
                                           const Submit& submit) {
  const Sized checked(given);
  if (const weft_status error = check_work_options(checked, WEFT_ALWAYS | WEFT_NO_GROUP)) [[unlikely]] {
    return error;
  }
  if (const weft_status error = require_scheduler()) [[unlikely]] {
    return error;
  }
  JobOptions options{.name = job_name(checked->name),
                     .priority = priority_from(checked->priority),
                     .thread = checked->thread,
                     .always = (checked->flags & WEFT_ALWAYS) != 0};
  if (checked->group != nullptr || (checked->flags & WEFT_NO_GROUP) != 0) options.group = checked->group;
  if ((checked->after_count | checked->read_count | checked->write_count) != 0) add_lists(options, *checked);
  JobHandle handle = submit(options, *checked);
  if (out != nullptr) *out = LentHandle(std::move(handle)).job();
  return WEFT_OK;
}

/// `guarded`, for such a call. `out` is cleared last, since it may well be the job's own `after`.
template <class Body>
WEFT_ALWAYS_INLINE weft_status giving_job(const char* call, weft_job** out, const Body& body) noexcept {
  const weft_status status = guarded(call, body);
  if (status != WEFT_OK && out != nullptr) *out = nullptr;
  return status;
}

/// The status for the job's outcome. A failure's text becomes the thread's message.
weft_status report_outcome(const Completion& job, Outcome outcome);

}  // namespace weft::detail::c
