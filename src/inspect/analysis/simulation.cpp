#include "inspect/analysis/simulation.hpp"

#include <algorithm>

namespace weft::detail::profiling {
namespace {

// Steps or cores, the earliest on top. One type serves all three uses, which compiles quicker.
class TimeHeap {
 public:
  struct Entry {
    Nanos time = 0;
    Index step = none;
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] Nanos earliest() const { return entries_.front().time; }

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

class ListScheduler {
 public:
  ListScheduler(const StepGraph& graph, const FrameSteps& frame, unsigned cores)
      : graph_(&graph),
        frame_(frame),
        cores_(cores),
        earliest_(graph.release.begin() + frame.first, graph.release.begin() + frame.last),
        unmet_(frame.last - frame.first) {
    for (unsigned core = 0; core < cores; ++core) free_at_.push({});
    for (Index step = frame.first; step < frame.last; ++step) {
      for (const Link& link : graph.links_from(step)) ++unmet_[link.to - frame.first];
    }
    for (Index step = frame.first; step < frame.last; ++step) {
      if (unmet_[step - frame.first] == 0) upcoming_.push({earliest_[step - frame.first], step});
    }
  }

  Nanos run() {
    Nanos now = 0;
    Nanos latest_end = 0;
    while (!upcoming_.empty() || !runnable_.empty()) {
      now = std::max(now, free_at_.earliest());
      if (runnable_.empty()) now = std::max(now, upcoming_.earliest());
      while (!upcoming_.empty() && upcoming_.earliest() <= now)
        runnable_.push({.step = upcoming_.pop().step});
      const Index step = runnable_.pop().step;
      const Nanos end = start(step, now);
      if (step == frame_.sink) return end;
      latest_end = std::max(latest_end, end);
    }
    return latest_end;
  }

 private:
  // Books cores for the step, tells its successors when they may start, and returns its end.
  Nanos start(Index step, Nanos now) {
    const Nanos length = graph_->steps[step].length();
    const Nanos parts = graph_->parts[step];
    const Nanos begin = parts == 0 ? earliest_[step - frame_.first] : now;
    Nanos end = parts == 0 ? begin + length : begin;
    // Each part goes to the core that is free first, so a loop never waits for one that is busy for long.
    for (Nanos part = 0; part < parts; ++part) {
      const Nanos part_end = std::max(now, free_at_.pop().time) + ((length + part) / parts);
      free_at_.push({.time = part_end});
      end = std::max(end, part_end);
    }
    for (const Link& link : graph_->links_from(step)) {
      const Nanos reached =
          link.progress == length ? end : begin + (link.progress / std::clamp<Nanos>(parts, 1, cores_));
      Nanos& earliest = earliest_[link.to - frame_.first];
      earliest = std::max(earliest, reached + link.delay);
      if (--unmet_[link.to - frame_.first] == 0) upcoming_.push({earliest, link.to});
    }
    return end;
  }

  const StepGraph* graph_;
  FrameSteps frame_;
  unsigned cores_;
  TimeHeap free_at_;  // One for each core.
  std::vector<Nanos> earliest_;
  std::vector<Index> unmet_;
  TimeHeap upcoming_;  // Steps whose earliest start is known,
  TimeHeap runnable_;  // and has come.
};

}  // namespace

CriticalPath critical_path(const StepGraph& graph, const FrameSteps& frame,
                           std::span<const std::uint8_t> is_free) {
  const auto time_for = [&](Index step, Nanos progress) -> Nanos {
    if (!is_free.empty() && is_free[graph.steps[step].unit] != 0) return 0;
    return progress / std::max<Nanos>(graph.parts[step], 1);
  };
  std::vector<Nanos> start(graph.release.begin() + frame.first, graph.release.begin() + frame.last);
  std::vector<const Link*> cause(start.size());
  CriticalPath path;
  Index last = none;
  for (Index step = frame.first; step < frame.last; ++step) {
    const Nanos begin = start[step - frame.first];
    for (const Link& link : graph.links_from(step)) {
      const Index to = link.to - frame.first;
      const Nanos time = begin + time_for(step, link.progress) + link.delay;
      if (time < start[to] || (time == start[to] && cause[to] != nullptr)) continue;
      start[to] = time;
      cause[to] = &link;
    }
    const Nanos end = begin + time_for(step, graph.steps[step].length());
    if (frame.sink == none ? end >= path.length : step == frame.sink) {
      path.length = end;
      last = step;
    }
  }
  if (last == none) return path;

  Nanos progress = graph.steps[last].length();
  for (Index step = last;;) {
    const Link* link = cause[step - frame.first];
    path.steps.push_back(
        {step, progress, time_for(step, progress), link != nullptr ? link->resource : unnamed});
    if (link == nullptr) break;
    step = link->from;
    progress = link->progress;
  }
  std::reverse(path.steps.begin(), path.steps.end());
  return path;
}

Nanos simulate(const StepGraph& graph, const FrameSteps& frame, unsigned cores) {
  return ListScheduler(graph, frame, cores).run();
}

}  // namespace weft::detail::profiling
