#include "weft/resource.hpp"

#include <cstdlib>
#include <mutex>
#include <string>
#include <utility>

#include "base/name.hpp"
#include "base/report.hpp"
#include "flow/data/deadlock.hpp"
#include "flow/data/ordering.hpp"
#include "scheduler/hooks/hooks.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft {
namespace detail {
namespace {

constinit Atomic<std::uint32_t> resources_made{0};

constinit SpinLock all_resources_lock;
constinit ResourceState* newest_resource = nullptr;

std::string describe_part(const ResourceState& resource, Interval interval = {}) {
  std::string whole = named("resource", resource.name.c_str());
  if (interval.begin == 0 && interval.end == Interval().end) return whole;
  return join_text({"[", std::to_string(interval.begin), ", ", std::to_string(interval.end), ") of ", whole});
}

// The unfinished jobs that such a use would have to wait for.
PoolVector<Rival> find_rivals(ResourceState& resource, Interval interval, bool writes) {
  PoolVector<Rival> rivals;
  if (!resource.has_users) return rivals;
  const auto note = [&](Completion& job, const char* name) {
    rivals.push_back({Ref<Completion>::share(&job), name});
  };
  const JobFollower follower{nullptr, &resource, note};
  const std::lock_guard lock(resource.lock);
  if (resource.users.is_idle()) resource.has_users = false;
  resource.users.find_conflicts(interval, writes, follower);
  return rivals;
}

std::string describe_rival(const Completion& job) {
  return named(job.access_set->graph != 0 ? "graph run" : "job",
               job.kind == Completion::Kind::gather ? job.access_set->name : job.name, job.origin.parent);
}

/// Lists users that between them end only when all have.
struct LastUsers {
  void follow(const Ref<AccessSet>& user) { users.push_back(user); }
  static Ref<AccessSet> join(std::span<const Ref<AccessSet>>) { std::abort(); }

  PoolVector<Ref<AccessSet>> users;
};

enum class Standing { declared, undeclared, outside_any_job };

Standing standing_of(const Job* job, ResourceState& resource, Interval interval, bool writes) {
  if (job == nullptr) return Standing::outside_any_job;
  bool is_declared = false;
  const Access last = for_each_lender(job->access, [&](const Declarations& list, std::uint32_t node) {
    is_declared = is_declared || list.allows(node, {&resource, interval, resource.number, 0, writes});
  });
  if (is_declared) return Standing::declared;
  return last.as_outside_code ? Standing::outside_any_job : Standing::undeclared;
}

// One wrong loop body would otherwise warn once for each item.
void warn_of_access(ResourceState& resource, const std::string& text) {
  constexpr unsigned most_warnings = 100;
  const unsigned count = ++resource.access_warnings;
  if (count > most_warnings) {
    resource.access_warnings = most_warnings;
    return;
  }
  warn(Misuse::undeclared_access,
       {text, count == most_warnings ? " This is the last such warning for it." : ""});
}

void for_each_locked_resource(const auto& visit) {
  const std::lock_guard list_lock(all_resources_lock);
  for (ResourceState* resource = newest_resource; resource != nullptr; resource = resource->previous) {
    const std::lock_guard lock(resource->lock);
    visit(*resource);
  }
}

void wait_for_users(ResourceState& resource, const char* deed) {
  if (is_work_abandoned()) return;
  // They may schedule more.
  for (PoolVector<Rival> rivals; !(rivals = find_rivals(resource, {}, true)).empty();) {
    if (const auto deadlock = await_rivals(this_fiber(), rivals)) {
      abort_with(Misuse::resource_in_use,
                 {describe_part(resource), " is ", deed, ", but cannot wait for its users: ", *deadlock,
                  ". Do that once they have finished."});
    }
  }
}

}  // namespace

ResourceState::ResourceState(std::string_view text)
    : Counted([](Counted& state) { delete static_cast<ResourceState*>(&state); }),
      name(text),
      number(++resources_made) {
  const std::lock_guard guard(all_resources_lock);
  previous = std::exchange(newest_resource, this);
  if (previous != nullptr) previous->next = this;
}

ResourceState::~ResourceState() {
  if (has_marks) --marked_resources;
  const std::lock_guard guard(all_resources_lock);
  if (previous != nullptr) previous->next = next;
  (next != nullptr ? next->previous : newest_resource) = previous;
}

void forget_finished_users() {
  PoolVector<Mark> removed;
  for_each_locked_resource([&](ResourceState& resource) {
    if (!resource.users.is_idle()) return;
    resource.has_users = false;
    resource.spoiled.forget_the_past(removed);
    resource.update_has_marks();
  });
}

void forget_all_users() {
  for_each_locked_resource([](ResourceState& resource) {
    LastUsers observed;  // So that no graph takes over an access set that is no longer entered.
    resource.users.find_conflicts({}, true, observed);
    resource.users = {};
  });
  forget_finished_users();
}

}  // namespace detail

