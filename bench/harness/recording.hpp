// A task graph recorded from a real run. The file's first line is the number of tasks. Then comes one
// line per task, in a topological order, with files and tasks numbered from 0:
//
//   seconds  read_count file...  write_count file...  parent_count task...
#pragma once

#include <algorithm>
#include <fstream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/dag.hpp"

namespace bench {

struct Recording {
  Dag dag;
  std::vector<double> seconds;
  std::vector<std::vector<unsigned>> reads, writes;

  double work() const { return std::accumulate(seconds.begin(), seconds.end(), 0.0); }

  double critical_path() const {
    std::vector<double> end(dag.size());
    for (unsigned task = 0; task < dag.size(); ++task) {
      for (const unsigned parent : dag.predecessors[task]) end[task] = std::max(end[task], end[parent]);
      end[task] += seconds[task];
    }
    return std::ranges::max(end);
  }
};

inline std::vector<unsigned> read_counted_list(std::istream& in) {
  std::vector<unsigned> list;
  unsigned count = 0;
  in >> count;
  for (unsigned item = 0; list.size() < count && in >> item;) list.push_back(item);
  return list;
}

/// Throws std::runtime_error, naming the task, if the file is not as described above.
inline Recording read_recording(const std::string& path) {
  auto require = [&](bool ok, const std::string& complaint) {
    if (!ok) throw std::runtime_error(path + ": " + complaint);
  };
  std::ifstream in(path);
  require(in.is_open(), "cannot be opened");
  unsigned tasks = 0;
  require(!(in >> tasks).fail(), "does not start with the number of tasks");

  Recording recording;
  for (unsigned task = 0; task < tasks; ++task) {
    const std::string name = "task " + std::to_string(task);
    in >> recording.seconds.emplace_back();
    recording.reads.push_back(read_counted_list(in));
    recording.writes.push_back(read_counted_list(in));
    recording.dag.add(read_counted_list(in));
    require(!in.fail(), name + " is missing or malformed");
    require(recording.seconds[task] >= 0, name + " has a negative time");
    require(
        std::ranges::all_of(recording.dag.predecessors[task], [&](unsigned parent) { return parent < task; }),
        name + " has a parent that does not come before it");
  }
  require(recording.work() > 0, "holds no work");
  return recording;
}

}  // namespace bench
