#include "flow/claims.hpp"

#include <mutex>
#include <utility>

#include "flow/completion.hpp"
#include "flow/spoilage.hpp"
#include "scheduler/listener.hpp"
#include "scheduler/thread.hpp"

namespace weft::detail {
namespace {

void for_each_resource(const Claim& claim, const auto& visit) {
  const ResourceState* last = nullptr;
  for (const Use& use : claim.uses) {
    if (std::exchange(last, use.resource) != use.resource) visit(*use.resource);
  }
}

}  // namespace

void JobFollower::follow(const Ref<Claim>& earlier) const {
  if (earlier->is_over()) return;
  const std::lock_guard lock(earlier->lock);
  if (earlier->job == nullptr || (own != nullptr && std::exchange(earlier->last_follower, own) == own))
    return;
  order_after(*earlier->job, resource);
}

Ref<Claim> JobFollower::join(std::span<const Ref<Claim>> earlier) const {
  auto& gather = make_pooled<Completion>(destroy_pooled_as<Completion, Counted>);
  const auto makers_reference = Ref<Completion>::adopt(&gather);
  gather.kind = Completion::Kind::gather;
  gather.group = &gather;
  gather.claim = Ref<Claim>::adopt(&make_pooled<Claim>());
  gather.claim->job = &gather;
  tell_listener([&](Listener& listener) { listener.submitted(this_fiber(), &gather); });
  Linker linker(gather);
  const auto link_to = [&](Completion& job, const char* name) {
    gather.claim->name = job.kind == Completion::Kind::gather ? job.claim->name : job.name;
    linker.add(&job, Waiting::for_order, name);
  };
  const JobFollower follower{gather.claim.get(), resource, link_to};
  for (const Ref<Claim>& user : earlier) follower.follow(user);
  if (linker.close()) Releaser(this_fiber()).release(gather);
  return gather.claim;
}

void enter_claim(Completion& job, OrderAfter order_after) {
  try_enter_claim(job, order_after, [] { return true; });
}

// It holds all its resources at once, or two jobs could each come first on one of them.
bool try_enter_claim(Completion& job, OrderAfter order_after, FunctionRef<bool()> may_enter) {
  Claim& claim = *job.claim;
  claim.normalize();
  for_each_resource(claim, [](ResourceState& resource) { resource.lock.lock(); });
  claim.job = &job;
  claim.epoch = current_epoch;
  for (const Use& use : claim.uses) {
    const JobFollower follower{&claim, use.resource->name.c_str(), order_after};
    use.resource->users.find_conflicts(use.interval, use.writes != 0, follower);
  }
  const bool enters = may_enter();
  // On each resource the reads come before the writes, which replace them where they overlap.
  for (const Use& use : enters ? std::span(claim.uses) : std::span<Use>()) {
    use.resource->users.add(use.interval, use.writes != 0, job.claim);
    if (!use.resource->has_users) use.resource->has_users = true;
  }
  for_each_resource(claim, [](ResourceState& resource) { resource.lock.unlock(); });
  return enters;
}

// A use that conflicts with it has to ask whether it is over, and so has a tracker before it forgets it.
bool try_take_over_claim(Completion& job, const Ref<Claim>& claim) {
  const std::lock_guard lock(claim->lock);
  const Epoch epoch = current_epoch;  // Read first, so that it is not later than that of a follower.
  std::uint8_t unobserved = Claim::finished_bit;
  if (!claim->state.compare_exchange_strong(unobserved, 0)) return false;
  claim->job = &job;
  claim->epoch = epoch;
  claim->cancelled_at = 0;
  claim->met_spoiled_data = false;
  job.claim = claim;
  return true;
}

void note_cancel(Claim& claim) {
  Epoch not_yet = 0;
  if (claim.cancelled_at == 0) claim.cancelled_at.compare_exchange_strong(not_yet, ++current_epoch);
}

Verdict consult_marks(Completion& job) {
  Claim& claim = *job.claim;
  if (marked_resources == 0 || !has_marks(claim.uses)) return {};
  Verdict verdict = verdict_from_data({claim, claim.uses, job.name});
  claim.met_spoiled_data = verdict.outcome != Outcome::done;
  if (!claim.met_spoiled_data) erase_lapsed_marks(claim);
  return verdict;
}

void retire_claim(Completion& job, const Verdict& verdict, bool ran, FunctionRef<void()> publish) {
  Claim& claim = *job.claim;
  // A graph marks node by node.
  if (verdict.outcome != Outcome::done && claim.graph == 0)
    spoil({claim, claim.uses, job.name}, verdict, ran);
  const std::lock_guard lock(claim.lock);
  claim.job = nullptr;
  publish();
  claim.state.fetch_or(Claim::finished_bit);
}

}  // namespace weft::detail
