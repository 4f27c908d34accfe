#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::stress {

/// SplitMix64: a seed gives the same program with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31U);
  }

  unsigned below(std::size_t bound) { return static_cast<unsigned>(next() % bound); }
  unsigned between(unsigned least, unsigned most) { return least + below(most - least + 1); }
  bool one_in(unsigned odds) { return below(odds) == 0; }

  template <class T, std::size_t Size>
  T pick(const std::array<T, Size>& choices) {
    return choices[below(Size)];
  }

 private:
  std::uint64_t state_;
};

}  // namespace weft::stress
