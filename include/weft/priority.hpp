#pragma once

#include <cstdint>

namespace weft {

/// How urgent work is. A free thread takes the most urgent work that it finds, and nothing is preempted.
/// Within a priority there is no order, but nothing starves. Work takes its submitter's priority unless told
/// otherwise, and a blocking wait lends its own to what it waits for.
enum class Priority : std::uint8_t {
  high,
  normal,  ///< The priority of code outside any job.
  low,
  background,  ///< Only workers run it, and at most `Config::max_background` of them, unless it is lent more.
};

}  // namespace weft
