#include "census.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <mutex>
#include <unordered_map>

#include "platform/cpu.hpp"

namespace sharing {
namespace {

struct Line {
  const Operations* last_writer = nullptr;
  std::uint64_t writes = 0;
  std::uint64_t handovers = 0;
};

struct Shard {
  std::mutex mutex;
  std::unordered_map<std::uintptr_t, Line> lines;
};

std::array<Shard, 251> shards;
constinit std::atomic<bool> is_taking_census{false};
// Jobs change threads, so only this file's functions, which never wait, may take the address.
constinit thread_local Operations own_operations;

}  // namespace

void count_read() { ++own_operations.reads; }

void count_write(const void* address) {
  ++own_operations.writes;
  if (!is_taking_census) return;
  const auto number = reinterpret_cast<std::uintptr_t>(address) / weft::detail::platform::cache_line;
  Shard& shard = shards[number % shards.size()];
  const std::lock_guard lock(shard.mutex);
  Line& line = shard.lines[number];
  if (line.writes++ != 0 && line.last_writer != &own_operations) ++line.handovers;
  line.last_writer = &own_operations;
}

const Operations& operations_of_this_thread() { return own_operations; }

void start_census() {
  for (Shard& shard : shards) {
    const std::lock_guard lock(shard.mutex);
    shard.lines.clear();
  }
  is_taking_census = true;
}

Census finish_census() {
  is_taking_census = false;
  Census census;
  for (Shard& shard : shards) {
    const std::lock_guard lock(shard.mutex);
    for (const auto& [number, line] : shard.lines) {
      census.writes += line.writes;
      if (line.handovers != 0) census.shared += line.writes;
      census.handovers += line.handovers;
      census.hottest = std::max(census.hottest, line.handovers);
    }
  }
  return census;
}

}  // namespace sharing
