#include "c/arguments.hpp"
#include "flow/job/membership.hpp"
#include "scheduler/job/group_state.hpp"

namespace weft::detail::c {
namespace {

weft_status require_able_to_wait_for(const weft_group& group) {
  const Job* const job = this_fiber().current->job;
  if (group_of(job) != GroupAccess::state_of(&group)) return require_able_to_wait(nullptr);
  return explain(WEFT_ERROR_STATE, {describe(job), " would wait for a group of which it is a member."});
}

}  // namespace
}  // namespace weft::detail::c

using namespace weft::detail::c;

weft_status weft_group_create(const char* name, weft_group** group) {
  return giving(__func__, group, "group", [&](weft_group*& made) -> weft_status {
    made = new weft_group(job_name(name));
    return WEFT_OK;
  });
}

weft_status weft_group_destroy(weft_group* group) {
  return guarded(__func__, [&]() -> weft_status {
    if (group == nullptr) return WEFT_OK;
    if (const weft_status error = require_able_to_wait_for(*group)) return error;
    delete group;
    return WEFT_OK;
  });
}

weft_status weft_group_cancel(weft_group* group) {
  return guarded(__func__, [&]() -> weft_status {
    if (group == nullptr) return refuse_null("group");
    group->cancel();
    return WEFT_OK;
  });
}

weft_status weft_group_wait(weft_group* group) {
  return guarded(__func__, [&] {
    if (group == nullptr) return refuse_null("group");
    if (const weft_status error = require_able_to_wait_for(*group)) return error;
    const weft_status status = status_of(group->wait());
    return status == WEFT_FAILED ? explain(status, {group->error()}) : status;
  });
}
