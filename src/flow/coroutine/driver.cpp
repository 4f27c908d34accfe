// The loop that drives coroutines.
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "base/report.hpp"
#include "flow/completion/await.hpp"
#include "flow/completion/lending.hpp"
#include "flow/completion/roster.hpp"
#include "flow/coroutine/suspension.hpp"
#include "flow/data/ordering.hpp"
#include "flow/job/cancel.hpp"
#include "flow/job/membership.hpp"
#include "flow/job/own_work.hpp"
#include "flow/job/releaser.hpp"
#include "flow/job/submit_job.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/wake/submit.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "weft/detail/channel_state.hpp"

namespace weft::detail {
namespace {

using Step = CoroutineStack::Step;

Work* run_stack(Work& work, Fiber& self, Priority priority);

/// See run_task().
struct StandIn : Completion {
  StandIn(TaskPromiseBase& promise, const Job& job)
      : Completion(destroy_pooled_as<StandIn, Counted>), launch(promise, &value), access(job.access) {
    stands_in = 1;
  }

  std::optional<Stored<void>> value;
  Launch launch;
  const Access access;
};

Access access_of(const Completion& job) {
  if (job.stands_in) return static_cast<const StandIn&>(job).access;
  return {.declarations = job.access_set.get(), .run = job.access_set ? job.access_set->lender.run : 0};
}

/// One stretch of a coroutine job on one fiber. Each step returns the stack to go on with, or null.
class Driving {
 public:
  Driving(Fiber& self, CoroutineStack& stack)
      : self_(self),
        record_(job_of(stack)),
        job_(job_for(record_, access_of(record_))),
        queue_(stack.innermost->place.queue.get()),
        priority_(stack.innermost->place.priority),
        entered_(self, &job_, priority_) {
    job_.may_be_over = true;
    if (record_.only_part != nullptr) record_.note_runner(self);  // Branches would all write to one word.
  }

  /// Gives the stack at the job's base if that has ended.
  CoroutineStack* drive(CoroutineStack& first) {
    for (CoroutineStack* stack = &first; stack != nullptr;) stack = drive_one(*stack);
    return ended_;
  }

 private:
  // To an observer, each branch is a job of its own.
  CoroutineStack* drive_one(CoroutineStack& stack) {
    const ReportedUnit reported(self_, [&] {
      return Unit{Unit::Kind::job, stack.fork != nullptr ? static_cast<void*>(&stack) : &record_,
                  record_.name, priority_};
    });
    CoroutineStack* next = &stack;
    while (next == &stack) next = advance(stack);
    return next;
  }

  bool is_cancelled(const Call& call) const {
    return is_cancel_requested(record_.cancel_request) && is_cancellable(call);
  }

  CoroutineStack* advance(CoroutineStack& stack) {
    const bool cancelled = is_cancelled(*stack.innermost);
    if (cancelled && waits_for_own_work(stack)) [[unlikely]] {
      return nullptr;
    }
    stack.has_passed_cancel_on = false;
    if (queue_ != nullptr && queue_->is_closed()) [[unlikely]] {
      return abandon(stack);
    }
    return take_step(resume(stack, cancelled));
  }

  WEFT_NOINLINE bool waits_for_own_work(CoroutineStack& stack) {
    const bool awaits_completion = stack.step == Step::await_outcome || stack.step == Step::await_value;
    if (!awaits_completion || stack.subject == nullptr || std::exchange(stack.has_passed_cancel_on, true))
      return false;
    const Ref<Completion> work = cancel_own_work(*static_cast<Completion*>(stack.subject), record_.id);
    return work && suspend_until_finished(self_, stack, *work);
  }

