#pragma once

#include <cstdint>

namespace weft {

/// How urgent work is. A free thread takes the most urgent work that it finds; nothing is preempted, nothing
/// ages, and there is no order within a priority. Work takes its submitter's priority unless told otherwise.
enum class Priority : std::uint8_t {
  high,
  normal,  ///< The priority of code outside any job.
  low,
  background,  ///< Only workers run it, and at most `Config::max_background` of them at once.
};

}  // namespace weft
