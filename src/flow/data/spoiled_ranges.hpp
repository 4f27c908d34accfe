// What writers that did not end well have left behind on one resource. See spoiling.hpp for the rule.
#pragma once

#include <cstdint>
#include <string>

#include "base/function_ref.hpp"
#include "flow/data/access_set.hpp"
#include "flow/data/pool_map.hpp"
#include "scheduler/job/fault.hpp"

namespace weft::detail {

struct RunId {
  bool is_before(const AccessSet& run) const { return graph != 0 && graph == run.graph && turn < run.turn; }

  std::uint64_t graph = 0;
  std::uint64_t turn = 0;
};

/// Where spoiling began. All that is spoiled through it refers to it, and is whole again when it ends.
struct Cause : Counted {
  Cause() : Counted(destroy_pooled_as<Cause, Counted>) {}

  std::string writer;    // As a message would name it.
  std::string resource;  // The same.
  Interval interval;
  PoolVector<RunId> runs;  // That the writer was part of.
  Epoch began_at = 0;
  Atomic<Epoch> ended_at{for_good};  // Jobs scheduled from then on are not affected.
  Atomic<bool> has_warned{false};
  Atomic<bool> has_lost_its_resource{false};
};

struct Reason {
  Ref<Cause> cause;
  KeptFault fault;  // Null for a cancellation.
};

struct Mark {
  /// The epoch from which it affects nobody.
  Epoch lapses_at() const;

  Interval interval;
  PoolVector<Reason> reasons;
  PoolVector<RunId> runs;  // That the writer was part of.
  Epoch left_at = 0;
  Epoch reset_at = for_good;
};

/// Under the resource's lock. Marks that are taken out go to `removed`, to be destroyed once that is
/// released: it may report a lost failure.
class SpoiledRanges {
 public:
  bool empty() const { return half_written_.empty() && unwritten_.empty(); }
  bool has_failures() const { return has_failures_; }

  /// Shows `visit` the marks in `interval` that have not lapsed by `epoch`, until it returns false.
  void for_each(Interval interval, Epoch epoch, FunctionRef<bool(const Mark&)> visit);

  /// Shows `visit` the marks that one for a writer that did not run would replace.
  void for_each_unwritten(Interval interval, FunctionRef<void(const Mark&)> visit) const;

  /// For a writer that was scheduled in `epoch`.
  void add(Mark mark, Epoch epoch, bool writer_ran, PoolVector<Mark>& removed);
  void erase_if(Interval interval, FunctionRef<bool(const Mark&)> is_obsolete, PoolVector<Mark>& removed);

  /// For a cause that lies here, in a writer that was scheduled in `epoch`.
  void add_cause(const Ref<Cause>& cause, Epoch epoch);
  /// They stay listed, since a run that was launched earlier may yet end them sooner.
  void end_causes_if(Epoch end, FunctionRef<bool(const Cause&)> is_mended);

  /// `unfinished` are users that end only when all that were scheduled so far have.
  void reset(PoolVector<Ref<AccessSet>> unfinished, PoolVector<Mark>& removed);

  /// For when it has no unfinished user: keeps only what affects those yet to be scheduled.
  void forget_the_past(PoolVector<Mark>& removed);

  /// For a Resource that is destroyed. What was spoiled through it then needs a reset of its own.
  void abandon(PoolVector<Mark>& removed);

 private:
  using Marks = PoolMap<std::size_t, Mark>;  // Apart from each other, and by their end.

  /// Kept for as long as a writer that was scheduled before it may yet fail.
  struct Reset {
    Epoch epoch = 0;
    PoolVector<Ref<AccessSet>> unfinished;
  };

  Epoch first_reset_after(Epoch epoch) const;

  // Writers of a part end in order, so the last of each kind speaks for the earlier.
  Marks half_written_;
  Marks unwritten_;
  PoolVector<Ref<Cause>> causes_;  // By their end.
  PoolVector<Reset> resets_;
  Epoch all_lapse_by_ = for_good;
  std::size_t lapsed_visits_ = 0;
  bool has_failures_ = false;
};

}  // namespace weft::detail
