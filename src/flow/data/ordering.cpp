#include "flow/data/ordering.hpp"

#include <mutex>
#include <utility>

#include "flow/completion/edges.hpp"
#include "flow/data/spoiling.hpp"
#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/thread.hpp"

namespace weft::detail {
namespace {

void for_each_resource(std::span<const Use> uses, const auto& visit) {
  const ResourceState* last = nullptr;
  for (const Use& use : uses) {
    if (std::exchange(last, use.resource) != use.resource) visit(*use.resource);
  }
}

void report_uses(const Completion& job) {
  tell_observer([&](Observer& observer) {
    for (const Use& use : job.access_set->uses) observer.declares(&job, data_use_of(use));
  });
}

// It holds all its resources at once, or two jobs could each come first on one of them.
bool enter_if(Completion& job, OrderAfter order_after, const auto& may_enter) {
  AccessSet& access_set = *job.access_set;
  access_set.normalize();
  const std::span<const Use> uses = access_set.uses;
  for_each_resource(uses, [](ResourceState& resource) { resource.lock.lock(); });
  access_set.job = &job;
  access_set.epoch = current_epoch;
  JobFollower follower{&access_set, nullptr, order_after};
  for (const Use& use : uses) {
    follower.resource = use.resource;
    use.resource->users.find_conflicts(use.interval, use.writes != 0, std::as_const(follower));
  }
  const bool enters = may_enter();
  if (enters) report_uses(job);
  // On each resource the reads come before the writes, which replace them where they overlap.
  for (const Use& use : enters ? uses : std::span<const Use>()) {
    ResourceState& resource = *use.resource;
    resource.users.add(use.interval, use.writes != 0, job.access_set);
    if (!resource.has_users) resource.has_users = true;
  }
  for_each_resource(uses, [](ResourceState& resource) { resource.lock.unlock(); });
  return enters;
}

}  // namespace

DataUse data_use_of(const Use& use) {
  return {use.resource, use.resource->name.c_str(), use.interval.begin, use.interval.end, use.writes != 0};
}

void JobFollower::follow(const Ref<AccessSet>& earlier) const {
  if (earlier->is_over()) return;
  const std::lock_guard lock(earlier->lock);
  if (earlier->job == nullptr || (own != nullptr && std::exchange(earlier->last_follower, own) == own))
    return;
  order_after(*earlier->job, resource != nullptr ? resource->name.c_str() : nullptr);
}

Ref<AccessSet> JobFollower::join(std::span<const Ref<AccessSet>> earlier) const {
  auto& gather = make_pooled<Completion>(destroy_pooled_as<Completion, Counted>);
  const auto makers_reference = Ref<Completion>::adopt(&gather);
  gather.kind = Completion::Kind::gather;
  gather.access_set = Ref<AccessSet>::adopt(&make_pooled<AccessSet>());
  gather.access_set->job = &gather;
  tell_observer([&](Observer& observer) { observer.submitted(this_fiber(), &gather); });
  Linker linker(gather);
  const auto link_to = [&](Completion& job, const char* name) {
    // A copy, since the join may outlive that job and its plugin.
    const char* const text = job.kind == Completion::Kind::gather ? job.access_set->name : job.name;
    if (text != nullptr && gather.access_set->name == nullptr)
      gather.access_set->name = std::string_view(text);
    linker.add(&job, Waiting::for_order, name);
  };
  const JobFollower follower{gather.access_set.get(), resource, link_to};
  for (const Ref<AccessSet>& user : earlier) follower.follow(user);
  if (linker.close()) {  // They have all finished, and nothing can depend on it yet.
    retire_access_set(gather, {}, false, [] {});
    gather.release();
  }
  return gather.access_set;
}

void enter_access_set(Completion& job, OrderAfter order_after) {
  enter_if(job, order_after, [] { return true; });
}

bool try_enter_access_set(Completion& job, OrderAfter order_after, FunctionRef<bool()> may_enter) {
  return enter_if(job, order_after, may_enter);
}

// A use that conflicts with it has to ask whether it is over, and so has a tracker before it forgets it.
bool try_take_over_access_set(Completion& job, const Ref<AccessSet>& access_set) {
  const std::lock_guard lock(access_set->lock);
  const Epoch epoch = current_epoch;  // Read first, so that it is not later than that of a follower.
  std::uint8_t unobserved = AccessSet::finished_bit;
  if (!access_set->state.compare_exchange_strong(unobserved, 0)) return false;
  access_set->job = &job;
  access_set->epoch = epoch;
  access_set->cancelled_at = 0;
  access_set->met_spoiled_data = false;
  job.access_set = access_set;
  report_uses(job);
  return true;
}

void note_cancel(AccessSet& access_set) {
  Epoch not_yet = 0;
  if (access_set.cancelled_at == 0) access_set.cancelled_at.compare_exchange_strong(not_yet, ++current_epoch);
}

JobResult consult_marks(Completion& job) {
  AccessSet& access_set = *job.access_set;
  if (marked_resources == 0 || !has_marks(access_set.uses)) return {};
  JobResult result = result_from_data({access_set, access_set.uses, job.name});
  access_set.met_spoiled_data = result.outcome != Outcome::done;
  // A graph's run leaves that to its end, since the run before may still need them.
  if (!access_set.met_spoiled_data && access_set.graph == 0) erase_lapsed_marks(access_set);
  return result;
}

void retire_access_set(Completion& job, const JobResult& result, bool ran, FunctionRef<void()> publish) {
  AccessSet& access_set = *job.access_set;
  // A graph marks node by node.
  if (result.outcome != Outcome::done && access_set.graph == 0)
    spoil({access_set, access_set.uses, job.name}, result, ran);
  const std::lock_guard lock(access_set.lock);
  access_set.job = nullptr;
  publish();
  access_set.state.fetch_or(AccessSet::finished_bit);
}

}  // namespace weft::detail
