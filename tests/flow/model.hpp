// Seeded random programs of reads and writes, and what running them one step after another gives.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <span>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

namespace weft::test::model {

inline constexpr std::size_t resource_count = 3;
inline constexpr std::size_t cell_count = 12;

/// The standard fixes this engine's numbers but not its distributions', so a seed means the same everywhere.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  std::size_t below(std::size_t bound) { return static_cast<std::size_t>(engine_() % bound); }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

 private:
  std::mt19937_64 engine_;
};

struct Access {
  std::size_t resource = 0;
  std::size_t begin = 0;
  std::size_t end = cell_count;
  bool writes = false;
};

enum class Fate { succeeds, fails, cancelled_midway, cancelled_before_start };

struct Step {
  std::vector<Access> accesses;
  std::vector<std::size_t> after;
  Fate fate = Fate::succeeds;
  bool always = false;
};
using Program = std::vector<Step>;

struct Result {
  Outcome outcome = Outcome::pending;
  bool ran = false;
  std::uint64_t seen = 0;  // A hash of everything that the step read.
  bool operator==(const Result&) const = default;
};

inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return (hash ^ (hash >> 29U)) + 1;
}

inline Access random_access(Dice& dice, bool may_write) {
  Access access{.resource = dice.below(resource_count), .writes = may_write && dice.one_in(2)};
  if (!dice.one_in(6)) {
    access.begin = dice.below(cell_count);
    access.end = std::min(cell_count, access.begin + 1 + dice.below(4));
  }
  return access;
}

/// A program whose unlucky steps meet one of `mishaps`. Its edges form no cycle.
inline Program random_program(Dice& dice, const std::vector<Fate>& mishaps, bool backward_edges) {
  Program program(1 + dice.below(40));
  std::vector<std::size_t> rank(program.size());
  std::iota(rank.begin(), rank.end(), 0);
  for (std::size_t i = 0; backward_edges && i < rank.size(); ++i) {
    std::swap(rank[i], rank[dice.below(i + 1)]);
  }
  for (std::size_t i = 0; i < program.size(); ++i) {
    Step& step = program[rank[i]];
    step.always = dice.one_in(10);
    for (std::size_t count = dice.below(4); count > 0; --count) {
      step.accesses.push_back(random_access(dice, !step.always));
    }
    while (i > 0 && dice.one_in(4)) {
      step.after.push_back(rank[dice.below(i)]);
    }
    if (!step.always && !mishaps.empty() && dice.one_in(16)) {
      step.fate = mishaps[dice.below(mishaps.size())];
    }
  }
  return program;
}

/// Repeatedly takes the earliest step whose explicit predecessors are all taken.
inline std::vector<std::size_t> serial_order(const Program& program) {
  std::vector<std::size_t> order;
  std::vector<char> taken(program.size());
  while (order.size() < program.size()) {
    std::size_t next = 0;
    while (taken[next] != 0 ||
           !std::ranges::all_of(program[next].after, [&](std::size_t i) { return taken[i]; })) {
      ++next;
    }
    taken[next] = 1;
    order.push_back(next);
  }
  return order;
}

inline bool conflict(const Step& first, const Step& second) {
  for (const Access& a : first.accesses) {
    for (const Access& b : second.accesses) {
      if (a.resource == b.resource && a.begin < b.end && b.begin < a.end && (a.writes || b.writes)) {
        return true;
      }
    }
  }
  return false;
}

inline Outcome worse(Outcome a, Outcome b) { return a == Outcome::failed || b == Outcome::done ? a : b; }

/// Runs programs serially, keeping the data and what is spoiled from one to the next.
class SerialModel {
 public:
  std::vector<Result> run(const Program& program) {
    for (auto& resource : cells_) {
      for (Cell& cell : resource) {
        cell.passes_on = cell.spoiled ? Outcome::failed : Outcome::done;
      }
    }
    std::vector<Result> results(program.size());
    for (const std::size_t index : serial_order(program)) {
      results[index] = run_step(program[index], index, results);
    }
    return results;
  }

  void reset(std::size_t resource) {
    for (Cell& cell : cells_.at(resource)) {
      cell.spoiled = cell.was_skipped = false;
    }
  }

  [[nodiscard]] bool has_skipped_writes(std::size_t resource) const {
    return std::ranges::any_of(cells_.at(resource), &Cell::was_skipped);
  }

  [[nodiscard]] std::uint64_t value(std::size_t resource, std::size_t cell) const {
    return cells_.at(resource).at(cell).value;
  }

 private:
  struct Cell {
    std::uint64_t value = 0;
    Outcome passes_on = Outcome::done;
    bool spoiled = false;  // By a failure. After a cancellation midway, the caller resets.
    bool was_skipped = false;
  };

  std::span<Cell> cells(const Access& access) {
    return std::span(cells_.at(access.resource)).subspan(access.begin, access.end - access.begin);
  }

  Result run_step(const Step& step, std::size_t index, const std::vector<Result>& results) {
    Outcome inherited = step.fate == Fate::cancelled_before_start ? Outcome::cancelled : Outcome::done;
    for (const std::size_t predecessor : step.after) {
      inherited = worse(inherited, results[predecessor].outcome);
    }
    std::uint64_t seen = index;
    for (const Access& access : step.accesses) {
      for (const Cell& cell : cells(access)) {
        inherited = worse(inherited, cell.passes_on);
        seen = mix(seen, cell.value);
      }
    }
    Result result{.outcome = inherited};
    if (inherited == Outcome::done || step.always) {
      const Outcome unlucky = step.fate == Fate::fails ? Outcome::failed : Outcome::cancelled;
      result = {.outcome = step.fate == Fate::succeeds ? Outcome::done : unlucky, .ran = true, .seen = seen};
    }
    for (const Access& access : step.accesses) {
      for (Cell& cell : access.writes ? cells(access) : std::span<Cell>()) {
        cell = {.value = result.ran ? mix(cell.value, seen) : cell.value,
                .passes_on = result.outcome,
                .spoiled = result.outcome == Outcome::failed,
                .was_skipped = result.outcome == Outcome::failed && !result.ran};
      }
    }
    return result;
  }

  std::array<std::array<Cell, cell_count>, resource_count> cells_{};
};

}  // namespace weft::test::model
