// Random programs give the serial model's results and outcomes, through handles and through graphs.
#include "flow/model.hpp"

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::model {

constexpr unsigned seeds_per_scheduler = sanitized || emulated ? 5 : 50;

/// The real data, beside the model's.
class World {
 public:
  World() {
    data_.reserve(resource_count);
    for (std::size_t i = 0; i < resource_count; ++i) {
      data_.emplace_back("data", cell_count);
    }
  }

  [[nodiscard]] Region region(const Access& access) const {
    const Resource& resource = data_[access.resource];
    return access.end - access.begin == cell_count ? Region(resource)
                                                   : resource.range(access.begin, access.end);
  }

  void prepare(const Program& program) { seen_.assign(program.size(), 0); }

  /// The body of a step. An unlucky one has written by the time it meets its fate.
  void perform(const Step& step, std::size_t index) {
    std::uint64_t seen = index;
    for (const Access& access : step.accesses) {
      for (const std::uint64_t value : data_[access.resource].read(access.begin, access.end)) {
        seen = mix(seen, value);
      }
    }
    if (index % 3 == 0) {
      this_job::yield();
    }
    for (const Access& access : step.accesses) {
      if (access.writes) {
        for (std::uint64_t& value : data_[access.resource].write(access.begin, access.end)) {
          value = mix(value, seen);
        }
      }
    }
    seen_[index] += seen;
    if (step.fate == Fate::fails) {
      this_job::fail("unlucky");
    }
  }

  /// Runs the model, compares, and returns the worst of the outcomes. `Jobs` holds handles or nodes.
  template <class Jobs>
  Outcome expect_as_modelled(const Program& program, const Jobs& actual) {
    const std::vector<Result> expected = model_.run(program);
    Outcome worst = Outcome::done;
    for (std::size_t i = 0; i < program.size(); ++i) {
      const Result result{.outcome = actual[i].outcome(), .ran = actual[i].ran(), .seen = seen_[i]};
      EXPECT_EQ(result, expected[i]) << "step " << i;
      worst = worse(worst, expected[i].outcome);
    }
    for (std::size_t i = 0; i < resource_count * cell_count; ++i) {
      EXPECT_EQ(data_[i / cell_count].read()[i % cell_count], model_.value(i / cell_count, i % cell_count));
    }
    return worst;
  }

  /// Also resets what skipped writers have spoiled: whether that ends with `chosen` depends on which of two
  /// failures reached them first.
  void reset(std::size_t chosen) {
    for (std::size_t resource = 0; resource < resource_count; ++resource) {
      if (resource != chosen && !model_.has_skipped_writes(resource)) continue;
      data_[resource].reset();
      model_.reset(resource);
    }
  }

  SerialModel& model() { return model_; }

 private:
  std::vector<Tracked<std::vector<std::uint64_t>>> data_;
  std::vector<std::uint64_t> seen_;
  SerialModel model_;
};

/// Schedules the steps behind `start`.
void schedule_all(World& world, const Program& program, const JobHandle& start,
                  std::vector<JobHandle>& handles) {
  world.prepare(program);
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Step& step = program[i];
    JobOptions options{.priority = static_cast<Priority>(i % 4), .after = start, .always = step.always};
    for (const std::size_t predecessor : step.after) {
      options.after.push_back(handles[predecessor]);
    }
    for (const Access& access : step.accesses) {
      (access.writes ? options.writes : options.reads).push_back(world.region(access));
    }
    handles.push_back(schedule(options, [&world, &step, &handles, i] {
      world.perform(step, i);
      if (step.fate == Fate::cancelled_midway) {
        handles[i].cancel();
        EXPECT_TRUE(this_job::cancelled());
      }
    }));
  }
}

std::vector<Node> build(TaskGraph& graph, World& world, const Program& program) {
  std::vector<Node> nodes;
  nodes.reserve(program.size());
  for (std::size_t i = 0; i < program.size(); ++i) {
    nodes.push_back(graph.add(std::to_string(i), [&world, &step = program[i], i] {
      world.perform(step, i);
#if WEFT_EXCEPTIONS
      if (step.fate == Fate::cancelled_midway) {
        throw Cancelled();
      }
#endif
    }));
  }
  for (std::size_t i = 0; i < program.size(); ++i) {
    for (const std::size_t predecessor : program[i].after) {
      nodes[i].after(nodes[predecessor]);
    }
    for (const Access& access : program[i].accesses) {
      access.writes ? nodes[i].writes(world.region(access)) : nodes[i].reads(world.region(access));
    }
    if (program[i].always) {
      nodes[i].always();
    }
  }
  return nodes;
}

