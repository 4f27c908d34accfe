// Random graphs, checked against a serial model.
#include <algorithm>
#include <vector>

#include "stress/features.hpp"

namespace weft::stress {
namespace {

struct Vertex {
  std::vector<std::size_t> after;
  bool fails = false;
  bool throws = false;
  bool is_cancelled = false;
  bool always = false;

  bool should_run = false;
  Outcome expected = Outcome::done;
};

void work_out_outcome(Vertex& vertex, const std::vector<Vertex>& dag) {
  if (vertex.is_cancelled) vertex.expected = Outcome::cancelled;
  for (const std::size_t earlier : vertex.after) {
    const Outcome passed = vertex.always ? Outcome::done : dag[earlier].expected;
    if (passed != Outcome::done && vertex.expected != Outcome::failed) vertex.expected = passed;
  }
  vertex.should_run = vertex.expected == Outcome::done;
  if (vertex.should_run && vertex.fails) vertex.expected = Outcome::failed;
}

// A graph gives only its first failure, and a second would be reported as lost.
std::vector<Vertex> make_dag(Random& random, bool has_handles) {
  bool may_fail = true;
  std::vector<Vertex> dag(random.between(2, 12));
  for (std::size_t i = 0; i < dag.size(); ++i) {
    Vertex& vertex = dag[i];
    for (unsigned edges = i == 0 ? 0 : random.below(4); edges != 0; --edges)
      vertex.after.push_back(random.below(i));
    vertex.fails = random.one_in(12) && may_fail;
    may_fail = may_fail && (has_handles || !vertex.fails);
    vertex.throws = random.one_in(2);
    vertex.is_cancelled = has_handles && random.one_in(12);
    vertex.always = !vertex.is_cancelled && random.one_in(8);
    work_out_outcome(vertex, dag);
  }
  return dag;
}

using Cells = std::vector<std::uint64_t>;

/// Reads one range of cells and writes another. No two that conflict commute.
struct Update {
  static constexpr unsigned cell_count = 12;

  explicit Update(Random& random)
      : read_begin(random.below(cell_count)),
        read_end(random.between(read_begin, cell_count)),
        write_begin(random.below(cell_count)),
        write_end(random.between(write_begin, std::min(write_begin + 3, cell_count))),
        salt(random.next()) {}

  void apply(std::span<const std::uint64_t> inputs, std::span<std::uint64_t> outputs) const {
    std::uint64_t hash = salt;
    for (const std::uint64_t input : inputs) hash = Random(hash ^ input).next();
    for (std::uint64_t& output : outputs) output = Random(hash + output).next();
  }

