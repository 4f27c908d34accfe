#include "weft/resource.hpp"

#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/report.hpp"
#include "flow/claims.hpp"
#include "scheduler/core.hpp"
#include "scheduler/seam.hpp"
#include "scheduler/thread.hpp"

namespace weft {
namespace detail {
namespace {

constinit Atomic<std::uint64_t> resources_made{0};

std::string describe_part(const ResourceState& resource, Interval interval = {}) {
  std::string whole = named("resource", resource.name.c_str());
  if (interval.begin == 0 && interval.end == Interval().end) return whole;
  return join_text({"[", std::to_string(interval.begin), ", ", std::to_string(interval.end), ") of ", whole});
}

// An unfinished job that such a use would have to wait for.
std::optional<std::string> find_rival(ResourceState& resource, Interval interval, bool writes) {
  std::optional<std::string> rival;
  if (!may_be_claimed(resource)) return rival;
  const auto lock = lock_resources();
  resource.users.find_conflicts(interval, writes, [&](const Ref<Claim>& user) {
    if (!rival) rival = named(user->graph != nullptr ? "graph run" : "job", user->job->name);
  });
  return rival;
}

enum class Standing { declared, undeclared, outside_any_job };

Standing standing_of(const Job* job, const ResourceState& resource, Interval interval, bool writes) {
  if (job == nullptr) return Standing::outside_any_job;
  for (Access access = job->access;;) {
    if (access.as_outside_code) return Standing::outside_any_job;
    const auto* const list = static_cast<const Declarations*>(access.declarations);
    if (list == nullptr) return Standing::undeclared;
    if (list->allows(access.node, resource, interval, writes)) return Standing::declared;
    access = list->lender;
  }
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

void retire(ResourceState& resource) {
  if (const auto user = find_rival(resource, {}, true)) {
    abort_with(Misuse::resource_in_use, {describe_part(resource), " is destroyed while ", *user,
                                         ", which has declared it, is unfinished. Wait for that first."});
  }
  std::unique_lock lock(claims_lock);
  resource.has_lasting_marks = false;
  const Spoilage marks = resource.forget_the_past();
  lock.unlock();
}

}  // namespace

ResourceState::ResourceState(std::string_view text)
    : Counted([](Counted& state) { delete static_cast<ResourceState*>(&state); }),
      name(text),
      number(++resources_made) {}

Spoilage ResourceState::forget_the_past() {
  users.clear();
  if (has_lasting_marks || !has_marks) return {};
  has_marks = false;
  --marked_resources;
  return std::exchange(spoilage, {});
}

}  // namespace detail

Region::Region(const Resource& resource) : resource_(resource.state_.get()) {}

Resource::Resource(std::string_view name)
    : state_(detail::Ref<detail::ResourceState>::adopt(new detail::ResourceState(name))) {}

Resource& Resource::operator=(Resource&& other) noexcept {
  Resource replaced(std::move(other));
  std::swap(state_, replaced.state_);
  return *this;
}

Resource::~Resource() {
  if (state_) detail::retire(*state_);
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
  auto lock = detail::lock_resources();
  ++state_->resets;
  state_->has_lasting_marks = false;
  const detail::Spoilage marks =
      state_->unfinished_uses == 0 ? state_->forget_the_past() : detail::Spoilage();
  lock.unlock();
}

void Resource::check_use(detail::Interval interval, bool writes) const {
  using namespace detail;
  checkpoint({writes ? "writes resource" : "reads resource", state_ ? state_->name.c_str() : nullptr});
  if (!outline.checks_access || !state_ || interval.begin >= interval.end) return;
  const Job* const job = this_fiber().frame->job;
  const Standing standing = standing_of(job, *state_, interval, writes);
  if (standing == Standing::declared) return;
  const auto rival =
      standing == Standing::outside_any_job ? find_rival(*state_, interval, writes) : std::nullopt;
  if (standing == Standing::outside_any_job && !rival) return;

  const char* const verb = writes ? "writes" : "reads";
  const std::string use = join_text({describe(job), " ", verb, " ", describe_part(*state_, interval)});
  warn_of_access(*state_,
                 rival ? join_text({use, " while ", *rival,
                                    ", which has declared it, is unfinished. Wait for that first."})
                       : join_text({use, " without having declared it. Add it to the job's `", verb, "`."}));
}

void Resource::check_bounds(detail::Interval interval, std::size_t size) const {
  if (interval.begin <= interval.end && interval.end <= size) return;
  detail::abort_with(detail::Misuse::no_value,
                     {describe(detail::this_fiber().frame->job), " asks for ",
                      state_ ? detail::describe_part(*state_, interval) : "a part of a moved-from resource",
                      ", which has ", std::to_string(size), " elements. Keep begin <= end <= size."});
}

}  // namespace weft
