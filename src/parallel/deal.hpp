// Dealing a loop out in equal shares to the workers that are searching, so that they need not find it.
//
// The caller deals to the searchers of one shard of IdleThreads, and to one worker for each other shard, who
// deals to the rest of that. This file only does the arithmetic. None of it affects what is correct.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "parallel/pieces.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail {

/// Some workers of one shard.
struct Team {
  std::uint8_t shard = 0;
  std::uint8_t members = 0;  // A bit for each.

  unsigned size() const { return static_cast<unsigned>(std::popcount(members)); }

  /// The index of its first member, and the others.
  unsigned leader() const {
    return shard * IdleThreads::shard_size + static_cast<unsigned>(std::countr_zero(members));
  }
  Team followers() const { return {shard, static_cast<std::uint8_t>(members & (members - 1U))}; }
};

/// The teams that one thread deals to, in turn.
class Deal {
 public:
  /// To each member singly.
  explicit Deal(Team team) { add_singly(team); }

  /// To the workers that are searching now, but to no more than `most`.
  Deal(const IdleThreads& idle, unsigned most) {
    Team first;
    for (std::size_t shard = 0; shard < std::min(idle.shard_count(), most_shards) && most != 0; ++shard) {
      Team team{static_cast<std::uint8_t>(shard), static_cast<std::uint8_t>(idle.searchers(shard))};
      while (team.size() > most) team = team.followers();
      most -= team.size();
      if (first.members == 0) {
        first = team;
      } else if (team.members != 0) {
        teams_[count_++] = team;
      }
    }
    add_singly(first);
  }

  std::span<const Team> teams() const { return std::span(teams_).first(count_); }

  /// Cuts a share for each team from the back of `units`, and hands it to `give`. Those that will start
  /// sooner get more, so that all end together.
  template <std::invocable<Team, Units> Give>
  void share_out(Units& units, Nanoseconds unit_time, const Give& give) const {
    double threads = 1, sum_of_starts = static_cast<double>(count_) * time_to_post;
    for (std::size_t turn = 0; turn < count_; ++turn) {
      threads += teams_[turn].size();
      sum_of_starts += teams_[turn].size() * mean_start(turn);
    }
    const double equal_share = units.size() / threads;
    double owed = 0;
    for (std::size_t turn = 0; turn < count_; ++turn) {
      const double lead = (sum_of_starts / threads - mean_start(turn)) / std::max(unit_time, 1e-3F);
      owed += teams_[turn].size() * (equal_share + std::clamp(lead, -equal_share / 4, equal_share / 4));
      const auto count = static_cast<std::uint32_t>(std::clamp<double>(owed + 0.5, 0, units.size()));
      owed -= count;
      give(teams_[turn], units.cut_back(count));
    }
  }

 private:
  static constexpr std::size_t most_shards = 32;

  // In nanoseconds: about two cache misses, and ten.
  static constexpr double time_to_post = 130;
  static constexpr double time_to_start = 640;

  void add_singly(Team team) {
    for (; team.members != 0; team = team.followers())
      teams_[count_++] = {team.shard, static_cast<std::uint8_t>(team.members ^ team.followers().members)};
  }

  double mean_start(std::size_t turn) const {
    const double size = teams_[turn].size();
    return (static_cast<double>(turn + 1) + (size - 1) * (size + 2) / (2 * size)) * time_to_post +
           (2 - 1 / size) * time_to_start;
  }

  std::array<Team, most_shards + IdleThreads::shard_size> teams_;
  std::size_t count_ = 0;
};

}  // namespace weft::detail
