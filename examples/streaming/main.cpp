// A small headless game. Its frames overlap, and step physics at a fixed rate. A script begins to load a
// level, gives it up halfway and unloads it, and then streams 10,000 files under a memory budget.
#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <vector>
#include <weft/weft.hpp>

#include "options.hpp"
#include "streaming/game.hpp"
#include "streaming/level.hpp"

namespace {

using namespace std::chrono_literals;
using streaming::Assets, streaming::Level;

/// Takes pointers: a coroutine outlives its call, and so would outlive a reference to a temporary.
weft::Task<> play_story(streaming::Game* game, Assets* assets, std::optional<Level>* level, bool* has_won) {
  const std::size_t tiles = assets->files.size();
  Level& first = level->emplace("level 1", *assets, game->renderer.uploads());
  const std::size_t seen = co_await take_in(&first, tiles / 8, &game->clock);
  first.group().cancel();
  co_await take_in(&first, tiles, &game->clock);  // The frames go on while its loads end.
  level->reset();
  const std::size_t left = assets->memory.in_use();
  std::printf("Level 1 was cancelled after %zu tiles, and left %zu bytes behind.\n", seen, left);

  game->blasts = true;
  game->speed = 0.25;
  co_await game->clock.delay(50ms);  // That takes 200 ms to watch.
  game->speed = 1;

  Level& second = level->emplace("level 2", *assets, game->renderer.uploads());
  const std::size_t loaded = co_await take_in(&second, tiles + 1, &game->clock);
  std::printf("Level 2 loaded %zu tiles, %s. %s\n", loaded,
              second.is_intact() ? "all intact" : "NOT all intact", second.group().error().c_str());
  *has_won = left == 0 && second.is_intact();
}

void print_percentiles(std::vector<double> times) {
  std::ranges::sort(times);
  const auto percentile = [&](std::size_t percent) { return times[(times.size() - 1) * percent / 100]; };
  std::printf("%zu frames: median %.2f ms, 90th percentile %.2f ms, 99th %.2f ms, worst %.2f ms.\n",
              times.size(), percentile(50), percentile(90), percentile(99), percentile(100));
}

}  // namespace

int main(int argc, char** argv) {
  const bool quick = wants_quick_run(argc, argv);
  const weft::Scheduler scheduler;
  Assets assets(quick ? 500 : 10'000);
  std::optional<Level> level;
  streaming::Game game(quick ? 2'000 : 50'000, 100'000);

  bool has_won = false;
  print_percentiles(game.play(play_story(&game, &assets, &level, &has_won)));

  const bool is_within_budget = assets.memory.peak() <= Assets::budget_bytes;
  const bool is_right = game.matches_serial_run();
  std::printf("The loads held at most %zu KB, of a budget of %td KB.\n", assets.memory.peak() / 1024,
              Assets::budget_bytes / 1024);
  std::puts(is_right ? "Every frame matches the serial run." : "A frame DIFFERS from the serial run.");
  return has_won && is_within_budget && is_right ? 0 : 1;
}
