#include "flow/data/spoiling.hpp"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/name.hpp"
#include "base/report.hpp"
#include "flow/data/resource_state.hpp"
#include "scheduler/job/group_state.hpp"

namespace weft::detail {
namespace {

using Reasons = PoolVector<Reason>;

// Without a limit, many failures and many users would cost their product. Past it, data that was only left
// unwritten may count as whole before the last of its causes has ended.
constexpr std::size_t most_reasons = 16;

constinit SpinLock fault_causes_lock;

int gravity_of(const Reason& reason) {
  return reason.fault.get() != nullptr ? 2 : reason.cause->ended_at == for_good ? 1 : 0;
}

// The first of the gravest is kept in front.
void add_reason(Reasons& reasons, const Reason& reason) {
  const auto is_known = [&](const Reason& known) { return known.cause.get() == reason.cause.get(); };
  if (std::ranges::any_of(reasons, is_known)) return;
  if (reasons.empty() || gravity_of(reason) > gravity_of(reasons.front())) {
    reasons.insert(reasons.begin(), reason);
  } else if (reasons.size() < most_reasons) {
    reasons.push_back(reason);
  }
}

// The run that it is, if it is one, and those that it is nested in.
void for_each_run(const AccessSet& access_set, const auto& visit) {
  if (access_set.graph == 0) return;
  visit(access_set);
  for_each_lender(access_set.lender, [&](const Declarations& list, std::uint32_t) {
    if (list.holder->graph != 0) visit(*list.holder);
  });
}

PoolVector<RunId> runs_of(const AccessSet& access_set) {
  PoolVector<RunId> runs;
  for_each_run(access_set, [&](const AccessSet& run) { runs.push_back({run.graph, run.turn}); });
  return runs;
}

bool has_run_before(std::span<const RunId> runs, const AccessSet& run) {
  return std::ranges::any_of(runs, [&](RunId id) { return id.is_before(run); });
}

bool is_from_an_earlier_run(const Mark& mark, const Cause& cause, const AccessSet& access_set) {
  bool found = false;
  for_each_run(access_set, [&](const AccessSet& run) {
    found = found || has_run_before(mark.runs, run) || has_run_before(cause.runs, run);
  });
  return found;
}

struct Spoiled {
  Reasons reasons;
  const ResourceState* resource = nullptr;  // The first.
};

Spoiled find_spoiled(const DataUser& user) {
  Spoiled found;
  const Epoch epoch = user.access_set.epoch;
  for (const Use& use : user.uses) {
    ResourceState& resource = *use.resource;
    if (!resource.has_marks) continue;
    const std::lock_guard lock(resource.lock);
    std::size_t met = 0;
    resource.spoiled.for_each(use.interval, epoch, [&](const Mark& mark) {
      if (mark.left_at <= user.sees_marks_after) return true;
      for (const Reason& reason : mark.reasons) {
        if (epoch >= reason.cause->ended_at || is_from_an_earlier_run(mark, *reason.cause, user.access_set))
          continue;
        add_reason(found.reasons, reason);
        if (found.resource == nullptr) found.resource = &resource;
        ++met;
      }
      return met < most_reasons ||
             (found.reasons.front().fault.get() == nullptr && resource.spoiled.has_failures());
    });
  }
  return found;
}

// Once for each cause, to a job that was scheduled when it could have known.
void warn_of_surprise(const DataUser& user, const Spoiled& spoiled) {
  const auto is_news = [&](const Reason& reason) {
    return user.access_set.epoch >= reason.cause->began_at && !reason.cause->has_warned.exchange(true);
  };
  if (std::ranges::count_if(spoiled.reasons, is_news) == 0) return;
  const std::string own = named("resource", spoiled.resource->name.c_str());
  std::string story, to_reset;
  const auto add_once = [](std::string& list, const char* separator, const std::string& item) {
    if (list.find(item) == std::string::npos) list += (list.empty() ? "" : separator) + item;
  };
  for (const auto& [cause, fault] : spoiled.reasons) {
    if (cause->writer.empty()) continue;
    add_once(
        story, "; ",
        cause->writer + (fault.get() != nullptr ? " failed: " + fault.get()->text : " was cancelled midway"));
    add_once(to_reset, " and ", cause->has_lost_its_resource ? own : cause->resource);
  }
  warn(Misuse::spoiled_resource, {named("job", user.name), " is skipped, because ", own, " is spoiled: ",
                                  story, ". Make the data whole again, and call reset() on ", to_reset, "."});
}

// Why a writer has been skipped. Nothing, if the failure that it has taken on has spoiled no data yet.
Reasons reasons_to_pass_on(const DataUser& user, const JobResult& result, Epoch now) {
  Reasons reasons = find_spoiled(user).reasons;
  const Epoch cancelled_at = user.access_set.cancelled_at;
  if (result.fault) {
    const auto is_its_own = [&](const Reason& reason) { return reason.fault.get() == result.fault.get(); };
    if (std::ranges::any_of(reasons, is_its_own)) return reasons;
    const KeptFault fault(result.fault);
    const std::lock_guard lock(fault_causes_lock);
    for (const Ref<Counted>& counted : result.fault->causes) {
      auto& cause = static_cast<Cause&>(*counted);
      if (user.access_set.epoch < cause.ended_at) add_reason(reasons, {Ref<Cause>::share(&cause), fault});
    }
  } else if (reasons.empty() || cancelled_at != 0) {
    auto cancel = Ref<Cause>::adopt(&make_pooled<Cause>());
    cancel->ended_at = cancel->began_at = cancelled_at != 0 ? cancelled_at : now;
    add_reason(reasons, {std::move(cancel), {}});
  }
  return reasons;
}

Ref<Cause> make_cause(const DataUser& user, const Use& use, const JobResult& result, Epoch now) {
  auto cause = Ref<Cause>::adopt(&make_pooled<Cause>());
  cause->writer = result.fault ? result.fault->source : named("job", user.name);
  cause->resource = named("resource", use.resource->name.c_str());
  cause->interval = use.interval;
  cause->began_at = now;
  cause->runs = runs_of(user.access_set);
  return cause;
}

// A graph's mark must speak for one that it replaces, even for reasons that the graph does not heed. And if
// others have spoiled the data, that must go on stopping its later runs.
void take_over_reasons(Mark& mark, const Mark& old, const DataUser& user) {
  const AccessSet& access_set = user.access_set;
  if (access_set.epoch >= old.reset_at) return;
  const bool is_of_this_run = user.sees_marks_after != 0 && old.left_at > user.sees_marks_after;
  for (const Reason& reason : old.reasons) {
    if (access_set.epoch >= reason.cause->ended_at) continue;
    add_reason(mark.reasons, reason);
    if (!is_of_this_run && !is_from_an_earlier_run(old, *reason.cause, access_set)) mark.runs.clear();
  }
}

// Calls `change(use, ranges, removed)` for each use that writes, under its resource's lock.
void change_written(std::span<const Use> uses, const auto& change) {
  PoolVector<Mark> removed;
  for (const Use& use : uses) {
    if (use.writes == 0) continue;
    const std::lock_guard lock(use.resource->lock);
    change(use, use.resource->spoiled, removed);
    use.resource->update_has_marks();
  }
}

}  // namespace

bool has_marks(std::span<const Use> uses) {
  return marked_resources != 0 &&
         std::ranges::any_of(uses, [](const Use& use) { return use.resource->has_marks.load(); });
}

JobResult result_from_data(const DataUser& user) {
  const Spoiled spoiled = find_spoiled(user);
  if (spoiled.reasons.empty()) return {};
  warn_of_surprise(user, spoiled);
  Fault* const fault = spoiled.reasons.front().fault.get();
  return {fault != nullptr ? Outcome::failed : Outcome::cancelled, FaultRef::share(fault)};
}

void spoil(const DataUser& user, const JobResult& result, bool ran) {
  if (std::ranges::none_of(user.uses, [](const Use& use) { return use.writes != 0; })) return;
  // The data is untouched, and those behind it that are in the group have been cancelled themselves.
  if (!ran && result.outcome == Outcome::cancelled && is_group_cancelled(user.access_set.job->origin)) return;
  const Epoch now = ++current_epoch;
  const Reasons passed_on = ran ? Reasons() : reasons_to_pass_on(user, result, now);
  const bool lacks_its_failure =
      result.fault && (passed_on.empty() || passed_on.front().fault.get() == nullptr);
  const bool is_cause = ran || (lacks_its_failure && !user.access_set.met_spoiled_data);
  const KeptFault fault(result.fault);
  std::vector<Ref<Counted>> causes;
  change_written(user.uses, [&](const Use& use, SpoiledRanges& ranges, PoolVector<Mark>& removed) {
    Mark mark{use.interval, passed_on, runs_of(user.access_set), now};
    if (is_cause) {
      const Ref<Cause> cause = make_cause(user, use, result, now);
      ranges.add_cause(cause, user.access_set.epoch);
      add_reason(mark.reasons, {cause, fault});
      if (ran && causes.size() < most_reasons) causes.push_back(Ref<Counted>::share(cause.get()));
    }
    if (!ran && user.access_set.graph != 0)
      ranges.for_each_unwritten(use.interval, [&](const Mark& old) { take_over_reasons(mark, old, user); });
    ranges.add(std::move(mark), user.access_set.epoch, ran, removed);
  });
  if (!result.fault) return;
  const std::lock_guard lock(fault_causes_lock);
  if (result.fault->causes.empty()) result.fault->causes = std::move(causes);
}

void erase_lapsed_marks(const AccessSet& access_set) {
  change_written(access_set.uses, [&](const Use& use, SpoiledRanges& ranges, PoolVector<Mark>& removed) {
    ranges.erase_if(
        use.interval, [&](const Mark& mark) { return access_set.epoch >= mark.lapses_at(); }, removed);
  });
}

void mend(const AccessSet& run, const Declarations& written) {
  const ResourceState* last = nullptr;
  change_written(written.uses, [&](const Use& use, SpoiledRanges& ranges, PoolVector<Mark>& removed) {
    ranges.erase_if(use.interval, [&](const Mark& mark) { return has_run_before(mark.runs, run); }, removed);
    if (std::exchange(last, use.resource) == use.resource) return;
    ranges.end_causes_if(run.epoch, [&](const Cause& cause) {
      return has_run_before(cause.runs, run) &&
             written.allows(0, {use.resource, cause.interval, use.number, 0, true});
    });
  });
}

}  // namespace weft::detail
