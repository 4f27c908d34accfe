#include "stress/failure.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <string>
#include <weft/inspect.hpp>

#include "support/scale.hpp"

// A sanitizer's first report aborts, and so gets its seed.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" const char* __tsan_default_options() { return "halt_on_error=1:abort_on_error=1"; }
extern "C" const char* __asan_default_options() { return "abort_on_error=1"; }
extern "C" const char* __ubsan_default_options() { return "abort_on_error=1:print_stacktrace=1"; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace weft::stress {
namespace {

std::atomic<std::uint64_t> current_seed = 0;
std::atomic<std::uint64_t> programs_begun = 0;

// These two are safe in a signal handler.
void print_error(std::string_view text) {
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), text.size());
}

void print_seed() {
  std::array<char, 20> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), current_seed.load()).ptr;
  print_error("\nFAILED. To run this program again: weft_stress --repeat --seed ");
  print_error({digits.data(), end});
  print_error("\n");
}

void on_crash(int signal) {
  print_seed();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void begin_program(std::uint64_t seed) {
  current_seed = seed;
  ++programs_begun;
}

void fail(std::string_view why) {
  static std::mutex first_failure;
  first_failure.lock();
  print_error("weft_stress: ");
  print_error(why);
  print_seed();
  std::_Exit(EXIT_FAILURE);
}

void name_seed_on_crash() {
  std::signal(SIGABRT, on_crash);
  if (test::sanitized) return;  // The sanitizer's own handlers say more, and then abort.
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP}) std::signal(signal, on_crash);
}

Watchdog::Watchdog(std::chrono::seconds limit)
    : thread_([this, limit](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        for (;;) {
          const std::uint64_t before = programs_begun;
          if (stopped_.wait_for(lock, stop, limit, [&] { return stop.stop_requested(); })) return;
          if (programs_begun != before) continue;
          std::signal(SIGALRM, on_crash);
          alarm(10);  // In case the report hangs too.
          fail("the program hangs\n" + dump_state());
        }
      }) {}

}  // namespace weft::stress
