// A level streams its tiles. Each is read on the blocking pool, decoded in the background and uploaded on the
// render thread, and holds its share of a memory budget all the way.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include <weft/weft.hpp>

#include "streaming/metered_memory.hpp"
#include "streaming/terrain.hpp"
#include "streaming/tile_folder.hpp"

namespace streaming {

/// What all levels share.
struct Assets {
  static constexpr std::ptrdiff_t budget_bytes = std::ptrdiff_t{1} << 20;

  explicit Assets(std::size_t tiles) : files(tiles) {}

  const TileFolder files;
  weft::Semaphore budget{budget_bytes, "memory budget"};
  MeteredMemory memory;
};

class Level {
 public:
  /// Starts to load it.
  Level(const std::string& name, Assets& assets, weft::ThreadQueue& uploads)
      : assets_(assets), uploads_(uploads), hashes_(assets.files.size()), group_(name) {
    weft::launch_detached({.name = name, .priority = weft::Priority::background, .group = &group_},
                          load_all());
  }
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { group_.cancel(); }

  /// The numbers of the tiles, as they are uploaded.
  weft::Channel<std::size_t>& arrivals() { return arrivals_; }
  weft::Group& group() { return group_; }

  /// Once the group has finished.
  bool is_intact() const { return hashes_ == assets_.files.hashes(); }

 private:
  struct File {
    weft::SemaphoreGuard budget;  // First, so that it goes last.
    std::pmr::vector<char> bytes;
  };

  weft::Task<> load_all() {
    for (std::size_t tile = 0; tile < assets_.files.size(); ++tile) {
      const auto bytes = static_cast<std::ptrdiff_t>(assets_.files.file_size(tile) + tile_bytes);
      weft::SemaphoreGuard budget = co_await assets_.budget.async_acquire(bytes);
      weft::launch_detached({.name = "tile " + std::to_string(tile)}, load(tile, std::move(budget)));
    }
  }

  // The read owns its buffer, since a time-out does not wait for it.
  weft::Future<File> read(std::size_t tile, weft::SemaphoreGuard budget) {
    return weft::blocking({.name = "read"}, [&assets = assets_, tile, budget = std::move(budget)]() mutable {
      File file{std::move(budget), std::pmr::vector<char>(assets.files.file_size(tile), &assets.memory)};
      std::ifstream stream(assets.files.path(tile), std::ios::binary);
      if (!stream.read(file.bytes.data(), static_cast<std::streamsize>(file.bytes.size())))
        weft::this_job::fail("cannot read " + assets.files.path(tile).string());
      return file;
    });
  }

  weft::Task<> load(std::size_t number, weft::SemaphoreGuard budget) {
    auto reading = weft::with_timeout(read(number, std::move(budget)), std::chrono::minutes(1));
    co_await reading;  // If that has failed or was cancelled, this ends in the same way.
    const std::optional<File> file = std::move(reading).get();
    const std::optional<Tile> tile =
        file ? decode({file->bytes.data(), file->bytes.size()}, &assets_.memory) : std::nullopt;
    if (!tile) co_return weft::this_job::fail("tile " + std::to_string(number) + " is late or damaged");

    co_await weft::resume_on(uploads_);
    hashes_[number] = hash_of(*tile);  // Stands in for a copy to the GPU.
    co_await arrivals_.async_push(number);
  }

  Assets& assets_;
  weft::ThreadQueue& uploads_;
  std::vector<std::uint64_t> hashes_;
  weft::Channel<std::size_t> arrivals_{256, "arrivals"};
  weft::Group group_;  // Last, so that it waits before the rest goes.
};

/// For a script: takes in what has arrived, frame by frame, until there are `wanted` tiles or the loads have
/// ended.
inline weft::Task<std::size_t> take_in(Level* level, std::size_t wanted, weft::GameClock* clock) {
  std::size_t count = 0;
  for (bool is_loading = true; is_loading && count < wanted;) {
    co_await clock->next_frame();
    is_loading = level->group().wait_for(std::chrono::seconds(0)) == weft::Outcome::pending;
    while (level->arrivals().try_pop()) ++count;
  }
  co_return count;
}

}  // namespace streaming
