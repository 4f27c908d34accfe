// A temporary folder of tile files, for the example to stream from.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <system_error>
#include <vector>

#include "streaming/terrain.hpp"

namespace streaming {

class TileFolder {
 public:
  /// A file that cannot be written shows up later, as a load that fails.
  explicit TileFolder(std::size_t count) {
    std::filesystem::create_directory(folder_);
    for (std::size_t i = 0; i < count; ++i) {
      std::ofstream(path(i), std::ios::binary) << encode(originals_.emplace_back(make_tile(i)));
    }
  }
  TileFolder(const TileFolder&) = delete;
  TileFolder& operator=(const TileFolder&) = delete;
  ~TileFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::size_t size() const { return originals_.size(); }
  std::filesystem::path path(std::size_t tile) const { return folder_ / (std::to_string(tile) + ".tile"); }
  const std::vector<Tile>& originals() const { return originals_; }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("weft-tiles-" + std::to_string(std::random_device()()));
  std::vector<Tile> originals_;
};

}  // namespace streaming
