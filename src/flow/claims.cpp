#include "flow/claims.hpp"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "base/report.hpp"

namespace weft::detail {
namespace {

constinit Sequence last_sequence = 0;
constinit std::size_t unfinished_claims = 0;

// A graph's run that came alone, and that its resources have not been told of. A graph can have hundreds, and
// most runs end before anyone else has asked about one.
constinit Atomic<Claim*> unlisted_claim{nullptr};

void take_in_footprint(Claim& claim) {
  if (!claim.footprint) return;
  claim.uses.insert(claim.uses.end(), claim.footprint->uses.begin(), claim.footprint->uses.end());
}

// On each resource the reads come before the writes, which replace them where they overlap.
void list_with_resources(Claim& claim) {
  const auto user = Ref<Claim>::share(&claim);
  for (Use& use : claim.uses) {
    use.resource->users.add(use.interval, use.writes != 0, user);
    use.resets = use.resource->resets;
    ++use.resource->unfinished_uses;
  }
}

void list_unlisted_claim() {
  Claim* const claim = unlisted_claim;
  if (claim == nullptr) return;
  take_in_footprint(*claim);
  list_with_resources(*claim);
  unlisted_claim = nullptr;
}

void open_claim(Completion& job) {
  job.claim->job = &job;
  job.claim->sequence = ++last_sequence;
  ++unfinished_claims;
}

bool try_enter_alone(Completion& job) {
  const std::lock_guard lock(claims_lock);
  if (unfinished_claims != 0 || marked_resources != 0) return false;
  open_claim(job);
  job.claim->came_alone = true;
  unlisted_claim = job.claim.get();
  return true;
}

bool affects(const Spoil& spoil, const Claim& claim, const Use& use) {
  return spoil.verdict.outcome != Outcome::done && spoil.resets == use.resets &&
         claim.sequence <= spoil.horizon && (spoil.graph == nullptr || spoil.graph != claim.graph);
}

std::string spoiled_message(const Completion& job, const ResourceState& resource, const Spoil& spoil) {
  const Fault* const fault = spoil.verdict.fault.get();
  return join_text({named("job", job.name), " is skipped, because ", named("resource", resource.name.c_str()),
                    " is spoiled: its writer, ", named("job", spoil.writer),
                    fault != nullptr ? ", failed: " : ", was cancelled midway",
                    fault != nullptr ? fault->text : "",
                    ". Make the data whole again, and call reset() on the resource."});
}

Sequence horizon_of(const Claim& claim, const Verdict& verdict, bool ran) {
  if (claim.graph != nullptr && (ran || verdict.outcome == Outcome::failed)) return last_sequence;
  if (ran || verdict.outcome == Outcome::failed) return for_good;
  return claim.cancelled_at != 0 ? claim.cancelled_at : last_sequence;
}

void mark_written(const Claim& claim, const Verdict& verdict, bool ran, PoolVector<FaultRef>& displaced) {
  Spoil spoil{verdict,    horizon_of(claim, verdict, ran), last_sequence, 0, false, claim.job->name,
              claim.graph};
  for (const Use& use : claim.uses) {
    if (use.writes == 0) continue;
    ResourceState& resource = *use.resource;
    spoil.resets = use.resets;
    resource.spoilage.mark(use.interval, spoil, displaced);
    if (!resource.has_marks.exchange(true)) ++marked_resources;
    if (spoil.horizon == for_good && use.resets == resource.resets) resource.has_lasting_marks = true;
  }
}

}  // namespace

std::unique_lock<SpinLock> lock_resources() {
  std::unique_lock lock(claims_lock);
  list_unlisted_claim();
  return lock;
}

// In this order, since a claim is counted on its resources before it stops being unlisted.
bool may_be_claimed(const ResourceState& resource) {
  return unlisted_claim != nullptr || resource.unfinished_uses != 0;
}

void enter_claim(Completion& job, FunctionRef<void(Completion& earlier, const char* resource)> order_after) {
  Claim& claim = *job.claim;
  if (claim.footprint && claim.uses.empty() && try_enter_alone(job)) return;
  take_in_footprint(claim);
  claim.normalize();
  const auto lock = lock_resources();
  open_claim(job);
  for (const Use& use : claim.uses) {
    use.resource->users.find_conflicts(use.interval, use.writes != 0, [&](const Ref<Claim>& earlier) {
      if (std::exchange(earlier->last_follower, claim.sequence) == claim.sequence) return;
      order_after(*earlier->job, use.resource->name.c_str());
    });
  }
  list_with_resources(claim);
}

void forget_simulated_claims() {
  const std::lock_guard lock(claims_lock);
  unlisted_claim = nullptr;
  unfinished_claims = 0;
}

void note_cancel(Claim& claim) {
  const std::lock_guard lock(claims_lock);
  if (claim.cancelled_at == 0) claim.cancelled_at = last_sequence;
}

Verdict consult_marks(Completion& job) {
  Claim& claim = *job.claim;
  Verdict verdict;
  const auto is_marked = [](const Use& use) { return use.resource->has_marks.load(); };
  if (claim.came_alone || std::ranges::none_of(claim.uses, is_marked)) return verdict;

  std::string warning;
  std::unique_lock lock(claims_lock);
  for (const Use& use : claim.uses) {
    use.resource->spoilage.for_each(use.interval, [&](Spoil& spoil) {
      if (!affects(spoil, claim, use)) return;
      take_on(verdict, spoil.verdict);
      claim.cancelled_at = std::max(claim.cancelled_at, std::min(spoil.horizon, last_sequence));
      const bool is_surprise = claim.sequence > spoil.left_at && !std::exchange(spoil.warned, true);
      if (is_surprise && warning.empty()) warning = spoiled_message(job, *use.resource, spoil);
    });
  }
  lock.unlock();
  if (!warning.empty()) warn(Misuse::spoiled_resource, {warning});
  return verdict;
}

void retire_claim(Completion& job, const Verdict& verdict, bool ran, FunctionRef<void()> publish) {
  Claim& claim = *job.claim;
  PoolVector<Spoilage> stale_marks;
  PoolVector<FaultRef> displaced;
  const std::lock_guard lock(claims_lock);
  if (unlisted_claim == &claim) {
    unlisted_claim = nullptr;  // Nobody has come after it, and its marks would reach no further.
  } else if (verdict.outcome != Outcome::done) {
    mark_written(claim, verdict, ran, displaced);
  }
  --unfinished_claims;
  claim.job = nullptr;
  publish();
  for (const Use& use : claim.uses) {
    if (--use.resource->unfinished_uses != 0) continue;
    if (Spoilage marks = use.resource->forget_the_past(); marks.size() != 0)
      stale_marks.push_back(std::move(marks));
  }
}

}  // namespace weft::detail
