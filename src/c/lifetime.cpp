// Starting and stopping the scheduler, and asking about its threads.
#include <algorithm>
#include <atomic>
#include <forward_list>
#include <memory>
#include <memory_resource>
#include <tuple>

#include "base/immortal.hpp"
#include "c/arguments.hpp"
#include "scheduler/job/job.hpp"
#include "scheduler/registry/settings.hpp"
#include "weft/scheduler.hpp"

namespace weft::detail::c {
namespace {

constinit std::atomic<bool> is_started{false};  // From the start of weft_start to the end of weft_stop.
constinit std::atomic<Scheduler*> started_scheduler{nullptr};

class CallbackMemory : public std::pmr::memory_resource {
 public:
  explicit CallbackMemory(const weft_config& config) : config_(config) {}

  bool is_for(const weft_config& config) const {
    return std::tie(config.allocate, config.deallocate, config.context) ==
           std::tie(config_.allocate, config_.deallocate, config_.context);
  }

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    void* const block = config_.allocate(size, alignment, config_.context);
    if (block != nullptr) return block;
    abort_with(Misuse::out_of_memory, {"weft_config's `allocate` refused ", std::to_string(size),
                                       " bytes. Give it more, or queue less at once."});
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    config_.deallocate(block, size, alignment, config_.context);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  weft_config config_;
};

// They are never freed, since a handle may outlive its scheduler. `is_started` guards the list.
CallbackMemory& memory_for(const weft_config& config) {
  auto& all = immortal<std::forward_list<CallbackMemory>>();
  const auto found = std::ranges::find_if(all, [&](const CallbackMemory& one) { return one.is_for(config); });
  return found != all.end() ? *found : all.emplace_front(config);
}

std::function<void(unsigned)> worker_hook(void (*hook)(uint32_t, void*), void* context) {
  if (hook == nullptr) return {};
  return [hook, context](unsigned slot) { hook(slot, context); };
}

weft_status check_config(const weft_config& given) {
  constexpr const char* rule = "WEFT_NONE, 0 for the default, or more";
  if (given.workers < WEFT_NONE) return refuse_value("workers", given.workers, rule);
  if (given.spin_us < WEFT_NONE) return refuse_value("spin_us", given.spin_us, rule);
  if (given.stall_timeout_ms < WEFT_NONE)
    return refuse_value("stall_timeout_ms", given.stall_timeout_ms, rule);
  if ((given.allocate == nullptr) == (given.deallocate == nullptr)) return WEFT_OK;
  return explain(WEFT_ERROR_ARGUMENT, {"only one of `allocate` and `deallocate` is set."});
}

Config config_from(const weft_config& given) {
  Config config;
  if (given.workers != 0) config.workers = static_cast<unsigned>(std::max(given.workers, 0));
  if (given.external_threads != 0) config.external_threads = given.external_threads;
  config.max_fibers = given.max_fibers != 0 ? given.max_fibers : std::max(config.max_fibers, given.fibers);
  config.fibers = given.fibers != 0 ? given.fibers : std::min(config.fibers, config.max_fibers);
  if (given.stack_size != 0) config.stack_size = given.stack_size;
  if (given.max_background != 0) config.max_background = given.max_background;
  if (given.spin_us != 0) config.spin = std::chrono::microseconds(std::max(given.spin_us, 0));
  if (given.stall_timeout_ms != 0)
    config.stall_timeout = std::chrono::milliseconds(std::max<int64_t>(given.stall_timeout_ms, 0));
  config.on_worker_start = worker_hook(given.on_worker_start, given.context);
  config.on_worker_stop = worker_hook(given.on_worker_stop, given.context);
  return config;
}

weft_status start(const Sized<weft_config>& given) {
  if (const weft_status error = given.status()) return error;
  if (const weft_status error = check_config(*given)) return error;
  Config config = config_from(*given);
  if (const std::string problem = Settings::problem_with(config); !problem.empty())
    return explain(WEFT_ERROR_ARGUMENT, {problem});
  if (given->allocate != nullptr) config.memory = &memory_for(*given);
  started_scheduler = new Scheduler(std::move(config));
  return WEFT_OK;
}

}  // namespace
}  // namespace weft::detail::c

using namespace weft::detail::c;

weft_status weft_start(const weft_config* config) {
  bool is_first = false;
  const weft_status status = guarded(__func__, [&] {
    if (weft::detail::process_flags.forked) return require_scheduler();
    is_first = weft::slot_count() == 0 && !is_started.exchange(true);
    if (is_first) return start(Sized(config));
    return explain(WEFT_ERROR_STATE, {"a scheduler is running already, and a process has one at a time."});
  });
  if (is_first && status != WEFT_OK) is_started = false;
  return status;
}

weft_status weft_stop(weft_shutdown how) {
  return guarded(__func__, [&]() -> weft_status {
    if (how != WEFT_SHUTDOWN_DRAIN && how != WEFT_SHUTDOWN_CANCEL)
      return refuse_value("how", how, "WEFT_SHUTDOWN_DRAIN or WEFT_SHUTDOWN_CANCEL");
    if (const weft_status error = require_scheduler()) return error;
    if (const weft_status error = require_outside_jobs()) return error;
    if (const weft_status error = require_able_to_wait(nullptr)) return error;
    std::unique_ptr<weft::Scheduler> scheduler(started_scheduler.exchange(nullptr));
    if (!scheduler)
      return explain(WEFT_ERROR_STATE, {"the scheduler was not made by weft_start, or is being stopped."});
    scheduler->shutdown(how == WEFT_SHUTDOWN_CANCEL ? weft::Shutdown::cancel : weft::Shutdown::drain);
    scheduler.reset();
    is_started = false;
    return WEFT_OK;
  });
}

weft_status weft_wait_all() {
  return guarded(__func__, [&]() -> weft_status {
    if (const weft_status error = require_scheduler()) return error;
    if (const weft_status error = require_outside_jobs()) return error;
    if (const weft_status error = require_able_to_wait(nullptr)) return error;
    weft::wait_all();
    return WEFT_OK;
  });
}

uint32_t weft_worker_count() { return weft::worker_count(); }

uint32_t weft_slot_count() { return weft::slot_count(); }

weft_status weft_thread_slot(uint32_t* slot) {
  return guarded(__func__, [&]() -> weft_status {
    if (slot == nullptr) return refuse_null("slot");
    if (const weft_status error = require_scheduler()) return error;
    if (const weft_status error = require_slot()) return error;
    *slot = weft::thread_slot();
    return WEFT_OK;
  });
}
