#pragma once

#include <array>
#include <cstddef>

#include "weft/detail/work.hpp"

namespace weft::detail {

/// Jobs by priority, and oldest first within each. Any of them can be taken out in constant time. It has no
/// lock.
class ReadyList {
 public:
  void push(Work& job, Priority priority) { link(job, rank_of(priority), rank_of(priority).later); }

  /// Makes all its jobs due. A pump ends when no job is.
  void make_all_due() {
    for (Rank& rank : ranks_) rank.due.take_all(rank.later);
  }

  bool has_due_jobs() const {
    for (const Rank& rank : ranks_) {
      if (!rank.due.empty()) return true;
    }
    return false;
  }

  /// The most urgent job, or null. It takes one that is not due only while `overtakers` can be counted down.
  Work* pop(std::size_t& overtakers) {
    for (Rank& rank : ranks_) {
      if (!rank.due.empty()) return &unlink(*rank.due.ends.next);
      if (rank.later.empty() || overtakers == 0) continue;
      --overtakers;
      return &unlink(*rank.later.ends.next);
    }
    return nullptr;
  }

  /// False if it is not here.
  bool remove(Work& job) { return holds(job, Priority::high) && (unlink(job), true); }

  /// Whether it is here, at this priority or a less urgent one.
  bool holds(const Work& job, Priority priority) const {
    for (auto index = static_cast<std::size_t>(priority); index < ranks_.size(); ++index) {
      if (job.overflow_of == &ranks_[index]) return true;
    }
    return false;
  }

  /// For a job that is here. It becomes due, so that a pump which was to run it still does.
  void move(Work& job, Priority priority) { link(unlink(job), rank_of(priority), rank_of(priority).due); }

  /// Moves the members of `group` that are less urgent than `priority`.
  void raise_members(const JobGroup* group, Priority priority) {
    for (auto index = static_cast<std::size_t>(priority) + 1; index < ranks_.size(); ++index) {
      for (List* const list : {&ranks_[index].due, &ranks_[index].later}) {
        for (Work* next = list->ends.next; next != &list->ends;) {
          Work& job = *next;
          next = job.next;
          if (job.group == group) move(job, priority);
        }
      }
    }
  }

 private:
  friend struct DebugLayout;

  /// Circular, through `ends`.
  struct List {
    List() { ends.next = ends.previous = &ends; }
    List(const List&) = delete;
    List& operator=(const List&) = delete;

    bool empty() const { return ends.next == &ends; }

    void append(Work& first, Work& last) {
      first.previous = ends.previous;
      ends.previous->next = &first;
      last.next = &ends;
      ends.previous = &last;
    }

    void take_all(List& other) {
      if (other.empty()) return;
      append(*other.ends.next, *other.ends.previous);
      other.ends.next = other.ends.previous = &other.ends;
    }

    Work ends;
  };

  struct Rank {
    List due, later;
  };

  Rank& rank_of(Priority priority) { return ranks_[static_cast<std::size_t>(priority)]; }

  static void link(Work& job, const Rank& rank, List& list) {
    list.append(job, job);
    job.overflow_of = &rank;
  }

  static Work& unlink(Work& job) {
    job.previous->next = job.next;
    job.next->previous = job.previous;
    job.overflow_of = nullptr;
    return job;
  }

  std::array<Rank, static_cast<std::size_t>(Priority::background) + 1> ranks_;
};

}  // namespace weft::detail
