// The streaming example's game, which takes turns at loading a level and at loading nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>
#include <weft/weft.hpp>

#include "harness/measure.hpp"
#include "streaming/game.hpp"
#include "streaming/level.hpp"

class WeftGame {
 public:
  /// The 99th percentile of the frames in which a level loads, over that of as many frames after it; the
  /// median of several levels. They alternate, because a machine's speed drifts by more than the difference.
  static double streaming_slowdown() {
    streaming::Assets assets(10'000);
    std::optional<streaming::Level> level;
    streaming::Game game(50'000, most_frames);
    std::vector<std::ptrdiff_t> lengths;
    const std::vector<double> times = game.play(alternate(&game, &assets, &level, &lengths));
    bench::check(lengths.size() == levels, "the number of levels");
    bench::check(assets.memory.peak() <= streaming::Assets::budget_bytes, "the memory budget");
    bench::check(game.matches_serial_run(), "the game's frames");

    auto next = times.begin() + warm_up - 2;  // The script runs two launches ahead of the display.
    const auto p99_of_next = [&](std::ptrdiff_t frames) {
      const std::vector<double> stretch(next, next + frames);
      next += frames;
      return bench::percentile(stretch, 99);
    };
    std::vector<double> ratios;
    for (const std::ptrdiff_t frames : lengths) {
      const double loading = p99_of_next(frames);
      ratios.push_back(loading / p99_of_next(frames));
    }
    return bench::median(ratios);
  }

 private:
  static constexpr std::ptrdiff_t warm_up = 20;
  static constexpr std::size_t levels = 5, most_frames = 20'000;

  static weft::Task<> idle(streaming::Game* game, std::ptrdiff_t frames) {
    for (; frames > 0; --frames) co_await game->clock.next_frame();
  }

  static weft::Task<> alternate(streaming::Game* game, streaming::Assets* assets,
                                std::optional<streaming::Level>* level,
                                std::vector<std::ptrdiff_t>* lengths) {
    co_await idle(game, warm_up);
    while (lengths->size() < levels) {
      const auto start = game->clock.frame();
      streaming::Level& loading = level->emplace("level", *assets, game->renderer.uploads());
      co_await take_in(&loading, assets->files.size() + 1, &game->clock);
      bench::check(loading.is_intact(), "the level's tiles");
      const auto frames = static_cast<std::ptrdiff_t>(game->clock.frame() - start);
      co_await idle(game, frames);
      lengths->push_back(frames);
    }
  }
};
