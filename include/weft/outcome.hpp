// How work ends.
#pragma once

#include <exception>
#include <string>
#include <utility>

#include "weft/detail/compiler.hpp"

namespace weft {

/// The state of a job, scope, graph run or future.
enum class Outcome {
  pending,    ///< It has not finished.
  done,       ///< It ran to its end.
  failed,     ///< It threw or called `this_job::fail`, or something that it depends on did.
  cancelled,  ///< It was skipped, or stopped on being asked to, or something that it depends on was.
};

/// Thrown on asking for the value of work that failed without an exception of its own.
class WEFT_VISIBLE Failure : public std::exception {
 public:
  explicit Failure(std::string why) : why_(std::move(why)) {}

  /// The text that the work failed with.
  const char* what() const noexcept override { return why_.c_str(); }

 private:
  std::string why_;
};

/// Thrown on asking for the value of cancelled work. A job that lets it escape ends `cancelled`.
class WEFT_VISIBLE Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "weft: cancelled"; }
};

}  // namespace weft
