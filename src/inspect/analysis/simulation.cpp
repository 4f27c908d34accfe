#include "inspect/analysis/simulation.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace weft::detail::profiling {
namespace {

// Steps, the earliest on top. One type serves every use, which compiles quicker.
class StepHeap {
 public:
  struct Entry {
    Nanos time = 0;
    Index step = none;
    Index parts = 0;  // That end then. With none, the step's delay is over.
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] const Entry& top() const { return entries_.front(); }

  void push(Entry entry) {
    entries_.push_back(entry);
    std::push_heap(entries_.begin(), entries_.end(), IsLater{});
  }

  Entry pop() {
    std::pop_heap(entries_.begin(), entries_.end(), IsLater{});
    const Entry entry = entries_.back();
    entries_.pop_back();
    return entry;
  }

 private:
  struct IsLater {
    bool operator()(const Entry& left, const Entry& right) const {
      return left.time != right.time ? left.time > right.time : left.step > right.step;
    }
  };

  std::vector<Entry> entries_;
};

// A lock's permits, or a thread's one.
struct Pool {
  std::int64_t free = 1;
  std::int64_t most = 1;
  Index last_giver = none;
  StepHeap waiters = {};
};

// A step goes through its links, its lock, its thread and the cores in turn.
class ListScheduler {
 public:
  ListScheduler(const Timeline& timeline, const StepGraph& graph, unsigned cores)
      : timeline_(&timeline),
        graph_(&graph),
        cores_(cores),
        free_cores_(cores),
        free_for_background_(std::max<std::int64_t>(std::int64_t{cores} - 2, 1)),
        progress_(graph.steps.size()),
        schedule_{std::vector<Scheduled>(graph.steps.size())} {
    for (const Lock& lock : timeline.locks) {
      const bool is_mutex = lock.kind == Ending::mutex;
      pools_.push_back(
          {lock.permits, is_mutex ? lock.permits : std::numeric_limits<std::int64_t>::max() / 2});
    }
    pools_.resize(timeline.locks.size() + timeline.threads.size());
    for (Index step = 0; step < graph.steps.size(); ++step) {
      for (const Link& link : graph.links[step]) ++progress_[link.to].unmet;
    }
  }

  Schedule run() && {
    for (Index step = 0; step < progress_.size(); ++step) {
      if (progress_[step].unmet == 0) events_.push({.step = step});
    }
    while (!events_.empty() || break_deadlock()) {
      if (!events_.empty()) advance_to(events_.top().time);
      while (!events_.empty() && events_.top().time == now_) {
        const StepHeap::Entry event = events_.pop();
        event.parts == 0 ? ask_for_lock(event.step) : end_parts(event.step, event.parts);
      }
      while (!changed_pools_.empty()) serve_changed_pool();
      fill_cores();
    }
    return std::move(schedule_);
  }

 private:
  struct Progress {
    Index unmet = 0;
    Index parts = 0;  // Into which it is cut on this machine, once it may start.
    Index begun = 0;
    Index ended = 0;
  };

  [[nodiscard]] const Needs& needs(Index step) const { return graph_->needs[step]; }
  [[nodiscard]] Index pool_of_thread(Index step) const {
    return static_cast<Index>(timeline_->locks.size()) + needs(step).thread;
  }
  [[nodiscard]] bool takes_cores(Index step) const {
    return needs(step).parts != 0 && cores_ != unlimited_cores;
  }

  void advance_to(Nanos time) {
    busy_ += (cores_ - free_cores_) * (time - now_);
    now_ = time;
  }

  void ask_for_lock(Index step) {
    if (needs(step).takes == none) return ask_for_thread(step);
    const LockUse& use = timeline_->lock_uses[needs(step).takes];
    if (!use.is_try) return wait_in(use.lock, step);
    pools_[use.lock].free -= use.taken;
    ask_for_thread(step);
  }

  void ask_for_thread(Index step) {
    needs(step).thread != none ? wait_in(pool_of_thread(step), step) : ask_for_cores(step);
  }

  // A pool is served once all who come at this moment have.
  void wait_in(Index pool, Index step) {
    schedule_.steps[step].begin = now_;
    pools_[pool].waiters.push({.step = step});
    changed_pools_.push_back(pool);
  }

  void give(Index index, std::int64_t permits, Index giver) {
    Pool& pool = pools_[index];
    pool.free = std::min(pool.free + std::min(permits, pool.most), pool.most);
    pool.last_giver = giver;
    changed_pools_.push_back(index);
  }

  [[nodiscard]] std::int64_t wanted_from(Index pool) const {
    const Index step = pools_[pool].waiters.top().step;
    return pool < timeline_->locks.size() ? timeline_->lock_uses[needs(step).takes].taken : 1;
  }

