// Searching the schedules of a test for one that breaks it.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <type_traits>

#include "weft/detail/compiler.hpp"

namespace weft {

/// The settings of `explore`.
struct ExploreOptions {
  /// How many schedules to try.
  unsigned runs = 1000;
  /// Simulated workers, beside the thread that runs the test: 0 to 4096.
  unsigned workers = 3;
  /// Run k uses `seed + k`.
  std::uint64_t seed = 1;
  /// A run that takes more steps than this is a livelock. A weft call is one or two steps.
  std::uint64_t max_steps = 1'000'000;
};

/// A run that went wrong.
struct Finding {
  std::uint64_t seed = 0;  ///< With `runs = 1` and the other options unchanged, this replays the run.
  std::string message;     ///< The cause, the seed and the last steps.
};

namespace detail {

/// Runs the test once, and says what went wrong, if anything.
using ExploredTest = std::optional<std::string> (*)(void* test);

WEFT_API std::optional<Finding> explore(const ExploreOptions& options, ExploredTest run, void* test);

}  // namespace detail

inline namespace WEFT_EXCEPTION_MODE {

/// Calls `test` again and again, each time under a new scheduler with another schedule. The workers are
/// simulated on the calling thread, and the clock is virtual. Any weft call may switch between them.
///
/// Stops at the first run in which `test` returns false or throws, or that meets a diagnostic, a deadlock or
/// a livelock. The last three abandon the run: its locals are never destroyed, so `test` should make every
/// weft object that it uses. A replay is exact within one build, if `test` uses no threads, OS waits, real
/// clocks or state kept between runs. With a `Scheduler` alive, this is `bad_config`.
template <class Test>
  requires std::is_invocable_r_v<bool, Test&>
[[nodiscard]] std::optional<Finding> explore(const ExploreOptions& options, Test&& test) {
  auto run = [&test]() -> std::optional<std::string> {
#if WEFT_EXCEPTIONS
    try {
#endif
      if (test()) return std::nullopt;
      return "The test returned false.";
#if WEFT_EXCEPTIONS
    } catch (const std::exception& exception) {
      return std::string("The test threw: ") + exception.what();
    } catch (...) {
      return "The test threw something that is not a std::exception.";
    }
#endif
  };
  return detail::explore(
      options, [](void* erased) { return (*static_cast<decltype(run)*>(erased))(); }, &run);
}

/// The same, with the default options.
template <class Test>
  requires std::is_invocable_r_v<bool, Test&>
[[nodiscard]] std::optional<Finding> explore(Test&& test) {
  return explore(ExploreOptions{}, test);
}

}  // namespace WEFT_EXCEPTION_MODE
}  // namespace weft