  // A cancelled coroutine ends in place of being resumed, so that it cannot catch its way into a loop. So
  // does one that cannot be thrown into, for a value that is missing.
  CoroutineStack& resume(CoroutineStack& stack, bool cancelled) {
    tell_observer([&](Observer& observer) { report_resumption(observer, stack); });
    Call& call = *stack.innermost;
    if (awaits_object(stack)) cancelled = ends_at_object(object_wait_of(stack), cancelled);
    bool must_end = (cancelled || !call.can_be_thrown_into) && take_on_missing_value(stack, call);
    if (cancelled && !std::exchange(must_end, true)) call.outcome = Outcome::cancelled;
    call.shield = Shield::none;
    job_.is_shielded = call.is_shielded;
    stack.step = Step::leave_call;
    run_frame(call, must_end);
    if (!job_.went_well()) [[unlikely]] {
      keep_result();
    }
    return stack;
  }

  // Any step after this may hand the stack to another thread, which may end the job before this one has left
  // it. That end waits for a FrozenStacks, so one that has found `may_be_over` false is safe.
  WEFT_ALWAYS_INLINE void run_frame(Call& call, bool must_end) {
    job_.may_be_over = false;
    if (must_end) [[unlikely]] {
      call.frame.destroy();
    } else {
      call.frame.resume();
    }
    job_.may_be_over = true;
  }

  // An item that has changed hands must not be lost, so that coroutine goes on to its next await. A lock is
  // just given back.
  static bool ends_at_object(const ObjectWait& wait, bool cancelled) {
    const bool is_transfer = wait.kind == ObjectWait::Kind::channel;
    return !wait.is_granted ||
           (cancelled && !(is_transfer && static_cast<Transfer*>(wait.detail)->has_happened));
  }

  static bool take_on_missing_value(const CoroutineStack& stack, Call& call) {
    if (stack.step == Step::await_value) {
      const auto& awaited = *static_cast<Completion*>(stack.subject);
      if (awaited.outcome() == Outcome::done) return false;
      call.fault = FaultRef::share(const_cast<Fault*>(fault_of(awaited)));
      call.outcome = call.fault ? Outcome::failed : Outcome::cancelled;
      return true;
    }
    // After these two steps `subject` is the call that went wrong, or null.
    const bool awaited_tasks = stack.step == Step::enter_call || stack.step == Step::fork;
    const auto* const awaited = awaited_tasks ? static_cast<const Call*>(stack.subject) : nullptr;
    if (awaited == nullptr) return false;
    call.outcome = awaited->outcome;
    call.fault = awaited->fault;
    return true;
  }

  // The job may end on another thread, so what this_job has noted here goes to its record before any
  // hand-over.
  void keep_result() {
    if (FaultRef fault = take_fault(job_.fault)) keep_first_fault(record_.fault, std::move(fault));
    if (job_.saw_cancel) record_.cut_short = true;
    job_.saw_cancel = false;
  }

  CoroutineStack* take_step(CoroutineStack& stack) {
    switch (stack.step) {
      case Step::leave_call: return leave_call(stack);
      case Step::enter_call:
        return enter_call(stack, *static_cast<Call*>(std::exchange(stack.subject, nullptr)));
      case Step::fork: return fork(*static_cast<Fork*>(stack.subject));
      case Step::move:
        if (is_cancelled(*stack.innermost)) return &stack;
        queue_stack(self_, stack);
        return nullptr;
      default: return suspend_stack(self_, stack) ? nullptr : &stack;
    }
  }

  static bool shields_callees(const Call& call) { return call.is_shielded || call.shield == Shield::all; }

  static CoroutineStack* enter_call(CoroutineStack& stack, Call& call) {
    call.is_shielded = shields_callees(*stack.innermost);
    call.caller = std::exchange(stack.innermost, &call);
    call.place = call.caller->place;
    return &stack;
  }

  WEFT_ALWAYS_INLINE CoroutineStack* leave_call(CoroutineStack& stack) {
    Call& call = *stack.innermost;
    if (call.caller != nullptr) {
      stack.innermost = call.caller;
      stack.take_step(Step::enter_call, call.outcome != Outcome::done ? &call : nullptr);
      return go_on_with(stack);
    }
    if (stack.fork != nullptr) return leave_branch(stack);
    ended_ = &stack;
    return nullptr;
  }