class RandomPrograms : public SchedulerFixture {
 protected:
  /// Calls `trial` once for each seed, first on the usual schedule and then on shuffled ones.
  void for_each_seed(const std::function<void(Dice&, World&)>& trial) {
    for (unsigned seed = 0; seed < 4 * seeds_per_scheduler && !HasFailure(); ++seed) {
      if (seed > 0 && seed % seeds_per_scheduler == 0) {
        Config shuffled = config();
        shuffled.shuffle_seed = seed;
        restart(shuffled);
      }
      SCOPED_TRACE("seed " + std::to_string(seed));
      Dice dice(seed);
      World world;
      trial(dice, world);
      diagnostics().claim(Kind::spoiled_resource);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, RandomPrograms, testing::Values(0U, 1U, 7U), testing::PrintToStringParamName());

// A failure gives the same outcomes whether a job was scheduled before or after it, so nothing is held back.
TEST_P(RandomPrograms, HandlesThatRunWhileMoreAreScheduled) {
  for_each_seed([](Dice& dice, World& world) {
    for (int frame = 0; frame < 3; ++frame) {
      const Program program = random_program(dice, {Fate::fails}, false);
      std::vector<JobHandle> handles;
      schedule_all(world, program, JobHandle(), handles);
      wait_all();
      world.expect_as_modelled(program, handles);
      world.reset(dice.below(resource_count));
      world.reset(dice.below(resource_count));
    }
  });
}

// A cancellation takes along only what is already scheduled, so the whole program is scheduled first.
TEST_P(RandomPrograms, HandlesWithFailuresAndCancellations) {
  for_each_seed([](Dice& dice, World& world) {
    for (const Fate cancellation : {Fate::cancelled_before_start, Fate::cancelled_midway}) {
      const Program program =
          random_program(dice, {Fate::fails, Fate::cancelled_before_start, cancellation}, false);
      Gate gate;
      std::vector<JobHandle> handles;
      schedule_all(world, program, gate.handle(), handles);
      for (std::size_t i = 0; i < program.size(); ++i) {
        if (program[i].fate == Fate::cancelled_before_start) {
          handles[i].cancel();
        }
      }
      gate.open();
      wait_all();
      world.expect_as_modelled(program, handles);
      world.reset(dice.below(resource_count));
    }
  });
}

TEST_P(RandomPrograms, GraphsThatAreRunAgainAndRebuilt) {
  for_each_seed([this](Dice& dice, World& world) {
    TaskGraph graph;
    for (int version = 0; version < 2; ++version) {
      const Program program =
          random_program(dice, {Fate::fails, WEFT_EXCEPTIONS ? Fate::cancelled_midway : Fate::fails}, true);
      const std::vector<Node> nodes = build(graph, world, program);
      for (int frame = 0; frame < 3; ++frame) {
        world.prepare(program);
        const Outcome outcome = frame == 1 ? graph.launch().wait() : graph.run();
        EXPECT_EQ(outcome, world.expect_as_modelled(program, nodes));
        for (std::size_t resource = 0; resource < resource_count; ++resource) {
          world.model().reset(resource);  // The graph's next run starts clean.
        }
      }
      graph.clear();
    }
    wait_all();
    diagnostics().claim(Kind::lost_failure);  // A run gives only its first.
  });
}

/// For each step, the steps that explicit edges put before it.
std::vector<std::bitset<64>> ancestors(const Program& program) {
  std::vector<std::bitset<64>> before(program.size());
  for (const std::size_t i : serial_order(program)) {
    for (const std::size_t predecessor : program[i].after) {
      (before[i] |= before[predecessor]).set(predecessor);
    }
  }
  return before;
}

// Adds the edges that check() asks for. Each must be needed, and in the end none is missing.
TEST_P(RandomPrograms, ManualGraphsAreRightOnceCheckIsSatisfied) {
  for_each_seed([](Dice& dice, World& world) {
    Program program = random_program(dice, {}, true);
    TaskGraph graph(Edges::manual);
    std::vector<Node> nodes = build(graph, world, program);
    for (std::vector<Problem> problems = graph.check(); !problems.empty(); problems = graph.check()) {
      const std::vector<std::bitset<64>> checked = ancestors(program);
      for (const Problem& problem : problems) {
        const std::size_t a = std::stoul(problem.nodes.at(0));
        const std::size_t b = std::stoul(problem.nodes.at(1));
        ASSERT_TRUE(a != b && conflict(program[a], program[b]) && !checked[a][b] && !checked[b][a])
            << problem.message;
        if (!ancestors(program)[a][b]) {
          program[b].after.push_back(a);
          nodes[b].after(nodes[a]);
        }
      }
    }
    const std::vector<std::bitset<64>> before = ancestors(program);
    for (std::size_t a = 0; a < program.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        ASSERT_TRUE(!conflict(program[a], program[b]) || before[a][b] || before[b][a]) << a << " and " << b;
      }
    }
    world.prepare(program);
    graph.run();
    world.expect_as_modelled(program, nodes);
  });
}

}  // namespace weft::test::model