  void serve_changed_pool() {
    const Index index = changed_pools_.back();
    changed_pools_.pop_back();
    Pool& pool = pools_[index];
    while (!pool.waiters.empty() && wanted_from(index) <= pool.free) {
      pool.free -= wanted_from(index);
      const Index step = pool.waiters.pop().step;
      if (Scheduled& scheduled = schedule_.steps[step]; scheduled.begin < now_ && pool.last_giver != none) {
        scheduled.cause = pool.last_giver;
        scheduled.link = nullptr;
      }
      index < timeline_->locks.size() ? ask_for_thread(step) : ask_for_cores(step);
    }
  }

  // The recording may have missed a release, or have locks that are safe only in the order that they had.
  // The earliest step that has not run is one whose links are met.
  bool break_deadlock() {
    while (first_unstarted_ < progress_.size() && progress_[first_unstarted_].parts != 0) ++first_unstarted_;
    if (first_unstarted_ == progress_.size()) return false;
    const Index lock = timeline_->lock_uses[needs(first_unstarted_).takes].lock;
    pools_[lock].free = wanted_from(lock);
    changed_pools_.push_back(lock);
    return true;
  }

  // Finer parts would change the time by less than one part in sixteen.
  void ask_for_cores(Index step) {
    if (takes_cores(step)) {
      progress_[step].parts = std::min(needs(step).parts, std::max(16 * cores_, 256U));
      runnable_[static_cast<std::size_t>(needs(step).urgency)].push({.step = step});
    } else {
      progress_[step].parts = 1;
      begin_parts(step, 1, graph_->steps[step].work / std::max<Nanos>(needs(step).parts, 1));
    }
  }

  void fill_cores() {
    for (StepHeap& runnable : runnable_) {
      const bool is_background = &runnable == &runnable_.back();
      while (!runnable.empty()) {
        const std::int64_t free = is_background ? std::min(free_cores_, free_for_background_) : free_cores_;
        if (free <= 0) break;
        const Index step = runnable.top().step;
        const Progress& progress = progress_[step];
        const auto parts = static_cast<Index>(std::min<std::int64_t>(free, progress.parts - progress.begun));
        if (progress.begun + parts == progress.parts) runnable.pop();
        count_free_cores(step, -std::int64_t{parts});
        begin_parts(step, parts, (graph_->steps[step].work + progress.begun) / progress.parts);
      }
    }
  }

  void count_free_cores(Index step, std::int64_t change) {
    free_cores_ += change;
    if (needs(step).is_background) free_for_background_ += change;
  }

  void begin_parts(Index step, Index parts, Nanos length) {
    if (std::exchange(progress_[step].begun, progress_[step].begun + parts) == 0) {
      schedule_.steps[step].begin = now_;
      schedule_.steps[step].busy_before = busy_;
    }
    events_.push({now_ + length, step, parts});
  }

  void end_parts(Index step, Index parts) {
    if (takes_cores(step)) count_free_cores(step, parts);
    progress_[step].ended += parts;
    if (progress_[step].ended != progress_[step].parts) return;
    schedule_.steps[step].end = now_;
    schedule_.steps[step].busy_after = busy_;
    if (needs(step).thread != none) give(pool_of_thread(step), 1, step);
    if (needs(step).gives != none) {
      const LockUse& use = timeline_->lock_uses[needs(step).gives];
      give(use.lock, -use.taken, step);
    }
    for (const Link& link : graph_->links[step]) {
      Scheduled& next = schedule_.steps[link.to];
      if (now_ + link.delay > next.begin || next.cause == none)
        next = {.begin = now_ + link.delay, .cause = step, .link = &link};
      if (--progress_[link.to].unmet == 0) events_.push({next.begin, link.to});
    }
  }

  const Timeline* timeline_;
  const StepGraph* graph_;
  unsigned cores_;
  std::int64_t free_cores_;
  std::int64_t free_for_background_;  // As Config::max_background has it by default.
  Nanos now_ = 0;
  Nanos busy_ = 0;
  Index first_unstarted_ = 0;
  std::vector<Progress> progress_;
  std::vector<Pool> pools_;  // The locks', and then the threads'.
  std::vector<Index> changed_pools_;
  StepHeap events_;
  std::array<StepHeap, 3> runnable_;  // By urgency.
  Schedule schedule_;
};

}  // namespace

Schedule simulate(const Timeline& timeline, const StepGraph& graph, unsigned cores) {
  return ListScheduler(timeline, graph, cores).run();
}

}  // namespace weft::detail::profiling