  // Here if this is its place, and otherwise through a queue.
  CoroutineStack* go_on_with(CoroutineStack& stack) {
    const Place& place = stack.innermost->place;
    if (place.queue.get() == queue_ && place.priority == priority_) [[likely]] {
      return &stack;
    }
    queue_stack(self_, stack);
    return nullptr;
  }

  CoroutineStack* fork(Fork& fork) {
    const std::span branches(fork.branches, fork.count);
    if (branches.empty()) return join(fork);
    if (record_.only_part != nullptr) record_.only_part = nullptr;
    if (shields_callees(*fork.parent->innermost)) {
      for (CoroutineStack& branch : branches) branch.innermost->is_shielded = true;
    }
    tell_observer([&](Observer& observer) {
      for (const CoroutineStack& branch : branches) observer.submitted(self_, &branch);
      observer.suspends({WaitReason::Kind::scope});
    });
    {
      // The last first, so that this thread takes them back in order.
      const EnterGuard guard(self_);
      Slot& own = guard.slot();
      for (std::size_t i = branches.size(); i-- > 1;) spawn(own, branches[i], priority_);
    }
    checkpoint();
    return queue_ == nullptr ? &branches.front() : go_on_with(branches.front());
  }

  CoroutineStack* leave_branch(CoroutineStack& branch) {
    Fork& fork = *branch.fork;
    if (branch.innermost->outcome != Outcome::done) fork.went_wrong = true;
    report_signal(WaitReason::Kind::scope, fork.parent);
    return --fork.unfinished == 0 ? join(fork) : nullptr;
  }

  CoroutineStack* join(Fork& fork) {
    fork.parent->take_step(Step::fork, fork.went_wrong ? const_cast<Call*>(&worst_of(fork)) : nullptr);
    return go_on_with(*fork.parent);
  }

  // For a stack whose queue has gone: ends all its coroutines, innermost first.
  WEFT_NOINLINE CoroutineStack* abandon(CoroutineStack& stack) {
    for (;; stack.innermost = stack.innermost->caller) {
      run_frame(*stack.innermost, true);
      stack.innermost->outcome = Outcome::cancelled;
      if (stack.innermost->caller == nullptr) return leave_call(stack);
    }
  }