Region::Region(const Resource& resource)
    : resource_(resource.state_.get()), number_(resource_ != nullptr ? resource_->number : 0) {}

Resource::Resource(std::string_view name)
    : state_(detail::Ref<detail::ResourceState>::adopt(new detail::ResourceState(name))) {}

Resource& Resource::operator=(Resource&& other) noexcept {
  if (this == &other) return *this;
  wait_to_destroy();
  Resource replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

Resource::~Resource() {
  if (detail::is_work_abandoned()) static_cast<void>(state_.disown());  // Jobs may still be running.
  if (!state_) return;
  wait_to_destroy();
  detail::PoolVector<detail::Mark> removed;
  const std::lock_guard lock(state_->lock);
  state_->spoiled.abandon(removed);
  state_->update_has_marks();
}

void Resource::wait_to_destroy() const {
  if (state_) detail::wait_for_users(*state_, "destroyed or assigned to");
}

void Resource::wait_to_move() const {
  using namespace detail;
  if (!state_ || !state_->has_users) return;
  if (standing_of(this_fiber().current->job, *state_, {}, true) != Standing::declared)
    wait_for_users(*state_, "moved from");
}

Region Resource::range(std::size_t begin, std::size_t end) const {
  Region region(*this);
  if (begin <= end) {
    region.interval_ = {begin, end};
  } else if (state_) {
    detail::warn_of_access(*state_,
                           "The range " + detail::describe_part(*state_, {begin, end}) +
                               " ends before it begins, so it stands for the whole. Pass (begin, end).");
  }
  return region;
}

void Resource::reset() {
  const detail::Checkpoints checkpoints;
  if (!state_) return;
  detail::PoolVector<detail::Mark> removed;
  const std::lock_guard lock(state_->lock);
  detail::LastUsers last;
  if (!state_->users.is_idle()) state_->users.find_conflicts({}, true, last);
  state_->spoiled.reset(std::move(last.users), removed);
  state_->update_has_marks();
}

void Resource::check_use(detail::Interval interval, bool writes) const {
  using namespace detail;
  checkpoint({writes ? "writes resource" : "reads resource", state_ ? state_->name.c_str() : nullptr});
  if (!outline.checks_access || !state_ || interval.begin >= interval.end) return;
  const Job* const job = this_fiber().current->job;
  const Standing standing = standing_of(job, *state_, interval, writes);
  if (standing == Standing::declared) return;
  const auto rivals =
      standing == Standing::outside_any_job ? find_rivals(*state_, interval, writes) : PoolVector<Rival>();
  if (standing == Standing::outside_any_job && rivals.empty()) return;

  const char* const verb = writes ? "writes" : "reads";
  const std::string use = join_text({describe(job), " ", verb, " ", describe_part(*state_, interval)});
  warn_of_access(*state_,
                 !rivals.empty()
                     ? join_text({use, " while ", describe_rival(*rivals.front().job),
                                  ", which has declared it, is unfinished. Wait for that first."})
                     : join_text({use, " without having declared it. Add it to the job's `", verb, "`."}));
}

void Resource::check_bounds(detail::Interval interval, std::size_t size) const {
  if (interval.begin <= interval.end && interval.end <= size) return;
  detail::abort_with(detail::Misuse::no_value,
                     {describe(detail::this_fiber().current->job), " asks for ",
                      state_ ? detail::describe_part(*state_, interval) : "a part of a moved-from resource",
                      ", which has ", std::to_string(size), " elements. Keep begin <= end <= size."});
}

}  // namespace weft
