#include "checker.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

// clang-format off
// Not relacy.hpp, which redefines `new`, `delete` and the memory orders.
#include <relacy/base.hpp>
#include <relacy/context.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/atomic.hpp>
#include <relacy/atomic_fence.hpp>
#include <relacy/var.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/stdlib/event.hpp>
// clang-format on

namespace model {
namespace {

constexpr rl::thread_id_t max_threads = 4;
constexpr unsigned steps_to_livelock = 50'000;
constexpr std::uint32_t destroyed = ~0U;

using Clock = std::array<rl::timestamp_t, max_threads>;

struct History {
  auto& records() { return static_cast<rl::atomic_data_impl<max_threads>*>(values.impl_)->history_; }

  // Backdates the first value, so that every thread sees it and nobody synchronises with it.
  explicit History(std::uint64_t first) {
    const rl::preemption_disabler undisturbed(rl::ctx());
    values.store(first, rl::mo_relaxed, {});
    auto& record = records()[values.last_index_];
    record.acq_rel_timestamp_ = 0;
    std::ranges::fill(record.acq_rel_order_, 0);
    plain.initialized_ = true;
  }

  rl::atomic<std::uint64_t> values;
  rl::var<int> plain;  // Each use of an atomic reads it, and its destructor writes it.
};

/// A full fence, and all that happened before it or before an earlier one.
struct PassedFence {
  std::size_t thread;
  rl::timestamp_t time;
  Clock view;
};

struct Run {
  std::deque<History> histories;
  std::set<History*> stored_seq_cst;
  std::map<const void*, rl::waitset<max_threads>> blocked;
  std::map<const void*, std::uint64_t> numbers;
  std::uint64_t clock_readings = 0;
  bool do_hashes_collide = rl::ctx().is_random_sched() && rl::rand(4) == 0;
  std::vector<PassedFence> full_fences;
  Clock light_fences{}, heavy_fences{};
  unsigned other_threads = 0;
  // Long traces hide their races from a scheduler that switches at every step, so runs differ in that.
  unsigned steps_per_switch = rl::ctx().is_random_sched() ? 1U << (2 * rl::rand(4)) : 1;
};

void (*running_check)() = nullptr;
Run* run = nullptr;
std::uint32_t run_number = 0;

rl::debug_info info_of(Site site) { return {site.function_name(), site.file_name(), site.line()}; }

rl::memory_order translate(Order order) {
  switch (order) {
    case Order::relaxed: return rl::mo_relaxed;
    case Order::consume:
    case Order::acquire: return rl::mo_acquire;
    case Order::release: return rl::mo_release;
    case Order::acq_rel: return rl::mo_acq_rel;
    case Order::seq_cst: break;
  }
  return rl::mo_seq_cst;
}

// Null while the check's own thread is alone, since whatever it does then happens before all the rest.
History* history_of(Location& location, std::uint64_t latest, Site site) {
  if (run == nullptr) return nullptr;
  if (location.run == destroyed)
    rl::ctx().fail_test("", rl::test_result_access_to_freed_memory, info_of(site));
  if (location.run != run_number) {
    if (run->other_threads == 0) return nullptr;
    location = {run_number, static_cast<std::uint32_t>(run->histories.size())};
    run->histories.emplace_back(latest);
  }
  return &run->histories[location.index];
}

template <class Operation>
void use_atomic(Location& location, std::uint64_t latest, Site site, const Operation& operation) {
  History* const history = history_of(location, latest, site);
  if (history == nullptr) return;
  const rl::preemption_disabler undisturbed(rl::ctx());
  history->plain.data_->load(*rl::ctx().threadx_);
  operation(history->values);
  if (history->records()[history->values.last_index_].seq_cst_) run->stored_seq_cst.insert(history);
}

/// Surrounds whatever may let another thread run.
class SwitchPoint {
 public:
  SwitchPoint() { swap_thread_state(saved_); }
  ~SwitchPoint() { swap_thread_state(saved_); }

