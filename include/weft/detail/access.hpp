#pragma once

#include <cstdint>

#include "weft/detail/ref.hpp"

namespace weft::detail {

/// Which declared data a job may use. Only the flow layer looks inside; the others hand it down to borrowers.
struct Access {
  Counted* declarations = nullptr;  // Null if it declared nothing.
  std::uint32_t node = 0;           // Whose share of them, if they are a graph's.
  bool as_outside_code = false;     // It borrows from code that is outside any job.
  bool is_node = false;             // The job is a node of a graph, or in a Scope that one has made.
};

}  // namespace weft::detail