  unsigned read_begin, read_end, write_begin, write_end;
  std::uint64_t salt;
};

}  // namespace

// A promise holds all the jobs back until the cancellations and late edges are in place.
void use_handle_dag(Step& step) {
  const std::vector<Vertex> dag = make_dag(step.random, true);
  std::vector<Probe> probes(dag.size());
  std::vector<JobHandle> handles;
  Promise<void> gate;
  for (std::size_t i = 0; i < dag.size(); ++i) {
    const Vertex& vertex = dag[i];
    const bool links_late = step.random.one_in(4);
    JobOptions options{
        .name = "vertex", .priority = step.priority(), .after = gate.get_future(), .always = vertex.always};
    if (!links_late) {
      for (const std::size_t earlier : vertex.after) options.after.push_back(handles[earlier]);
    }
    const auto end = [&step, &vertex, &probes] {
      if (!step.world->is_shutting_down) {
        for (const std::size_t earlier : vertex.after) probes[earlier].check_finished();
      }
      if (vertex.fails) fail_this_job(vertex.throws);
    };
    handles.push_back(schedule(options, probes[i].job(step.child(dag.size()), end)));
    if (vertex.is_cancelled) handles[i].cancel();
    if (!links_late) continue;
    for (const std::size_t earlier : vertex.after) {
      const bool linked = handles[i].add_dependency(handles[earlier]) == Link::added &&
                          handles[earlier].add_dependency(handles[i]) == Link::would_cycle;
      check(linked || step.world->is_shutting_down, "add_dependency gave the wrong answer");
    }
  }
  gate.set_value();

  if (step.random.one_in(2)) outcome_of(combine(handles));
  for (std::size_t i = dag.size(); i-- > 0;) {
    const Outcome outcome = outcome_of(handles[i]);
    const bool ran = probes[i].check_finished();
    check(ran == handles[i].ran(), "JobHandle::ran is wrong");
    if (step.expect(outcome, dag[i].expected) && !step.world->is_shutting_down)
      check(ran == dag[i].should_run, "a job ran that should have been skipped, or the reverse");
  }
}

void use_graph_dag(Step& step) {
  const std::vector<Vertex> dag = make_dag(step.random, false);
  const int rounds = static_cast<int>(step.random.between(1, 3));
  std::vector<int> runs(dag.size());
  std::vector<Node> nodes;
  TaskGraph graph(step.random.one_in(2) ? Edges::manual : Edges::derived);
  for (std::size_t i = 0; i < dag.size(); ++i) {
    const Node node = graph.add("node", [&, i, child = step.child(dag.size() * 2)] {
      child.run();
      ++runs[i];
      for (const std::size_t earlier : dag[i].after) {
        check(runs[earlier] == (dag[earlier].should_run ? runs[i] : 0) || step.world->is_shutting_down,
              "a node ran out of order");
      }
      if (dag[i].fails) fail_this_job(dag[i].throws);
    });
    for (const std::size_t earlier : dag[i].after) node.after(nodes[earlier]);
    if (const std::optional<Priority> priority = step.priority()) node.priority(*priority);
    if (dag[i].always) node.always();
    nodes.push_back(node);
  }

  const bool fails = std::ranges::find(dag, Outcome::failed, &Vertex::expected) != dag.end();
  const Outcome expected = fails ? Outcome::failed : Outcome::done;
  std::vector<JobHandle> launches;
  for (int round = 0; round < rounds; ++round) {
    if (step.random.one_in(2)) {
      launches.push_back(graph.launch());
    } else {
      step.expect(outcome_of([&] { return graph.run(); }), expected);
    }
  }
  for (const JobHandle& launch : launches) step.expect(outcome_of(launch), expected);
  if (step.world->is_shutting_down) return;
  for (std::size_t i = 0; i < dag.size(); ++i) {
    step.expect(nodes[i].outcome(), dag[i].expected);
    check(runs[i] == (dag[i].should_run ? rounds : 0), "a node was lost or repeated");
  }
}

// Some updates are jobs, and those after them the nodes of a graph. Only their declarations order them.
void use_declared_data(Step& step) {
  Cells expected(Update::cell_count);
  Cells result(Update::cell_count);
  Tracked<Cells> cells("cells", expected);
  TaskGraph graph;
  std::vector<JobHandle> handles;
  const unsigned count = step.random.between(2, 14);
  const unsigned job_count = step.random.below(count + 1);
  for (unsigned i = 0; i < count; ++i) {
    const Update update(step.random);
    update.apply({expected.data() + update.read_begin, expected.data() + update.read_end},
                 {expected.data() + update.write_begin, expected.data() + update.write_end});
    const auto body = [&cells, update, child = step.child(count)] {
      child.run();
      update.apply(cells.read(update.read_begin, update.read_end),
                   cells.write(update.write_begin, update.write_end));
    };
    const Region reads = cells.range(update.read_begin, update.read_end);
    const Region writes = cells.range(update.write_begin, update.write_end);
    if (i < job_count) {
      handles.push_back(
          schedule({.name = "update", .priority = step.priority(), .reads = reads, .writes = writes}, body));
    } else {
      graph.add("update", body).reads(reads).writes(writes);
    }
  }
  bool all_done = true;
  if (step.random.one_in(2)) {
    handles.push_back(graph.launch());
  } else {
    const Region lent = cells.range(0, step.random.below(Update::cell_count + 1));
    const auto run = [&] { all_done &= step.expect(graph.run()); };
    const bool has_run = step.expect(schedule({.name = "nest", .writes = lent}, run).wait());
    all_done &= has_run;
  }
  handles.push_back(schedule_parallel(result.size(), {.name = "copy", .reads = cells},
                                      [&](std::size_t i) { result[i] = cells.read()[i]; }));
  for (const JobHandle& handle : handles) all_done &= step.expect(handle.wait());
  check(!all_done || result == expected, "declared data does not hold the serial result");
}

}  // namespace weft::stress
