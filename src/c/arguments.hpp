// Checking what a C caller passes, and where it calls from. Each check gives WEFT_OK, or an explained error.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>

#include "c/errors.hpp"
#include "scheduler/job/thread.hpp"
#include "scheduler/registry/registry.hpp"
#include "weft/event.hpp"
#include "weft/group.hpp"
#include "weft/name.hpp"
#include "weft/priority.hpp"
#include "weft/resource.hpp"
#include "weft/thread_queue.hpp"

// NOLINTBEGIN(readability-identifier-naming): C's names.
struct weft_resource : weft::Resource {
  using Resource::Resource;
};

struct weft_thread_queue : weft::ThreadQueue {
  weft_thread_queue(const char* name, uint32_t flags);

  const weft::detail::Thread* const owner;
  const std::shared_ptr<weft::Event> stop;  // Shared with a serve(), which may outlast the queue.
};

struct weft_group : weft::Group {
  using Group::Group;
};
// NOLINTEND(readability-identifier-naming)

namespace weft::detail::c {

weft_status check_size(std::size_t size);
WEFT_COLD weft_status resize_options(const void* given, std::size_t given_size, void* known,
                                     std::size_t known_size);

/// The caller's options, as this version of the library has them. The caller may have been built with
/// another.
template <class Options>
class Sized {
  // With padding at its end, an old program's garbage would show up in the next field to be added.
  static_assert(std::has_unique_object_representations_v<Options>);

 public:
  explicit Sized(const Options* given) : options_(given != nullptr ? given : &defaults) {
    if (options_->size != sizeof(Options)) [[unlikely]] {
      status_ = resize_options(given, given->size, &resized_, sizeof(Options));
      options_ = &resized_;
    }
  }
  Sized(const Sized&) = delete;
  Sized& operator=(const Sized&) = delete;

  weft_status status() const { return status_; }
  const Options& operator*() const { return *options_; }
  const Options* operator->() const { return options_; }

 private:
  static constexpr Options defaults = [] {
    Options options{};
    options.size = sizeof(Options);
    return options;
  }();

  const Options* options_;
  weft_status status_ = WEFT_OK;
  Options resized_;
};

/// A copy that lasts as long as the process, if one can be had without a lock or the cache has room for it.
const char* cached_name(const char* name);

/// A copy that lasts as long as the process. Other languages' strings seldom outlive the call.
const char* lasting_name(const char* name);

/// A job's name. However many there are, only a bounded number outlive their jobs.
inline Name job_name(const char* name) {
  const char* const lasting = name != nullptr ? cached_name(name) : nullptr;
  return lasting != nullptr || name == nullptr ? Name(lasting) : Name(std::string_view(name));
}

inline weft_status check_priority(weft_priority priority) {
  if (priority >= WEFT_PRIORITY_INHERIT && priority <= WEFT_PRIORITY_BACKGROUND) return WEFT_OK;
  return refuse_value("priority", priority, "one of WEFT_PRIORITY_*");
}

inline std::optional<Priority> priority_from(weft_priority priority) {
  static_assert(static_cast<int>(Priority::background) == WEFT_PRIORITY_BACKGROUND - WEFT_PRIORITY_HIGH);
  if (priority == WEFT_PRIORITY_INHERIT) return {};
  return static_cast<Priority>(priority - WEFT_PRIORITY_HIGH);
}

inline weft_status check_flags(uint32_t flags, uint32_t known) {
  return (flags & ~known) == 0 ? WEFT_OK
                               : refuse_value("flags", flags, "made of the flags that this call takes");
}

weft_status check_regions(const char* field, const weft_region* regions, std::size_t count);

inline Region region_from(const weft_region& region) {
  return region.end == 0 ? Region(*region.resource) : region.resource->range(region.begin, region.end);
}

/// Checks the fields that a job's options and a node's have in common.
template <class Options>
WEFT_ALWAYS_INLINE weft_status check_work_options(const Sized<Options>& options, uint32_t known_flags) {
  if (const weft_status error = options.status()) return error;
  if (const weft_status error = check_priority(options->priority)) return error;
  if (const weft_status error = check_flags(options->flags, known_flags)) return error;
  if (options->after_count != 0 && options->after == nullptr) return refuse_null("after");
  if (options->read_count == 0 && options->write_count == 0) return WEFT_OK;
  if (const weft_status error = check_regions("reads", options->reads, options->read_count)) return error;
  return check_regions("writes", options->writes, options->write_count);
}

WEFT_COLD weft_status refuse_no_scheduler();

inline weft_status require_scheduler() {
  return outline.slots != 0 && !process_flags.forked ? WEFT_OK : refuse_no_scheduler();
}

weft_status require_slot();
weft_status require_outside_jobs();

/// For a call that waits for `work`, or for something that is no group if that is null.
weft_status require_able_to_wait(const JobGroup* work);

}  // namespace weft::detail::c
