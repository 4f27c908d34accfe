#pragma once

#include <cstdint>

#include "weft/detail/ref.hpp"

namespace weft::detail {

/// Which declared data a job may use. Only the flow layer looks inside; the others hand it down to borrowers.
struct Access {
  Counted* declarations = nullptr;  // Null if it declared nothing.
  std::uint32_t node = 0;           // Whose share of them, if they are a graph's.
  bool as_outside_code = false;     // It borrows from code that is outside any job.
  std::uint64_t run = 0;            // In a node, and in what borrows from one: its run's index, plus 1.
};

}  // namespace weft::detail
