// Config::shuffle_seed: random choices and small delays, on real threads.
#include <atomic>
#include <cstdint>

#include "base/immortal.hpp"
#include "base/stopwatch.hpp"
#include "platform/thread.hpp"
#include "scheduler/hooks/hooks.hpp"

namespace weft::detail {
namespace {

class Shuffler final : public Driver {
 public:
  void seed(std::uint64_t seed) { state_ = seed; }

  void checkpoint(Intent) override {
    constexpr unsigned odds_of_a_delay = 32;
    constexpr unsigned odds_of_a_yield = 512;
    if (choose(odds_of_a_delay) == 0) spin_until(static_cast<float>(choose(3'000)), [] { return false; });
    if (choose(odds_of_a_yield) == 0) platform::yield_thread();
  }

  // SplitMix64. Relaxed: ordering the threads here would hide their races from ThreadSanitizer.
  unsigned choose(unsigned options) override {
    std::uint64_t bits = state_.fetch_add(0x9E37'79B9'7F4A'7C15, std::memory_order_relaxed);
    bits = (bits ^ (bits >> 30)) * 0xBF58'476D'1CE4'E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D0'49BB'1331'11EB;
    return static_cast<unsigned>((bits >> 32) % options);
  }

 private:
  std::atomic<std::uint64_t> state_{0};
};

}  // namespace

Driver& shuffler(std::uint64_t seed) {
  auto& driver = immortal<Shuffler>();
  driver.seed(seed + 1);
  return driver;
}

}  // namespace weft::detail