 private:
  void* saved_ = nullptr;
};

void order_between(Clock& earlier_partners, Clock& own_kind) {
  rl::timestamp_t* const clock = rl::ctx().threadx_->acq_rel_order_;
  for (std::size_t i = 0; i < max_threads; ++i) {
    clock[i] = std::max(clock[i], earlier_partners[i]);
    own_kind[i] = std::max(own_kind[i], clock[i]);
  }
}

// Relacy's own seq_cst fences synchronise with each other, which would hide a missing acquire or release. In
// C++ they only limit which stores a later load may see: see rule_out_stale_values().
void full_fence(Site site) {
  const rl::thread_info_base& self = *rl::ctx().threadx_;
  ++self.own_acq_rel_order_;
  rl::atomic_thread_fence(rl::mo_acq_rel, info_of(site));
  Clock view = run->full_fences.empty() ? Clock{} : run->full_fences.back().view;
  for (std::size_t i = 0; i < max_threads; ++i) view[i] = std::max(view[i], self.acq_rel_order_[i]);
  run->full_fences.push_back({static_cast<std::size_t>(self.index_), self.own_acq_rel_order_, view});

  // A load after the fence also sees the seq_cst stores before it. Relacy lacks this rule.
  for (History* const history : run->stored_seq_cst) {
    for (auto& record : history->records()) {
      rl::timestamp_t& first_seen = record.first_seen_order_[self.index_];
      if (record.busy_ && record.seq_cst_) first_seen = std::min(first_seen, self.own_acq_rel_order_);
    }
  }
}

// A load sees nothing older than the view of the last fence that happens before it; or, if it is seq_cst, of
// the last fence of all.
void rule_out_stale_values(History& history, Order order) {
  const rl::thread_info_base& self = *rl::ctx().threadx_;
  const auto fence =
      std::find_if(run->full_fences.rbegin(), run->full_fences.rend(), [&](const auto& passed) {
        return order == Order::seq_cst || self.acq_rel_order_[passed.thread] >= passed.time;
      });
  if (fence == run->full_fences.rend()) return;
  ++self.own_acq_rel_order_;
  for (auto& record : history.records()) {
    rl::timestamp_t& first_seen = record.first_seen_order_[self.index_];
    for (std::size_t i = 0; record.busy_ && i < max_threads; ++i) {
      if (record.first_seen_order_[i] <= fence->view[i])
        first_seen = std::min(first_seen, self.own_acq_rel_order_);
    }
  }
}

struct Suite : rl::test_suite<Suite, 1> {
  static constexpr rl::thread_id_t dynamic_thread_count = max_threads - 1;

