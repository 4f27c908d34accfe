// Runs random programs against weft until the time is up or one fails.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <random>
#include <span>
#include <string>

#include "stress/failure.hpp"
#include "stress/memory.hpp"
#include "stress/program.hpp"

namespace weft::stress {
namespace {

constexpr std::string_view usage =
    R"(usage: weft_stress [--seconds N] [--seed S] [--workers N] [--repeat | --once]

Runs random programs that mix weft's features, and checks their results.

  --seconds N   for how long (default: 60)
  --seed S      the first program's seed; the next has S + 1 (default: random)
  --workers N   give every program so many, but for those that run out of memory (default: random)
  --repeat      run that one program again and again: a seed does not fix the threads' timing
  --once        run that one program once, in this process even if it is to run out of memory
)";

struct Options {
  std::uint64_t seconds = 60;
  std::uint64_t seed = std::random_device()();
  std::optional<unsigned> workers;
  bool repeat = false;
  bool once = false;
};

[[noreturn]] void refuse_arguments(const std::string& why) {
  std::cerr << "weft_stress: " << why << "\n\n" << usage;
  std::exit(2);
}

std::uint64_t parse_number(const std::string& option, std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) refuse_arguments(option + " needs a whole number");
  return number;
}

Options parse_options(std::span<char*> arguments) {
  Options options;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string option = arguments[i];
    if (option == "--seconds" || option == "--seed") {
      (option == "--seed" ? options.seed : options.seconds) =
          parse_number(option, ++i < arguments.size() ? arguments[i] : "");
    } else if (option == "--workers") {
      options.workers =
          static_cast<unsigned>(parse_number(option, ++i < arguments.size() ? arguments[i] : ""));
    } else if (option == "--repeat" || option == "--once") {
      (option == "--once" ? options.once : options.repeat) = true;
    } else if (option == "--help") {
      std::cout << usage;
      std::exit(0);
    } else {
      refuse_arguments("unknown option " + option);
    }
  }
  return options;
}

/// Says whether it ran out of memory; it may need less than it is allowed.
bool run_in_child(std::uint64_t seed) {
  std::array<std::string, 4> words{"weft_stress", "--once", "--seed", std::to_string(seed)};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  pid_t child = 0;
  int status = 0;
  check(posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, arguments.data(), environ) == 0 &&
            waitpid(child, &status, 0) == child,
        "could not run a child process");
  const bool starved = WIFEXITED(status) && WEXITSTATUS(status) == starved_as_planned;
  check(starved || status == 0, "a child process failed");
  return starved;
}

void run_many(const Options& options) {
  using Clock = std::chrono::steady_clock;
  constexpr std::uint64_t programs_to_warm_up = 20;
  constexpr std::uint64_t seconds_between_reports = 5;
  keep_malloc_from_hoarding();
  warm_up_thread_records();
  const Clock::time_point start = Clock::now();
  std::uint64_t programs = 0, jobs = 0, starved = 0, next_report = seconds_between_reports;
  std::optional<Footprint> warm;
  std::cout << "first seed " << options.seed << '\n' << std::flush;

  for (bool is_over = false; !is_over;) {
    const std::uint64_t seed = options.seed + (options.repeat ? 0 : programs);
    begin_program(seed);
    if (!is_starved(seed)) {
      jobs += run_program(seed, options.workers);
    } else if (run_in_child(seed)) {
      ++starved;
    }
    if (++programs == programs_to_warm_up) warm = Footprint::measure();

    const auto seconds = static_cast<std::uint64_t>((Clock::now() - start) / std::chrono::seconds(1));
    is_over = seconds >= options.seconds;
    if (!is_over && seconds < next_report) continue;
    next_report = seconds + seconds_between_reports;
    const Footprint footprint = Footprint::measure();
    if (warm) footprint.check_against(*warm);
    std::cout << (is_over ? "passed, " : "") << seconds << " s: " << programs << " programs (" << starved
              << " out of memory as planned), " << jobs << " jobs; " << footprint.text() << '\n'
              << std::flush;
  }
}

}  // namespace
}  // namespace weft::stress

int main(int argc, char** argv) {
  using namespace weft::stress;
  const Options options = parse_options({argv, static_cast<std::size_t>(argc)});
  // These would override what the programs have planned for.
  for (const char* variable : {"WEFT_WORKERS", "WEFT_SHUFFLE", "WEFT_PROFILE"}) unsetenv(variable);
  name_seed_on_crash();
  // A child's is the shorter, so that it is the one to explain its hang.
  const Watchdog watchdog(std::chrono::seconds(options.once ? 25 : 60));
  if (options.once) {
    begin_program(options.seed);
    run_program(options.seed, options.workers);
  } else {
    run_many(options);
  }
}
