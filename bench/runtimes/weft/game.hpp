// The streaming example's game, with a level loading in every frame or with none.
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
  static double game_p99(bool streams) {
    constexpr std::size_t warm_up = 20, frames = 500;
    streaming::Assets assets(10'000);
    std::optional<streaming::Level> level;
    streaming::Game game(50'000, warm_up + frames + 2);
    std::size_t levels = 0;
    std::vector<double> times =
        game.play(streams ? load_for_ever(&game, &assets, &level, &levels) : idle(&game));
    times.erase(times.begin(), times.begin() + warm_up);
    bench::check(!streams || levels != 0, "no level has loaded");
    bench::check(assets.memory.peak() <= streaming::Assets::budget_bytes, "the memory budget");
    bench::check(game.matches_serial_run(), "the game's frames");
    return bench::percentile(times, 99);
  }

 private:
  static weft::Task<> idle(streaming::Game* game) {
    for (;;) co_await game->clock.next_frame();
  }

  static weft::Task<> load_for_ever(streaming::Game* game, streaming::Assets* assets,
                                    std::optional<streaming::Level>* level, std::size_t* levels) {
    for (;; ++*levels) {
      streaming::Level& loading = level->emplace("level", *assets, game->renderer.uploads());
      co_await take_in(&loading, assets->files.size() + 1, &game->clock);
      bench::check(loading.is_intact(), "the level's tiles");
    }
  }
};
