// weft, with its default settings.
#include <span>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

#include "manycore/main.hpp"

struct Weft {
  weft::Scheduler scheduler{{.workers = static_cast<unsigned>(machine::cores() - 1)}};
  std::vector<weft::Resource> cells;

  void parallel_for(std::size_t n, auto body) {
    weft::parallel_for(n, [&](weft::Range range) { body(range.begin, range.end); });
  }

  void spawn(unsigned n, auto job) {
    weft::Scope scope;
    for (unsigned i = 0; i < n; ++i) scope.spawn([job, i] { job(i); });
    scope.wait();
  }

  void spawn_from_jobs(unsigned spawners, unsigned each, auto job) {
    weft::Scope scope;
    for (unsigned spawner = 0; spawner < spawners; ++spawner) {
      scope.spawn([&] {
        for (unsigned i = 0; i < each; ++i) scope.spawn([job, i] { job(i); });
      });
    }
    scope.wait();
  }

  void join(auto f, auto g) { weft::join(f, g); }

  weft::TaskGraph make_graph(const bench::Dag& dag, auto body) {
    weft::TaskGraph graph;
    std::vector<weft::Node> nodes;
    for (unsigned i = 0; i < dag.size(); ++i) {
      nodes.push_back(graph.add([body, i] { body(i); }));
      for (const unsigned before : dag.predecessors[i]) nodes[i].after(nodes[before]);
    }
    return graph;
  }

  auto make_overlapped_frames(const bench::Dag& systems, auto system, auto render) {
    constexpr unsigned stage = 5;
    const auto count = static_cast<unsigned>(systems.size());
    while (cells.size() <= count) cells.emplace_back("cell");
    weft::TaskGraph graph;
    graph.overlap(2);
    for (unsigned i = 0; i < count; ++i) {
      const weft::Node node = graph.add([system, i] { system(i); }).writes(cells[i]);
      for (const unsigned before : systems.predecessors[i]) node.reads(cells[before]);
      if (i < stage) node.reads(std::span(cells).subspan(count - stage, stage));
    }
    graph.add([] {}).reads(std::span(cells).subspan(count - stage, stage)).writes(cells[count]);
    graph.add(render).reads(cells[count]);
    return [graph = std::move(graph)](unsigned frames) mutable {
      weft::JobHandle before = graph.launch();
      while (--frames > 0) std::exchange(before, graph.launch()).wait();
      before.wait();
    };
  }

  void run_with_handles(const bench::Dag& dag, auto body) {
    std::vector<weft::JobHandle> handles(dag.size());
    for (unsigned i = 0; i < dag.size(); ++i) {
      weft::JobOptions options;
      for (const unsigned before : dag.predecessors[i]) options.after.push_back(handles[before]);
      handles[i] = weft::schedule(options, [body, i] { body(i); });
    }
    weft::wait_all();
  }

  void run_with_data(const bench::Dag& dag, auto body) {
    while (cells.size() < dag.size()) cells.emplace_back("cell");
    for (unsigned i = 0; i < dag.size(); ++i) {
      weft::JobOptions options{.writes = cells[i]};
      for (const unsigned before : dag.predecessors[i]) options.reads.push_back(cells[before]);
      weft::schedule(options, [body, i] { body(i); });
    }
    weft::wait_all();
  }
};

int main(int argc, char** argv) {
  Weft runtime;
  manycore::run_rows(runtime, argc, argv);
}
