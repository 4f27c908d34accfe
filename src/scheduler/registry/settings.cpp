#include "scheduler/registry/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "base/report.hpp"
#include "platform/cpu.hpp"
#include "scheduler/hooks/hooks.hpp"

namespace weft::detail {
namespace {

constexpr unsigned max_threads = 4096;
constexpr std::size_t min_stack_size = 16 * 1024;
constexpr std::size_t max_stack_size = std::size_t{1} << 32;

template <class Number>
void override_from_environment(const char* variable, std::optional<Number>& setting, std::string& problem) {
  const char* const found = std::getenv(variable);
  const std::string_view text = found != nullptr ? found : "";
  if (text.empty()) return;
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    problem = join_text({"The environment variable ", variable, " is \"", text,
                         "\". Set it to a whole number that is not negative, or unset it."});
  }
  setting = value;
}

}  // namespace

Settings::Settings(Config config) : Config(std::move(config)) {
  const std::string problem = resolve();
  if (!problem.empty()) abort_with(Misuse::bad_config, {problem});
}

std::string Settings::problem_with(Config config) {
  Settings settings;
  static_cast<Config&>(settings) = std::move(config);
  return settings.resolve();
}

std::string Settings::resolve() {
  std::string problem;
  if (!is_simulated()) {
    override_from_environment("WEFT_WORKERS", workers, problem);
    override_from_environment("WEFT_SHUFFLE", shuffle_seed, problem);
  }
  const unsigned cores = is_simulated() ? max_threads : platform::usable_cores();
  worker_count = workers.value_or(std::clamp(cores - 1, 1U, max_threads));
  background_permits = max_background.value_or(std::max(worker_count, 2U) - 1);
  concurrency = std::min(worker_count, cores - 1) + 1;

  const auto require = [&](bool holds, const char* setting, auto value, std::string_view rule) {
    if (holds || !problem.empty()) return;
    problem = join_text({"Config::", setting, " is ", std::to_string(value), ". It must be ", rule, "."});
  };
  require(worker_count <= max_threads, "workers (or WEFT_WORKERS)", worker_count, "at most 4096");
  require(external_threads >= 1 && external_threads <= max_threads, "external_threads", external_threads,
          "from 1 to 4096: the thread that makes the Scheduler takes one");
  require(max_fibers >= std::max(fibers, 1U), "max_fibers", max_fibers,
          "at least 1, and at least Config::fibers, which is " + std::to_string(fibers));
  require(stack_size >= min_stack_size && stack_size <= max_stack_size, "stack_size", stack_size,
          "from 16 KB to 4 GB, given in bytes");
  require(background_permits >= 1 || worker_count == 0, "max_background", background_permits,
          "at least 1, or background jobs could never run");
  if (spin) require(spin->count() >= 0, "spin", spin->count(), "0 or more");
  require(stall_timeout.count() >= 0, "stall_timeout", stall_timeout.count(), "0 or more");
  require(blocking_threads >= 1 && blocking_threads <= max_threads, "blocking_threads", blocking_threads,
          "from 1 to 4096");
  require(blocking_keep_alive.count() >= 0, "blocking_keep_alive", blocking_keep_alive.count(), "0 or more");
  return problem;
}

}  // namespace weft::detail
