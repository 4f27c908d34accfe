// What a replay knows about work before it runs: who submitted it, and what it depends on.
#pragma once

#include <unordered_map>
#include <vector>

#include "inspect/record/event_log.hpp"
#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

struct Submission {
  UnitId parent = none;
  Nanos submitted = unknown_time;
  Nanos ready = unknown_time;
  UnitId releaser = none;      // Who made it ready, if not by ending: the setter of a promise, say.
  UnitId unit = none;          // Its run; of a loop, the latest piece.
  Index last_span = none;      // The latest to have ended.
  Index callers_piece = none;  // Of a loop: the span of its caller's latest piece, once that has ended.
};

/// An id is an address, and so is used again. It stands for the latest submission that had it.
class Submissions {
 public:
  Submission& operator[](Index index) { return all_[index]; }

  Index add(Word id, const Submission& submission);
  /// `none` if it came before the recording.
  [[nodiscard]] Index find(Word id) const;

  void add_dependency(Word earlier, Word later, NameId resource);

  /// Once all have run that will.
  void write_edges(Recording& recording) const;

 private:
  struct Dependency {
    Index earlier;
    Index later;
    NameId resource;
  };

  void add_graph_ends(Recording& recording, std::vector<UnitId>& ends) const;

  std::vector<Submission> all_;
  std::unordered_map<Word, Index> latest_;
  std::vector<Dependency> dependencies_;
};

}  // namespace weft::detail::profiling
