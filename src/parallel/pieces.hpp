// A loop's items, grouped into the units that threads hand to each other.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "scheduler/hooks/observer.hpp"
#include "scheduler/job/fiber.hpp"
#include "weft/detail/loop_body.hpp"

namespace weft::detail {

/// Consecutive units. 32 bits each, so that both ends change in one atomic step.
struct Units {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::uint32_t size() const { return end - begin; }

  /// Removes up to `count` from the front.
  Units cut_front(std::uint32_t count) {
    const Units front{begin, begin + std::min(count, size())};
    begin = front.end;
    return front;
  }

  /// Removes `count` from the back.
  Units cut_back(std::uint32_t count) {
    end -= count;
    return {end, end + count};
  }
};

/// A unit is a chunk, or else a grain; in a loop too long for that, several grains.
class Pieces {
 public:
  Pieces(LoopBody& body, std::size_t count, std::size_t chunks, const LoopOptions& options)
      : body_(&body), name_(options.name), count_(count), chunked_(chunks != 0) {
    constexpr std::size_t max_units = 1U << 30;
    if (chunked_) {
      unit_size_ = count / chunks;
      units_ = static_cast<std::uint32_t>(chunks);
    } else {
      unit_size_ = std::max(options.grain, count / max_units + 1);
      units_ = static_cast<std::uint32_t>(unit_size_ == 1 ? count : (count - 1) / unit_size_ + 1);
    }
  }

  Units all() const { return {0, units_}; }
  float items_in_a_unit() const { return static_cast<float>(unit_size_); }
  const char* name() const { return name_; }
  LoopBody& body() const { return *body_; }

  /// False once any piece has thrown.
  bool run(Fiber& fiber, Units units) const {
    if (!chunked_) return run_items(fiber, {first_item(units.begin), first_item(units.end), fiber.slot, 0});
    for (std::uint32_t chunk = units.begin; chunk != units.end; ++chunk) {
      if (!run_items(fiber, {first_item(chunk), first_item(chunk + 1), fiber.slot, chunk})) return false;
    }
    return true;
  }

 private:
  // The first chunks each take one of the items that are left over.
  std::size_t first_item(std::uint32_t unit) const {
    if (unit == units_) return count_;
    return unit * unit_size_ + (chunked_ ? std::min<std::size_t>(unit, count_ - units_ * unit_size_) : 0);
  }

  bool run_items(Fiber& fiber, Range range) const {
    checkpoint();
    const ReportedUnit reported(fiber, [&] {
      const Job* const job = fiber.current->job;
      const char* const name = name_ == nullptr && job != nullptr ? job->name() : name_;
      return Unit{Unit::Kind::loop_piece,  body_,      name, fiber.current->priority,
                  range.end - range.begin, unit_size_, body_};
    });
    return body_->run(*body_, range, fiber.slot);
  }

  LoopBody* body_;
  const char* name_;
  std::size_t count_;
  std::size_t unit_size_;
  std::uint32_t units_;
  bool chunked_;
};

}  // namespace weft::detail