  void thread(unsigned) {
    ++rl::ctx().disable_alloc_;  // What weft keeps for the life of the process would count as a leak.
    rl::ctx().history_.clear();
    ++run_number;
    reset_thread_records();
    run = new Run();
    running_check();
    delete std::exchange(run, nullptr);
    --rl::ctx().disable_alloc_;
  }
};

// In the bounded search, Relacy holds back a thread that blocks or pauses until every other has taken a step,
// even one that is blocked or was never started. That would leave out most schedules.
void give_way_only_to_those_that_can_run(bool is_spinning) {
  if (rl::ctx().is_random_sched()) return;
  using Context = rl::context_impl<Suite, rl::context_bound_scheduler<max_threads>>;
  auto& context = (Context&)rl::ctx();  // No other cast gets past a private base.
  for (auto& other : context.sched_.threads_) {
    if (!is_spinning || other.state_ != rl::thread_state_running)
      other.yield_sched_count_[rl::ctx().threadx_->index_] = 1;
  }
}

}  // namespace

Result search(void (*check)(), Search how, bool traced) {
  std::ostream nowhere(nullptr);
  rl::test_params params;
  params.search_type = how.preemptions != 0 ? rl::sched_bound : rl::sched_random;
  params.context_bound = how.preemptions;
  params.iteration_count = how.random_runs;
  params.execution_depth_limit = steps_to_livelock;
  params.output_stream = traced ? &std::cout : &nowhere;
  params.progress_stream = &nowhere;
  params.collect_history = traced;
  params.output_history = true;  // Or Relacy replays a failure, on top of the state that it has left.
  running_check = check;
  const bool passed = rl::simulate<Suite>(params);
  run = nullptr;
  return {params.stop_iteration, passed ? "" : rl::test_result_str(params.test_result)};
}

void require(bool holds, Site site) {
  if (!holds) rl::ctx().fail_test("", rl::test_result_user_assert_failed, info_of(site));
}

unsigned choose(unsigned options) { return rl::rand(options); }

void step() {
  if (run == nullptr || run->other_threads == 0) return;
  if (run->steps_per_switch != 1 && rl::rand(run->steps_per_switch) != 0) return;
  const SwitchPoint switch_point;
  rl::ctx().sched();
}

void pause() {
  const SwitchPoint switch_point;
  give_way_only_to_those_that_can_run(true);
  rl::ctx().yield(1, {});
}

void dawdle() { rl::ctx().is_random_sched() ? pause() : step(); }

std::uint64_t count_clock_reading() { return run != nullptr ? ++run->clock_readings : 0; }

std::uint64_t number_of(const void* address) {
  return run->do_hashes_collide ? 0 : run->numbers.emplace(address, run->numbers.size()).first->second;
}

std::uint64_t load(Location& location, std::uint64_t latest, Order order, Site site) {
  std::uint64_t value = latest;
  use_atomic(location, latest, site, [&](auto& values) {
    History& history = run->histories[location.index];
    rule_out_stale_values(history, order);
    value = values.load(translate(order), info_of(site));
    // In C++20 what a seq_cst load has seen binds later ones as a seq_cst store does. Relacy lacks this rule.
    if (order == Order::seq_cst) history.records()[values.last_index_].seq_cst_ = true;
  });
  return value;
}

void load_latest(Location& location, std::uint64_t latest, Order order, Site site) {
  use_atomic(location, latest, site, [&](auto& values) {
    std::uint64_t wrong = ~latest;
    values.compare_exchange_strong(wrong, 0, translate(order), info_of(site));
  });
}

void store(Location& location, std::uint64_t latest, std::uint64_t value, Order order, Site site) {
  use_atomic(location, latest, site, [&](auto& values) {
    values.store(value, translate(order), info_of(site));
    // Relacy lets a thread's later stores carry on its release sequence. C++20 took that rule out.
    const auto& self = static_cast<rl::thread_info<max_threads>&>(*rl::ctx().threadx_);
    std::ranges::copy(order == Order::relaxed ? self.release_fence_order_ : self.acq_rel_order_,
                      run->histories[location.index].records()[values.last_index_].acq_rel_order_);
  });
}

void exchange(Location& location, std::uint64_t latest, std::uint64_t value, Order order, Site site) {
  use_atomic(location, latest, site,
             [&](auto& values) { values.exchange(value, translate(order), info_of(site)); });
}

bool fails_spuriously() { return run != nullptr && rl::ctx().is_random_sched() && rl::rand(8) == 0; }

void destroy(Location& location) {
  if (run == nullptr) return;
  if (location.run == run_number) write_plain(location, Site::current());
  location.run = destroyed;
}

void read_plain(Location& location, Site site) {
  if (History* const history = history_of(location, 0, site)) history->plain.load(info_of(site));
}

void write_plain(Location& location, Site site) {
  if (History* const history = history_of(location, 0, site)) history->plain.store(0, info_of(site));
}

// The pair gets just what platform/fence.hpp promises: a light fence is ordered with heavy ones, and with
// nothing else. Relacy's own system-wide fence would make the light one needless.
void fence(Fence kind, Site site) {
  if (run == nullptr || order_at(site, Access::fence, Order::seq_cst) == Order::relaxed) return;
  step();
  const rl::preemption_disabler undisturbed(rl::ctx());
  if (kind == Fence::light) return order_between(run->heavy_fences, run->light_fences);
  full_fence(site);
  if (kind == Fence::full) return;
  order_between(run->light_fences, run->heavy_fences);
  full_fence(site);
}

bool block_on(const void* address, bool timed) {
  const SwitchPoint switch_point;
  give_way_only_to_those_that_can_run(false);
  const bool may_wake_for_nothing = rl::ctx().is_random_sched() && rl::rand(4) == 0;
  return run->blocked[address].park_current(rl::ctx(), timed, may_wake_for_nothing, false, {}) !=
         rl::unpark_reason_timeout;
}

void wake(const void* address, bool all) {
  const auto found = run->blocked.find(address);
  if (found == run->blocked.end()) return;
  while (found->second.unpark_one(rl::ctx(), {}) && all) continue;
}

Thread::Thread(std::function<void()> body) : body_(std::move(body)) {
  ++run->other_threads;
  const auto enter = [](void* self) -> void* {
    static_cast<Thread*>(self)->body_();
    return nullptr;
  };
  handle_ = rl::ctx().create_thread(enter, this);
}

Thread::~Thread() {
  const SwitchPoint switch_point;
  give_way_only_to_those_that_can_run(false);
  static_cast<rl::win_waitable_object*>(handle_)->wait(false, false, {});
  --run->other_threads;
}

}  // namespace model
