// A temporary folder of tile files, for the example to stream from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <system_error>
#include <vector>

#include "streaming/terrain.hpp"
#include "streaming/world.hpp"

namespace streaming {

class TileFolder {
 public:
  /// A file that cannot be written shows up later, as a load that fails.
  explicit TileFolder(std::size_t count) {
    std::filesystem::create_directory(folder_);
    for (std::size_t i = 0; i < count; ++i) {
      const Tile tile = make_tile(i);
      const std::string bytes = encode(tile);
      std::ofstream(path(i), std::ios::binary) << bytes;
      file_sizes_.push_back(bytes.size());
      hashes_.push_back(hash_of(tile));
    }
  }
  TileFolder(const TileFolder&) = delete;
  TileFolder& operator=(const TileFolder&) = delete;
  ~TileFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::size_t size() const { return hashes_.size(); }
  std::filesystem::path path(std::size_t tile) const { return folder_ / (std::to_string(tile) + ".tile"); }
  std::size_t file_size(std::size_t tile) const { return file_sizes_[tile]; }
  const std::vector<std::uint64_t>& hashes() const { return hashes_; }

 private:
  std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("weft-tiles-" + std::to_string(std::random_device()()));
  std::vector<std::size_t> file_sizes_;
  std::vector<std::uint64_t> hashes_;
};

}  // namespace streaming
