// Every way to fail ends the process, and prints the seed.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <thread>

namespace weft::stress {

/// Notes which program is running.
void begin_program(std::uint64_t seed);

[[noreturn]] void fail(std::string_view why);

inline void check(bool holds, const char* promise) {
  if (!holds) fail(promise);
}

/// Makes crashes, aborts and sanitizer reports print the seed too.
void name_seed_on_crash();

/// Fails, with dump_state(), if one program runs for a whole `limit` while this lives.
class Watchdog {
 public:
  explicit Watchdog(std::chrono::seconds limit);

 private:
  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::jthread thread_;
};

}  // namespace weft::stress