  Fiber& self_;
  Completion& record_;
  Job job_;
  const OwnQueue* const queue_;
  const Priority priority_;
  const EnteredJob entered_;
  CoroutineStack* ended_ = nullptr;
};

// The compiler catches whatever leaves a coroutine, so its stack has been unwound already.
WEFT_NOINLINE void crash_if_thrown(const Fault& fault) {
  if (!exception_of(&fault)) return;
  abort_with(Misuse::lost_failure, {fault.source, " lets an exception escape from its coroutine, and ",
                                    "Config::crash_on_exception is set: ", fault.text});
}

Work* run_stack(Work& work, Fiber& self, Priority priority) {
  auto& stack = static_cast<CoroutineStack&>(work);
  CoroutineStack* const ended = Driving(self, stack).drive(stack);
  if (ended == nullptr) return nullptr;
  Completion& job = job_of(*ended);
  Call& call = *ended->innermost;
  auto& launch = static_cast<Launch&>(*ended);
  roster::leave_coroutine(launch);
  call.place.queue = {};
  if (launch.on_end != nullptr) launch.on_end(job);
  if (exceptions_crash && call.fault) [[unlikely]] {
    crash_if_thrown(*call.fault);
  }
  JobResult result = result_before_start(job);  // By now, what this_job has noted.
  take_on(result, {call.outcome, std::exchange(call.fault, {})});
  return Releaser(self, priority).finish(job, result, true);
}

void prepare(Completion& job, Launch& launch) {
  launch.run = run_stack;
  launch.group = &job;
  job.is_coroutine = 1;
  job.only_part = &launch;
}

void begin_running(Fiber& self, Completion& job, Launch& launch) {
  roster::enter_coroutine(self, launch);
  job.started = true;
  launch.call.place = {job.thread, job.priority};
}

Work* start_coroutine(Work& work, Fiber& self, Priority priority) {
  auto& job = static_cast<Completion&>(work);
  auto& launch = static_cast<Launch&>(*job.only_part);
  JobResult result = result_before_start(job);
  if (result.outcome != Outcome::done) {
    call_body(self, job, result);
    return Releaser(self, priority).finish(job, result, false);
  }
  EnterGuard(self).slot().stats.jobs_run += 1;
  begin_running(self, job, launch);
  return run_stack(launch, self, priority);
}

}  // namespace

void submit_coroutine(Completion& job, Launch& launch, const JobOptions& options, Completion* source) {
  job.run = start_coroutine;
  prepare(job, launch);
  submit_job(job, options, source);
}

void submit_nested_coroutine(Completion& job, Launch& launch, const Call& awaiting) {
  const Job& outer = *this_fiber().current->job;
  job.thread = awaiting.place.queue;
  job.access_set = Ref<AccessSet>::adopt(&make_pooled<AccessSet>());
  job.access_set->lender = outer.access;
  Name name = nullptr;
  NameAccess::keep(name, *outer.label);
  submit_coroutine(job, launch, {.name = name}, nullptr);
}

bool ends_at_await(const Call& call) {
  return is_cancellable(call) && is_cancel_requested(job_of(*call.stack).cancel_request);
}

void run_stand_in(TaskPromiseBase& promise, TaskTerms terms) {
  checkpoint();
  Fiber& self = this_fiber();
  auto& job = make_pooled<StandIn>(promise, *self.current->job);
  Completion& record = job;
  const auto makers_reference = Ref<Completion>::adopt(&record);
  job.name = *self.current->job->label;
  inherit_origin(job.origin, nullptr, self.current->job);
  job.origin.parent = self.current->job->origin->parent;
  job.origin.is_shielded = job.origin.is_shielded || !terms.is_cancellable;
  give_priority(job, self.current->priority);
  if (terms.queue != nullptr) job.thread = *terms.queue;
  note_owner(self, job);
  prepare(job, job.launch);
  tell_observer([&](Observer& observer) { observer.submitted(self, &record); });
  begin_running(self, job, job.launch);
  join_its_group(job);
  const ForwardedCancel forwarded(terms.is_cancellable ? self.current->job->cancel : nullptr, record);
  queue_stack(self, job.launch);
  await(record, never);
  if (record.outcome() != Outcome::done) take_on_outcome_of(record);
}

const Call& worst_of(const Fork& fork) {
  const Call* worst = fork.branches[0].innermost;
  for (const CoroutineStack& branch : std::span(fork.branches, fork.count).subspan(1)) {
    const Call& call = *branch.innermost;
    if (worst->outcome == Outcome::failed) break;
    if (call.outcome == Outcome::failed || worst->outcome == Outcome::done) worst = &call;
  }
  return *worst;
}

void fail_call(Call& call, Outcome outcome, std::string_view why, std::exception_ptr exception) {
  call.outcome = outcome;
  if (outcome == Outcome::failed)
    call.fault = make_fault(describe(this_fiber().current->job), why, std::move(exception));
}

void drop_task(TaskPromiseBase& promise) noexcept {
  Fiber& self = this_fiber();
  if (auto* const doomed = static_cast<TaskPromiseBase**>(self.coroutine_state)) {
    promise.next_doomed = std::exchange(*doomed, &promise);
    return;
  }
  promise.next_doomed = nullptr;
  TaskPromiseBase* doomed = &promise;
  self.coroutine_state = &doomed;
  while (TaskPromiseBase* const next = doomed) {
    doomed = next->next_doomed;
    std::coroutine_handle<>::from_address(next->frame).destroy();
  }
  self.coroutine_state = nullptr;
}

void abort_empty_task() {
  abort_with(Misuse::no_value,
             {describe(this_fiber().current->job), " awaits or launches a Task that is empty, or has ",
              "been started before. Call the coroutine again for another."});
}

}  // namespace weft::detail
