// The one rule by which a writer's bad end reaches later users of its data, for jobs and nodes alike.
//
// Edges that come from declared data only order jobs. Outcomes travel through marks instead, which each job
// consults as it starts. So a writer's failure reaches every later user, even one that is ordered only
// through a reader or a clean-up job, and a reader's failure reaches nobody.
//
// A writer that ran is a cause, which lasts until its resource is reset. One that was skipped passes on the
// causes that skipped it, and one that was only cancelled is a cause that ended with the cancel. What a
// graph's run has caused or marked does not affect its later runs.
#pragma once

#include <span>

#include "flow/data/access_set.hpp"
#include "scheduler/job/job.hpp"

namespace weft::detail {

/// A job, a graph's run or one of its nodes.
struct DataUser {
  const AccessSet& access_set;
  std::span<const Use> uses;
  const Name& name;
  Epoch sees_marks_after = 0;  // A node leaves those from before its run to the run.
};

/// Takes no lock.
bool has_marks(std::span<const Use> uses);

/// What the earlier writers of its data mean for a user that is about to start.
JobResult result_from_data(const DataUser& user);

/// Marks what the user was to write, once it has ended otherwise than `done`.
void spoil(const DataUser& user, const JobResult& result, bool ran);

/// For a writer whose data has no earlier user left: takes out the marks there that nobody behind it can
/// meet.
void erase_lapsed_marks(const AccessSet& access_set);

/// For a run whose nodes have written these again: undoes what the graph's earlier runs did to them.
void mend(const AccessSet& run, const Declarations& written);

}  // namespace weft::detail
