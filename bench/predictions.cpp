// Records programs whose ideal time is known, on a quiet machine and on a busy one. Prints the profiler's
// predictions over the ideal times, and fails if any is more than 10% off, or if the advice on preemption is
// wrong.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "inspect/known_programs.hpp"

namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
namespace known = weft::known;

constexpr nanoseconds unit = 2ms;
constexpr double tolerance = 0.1;

nanoseconds cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
}

// However often the thread is preempted, this is the same work.
void compute_for(nanoseconds time) {
  for (const nanoseconds end = cpu_time() + time; cpu_time() < end;) continue;
}

// Its pieces are short enough to be merged in the log. Reading the clock adds to each, so they are made
// shorter.
void fine_loop() {
  constexpr int items_in_a_unit = 64, trials = 200;
  const nanoseconds item = unit / items_in_a_unit;
  static const nanoseconds excess = [&] {
    const weft::IdleZone calibration("calibration");
    const nanoseconds start = cpu_time();
    for (int trial = 0; trial < trials; ++trial) compute_for(item);
    return ((cpu_time() - start) / trials) - item;
  }();
  known::each_frame(
      [&] { weft::parallel_for(128 * items_in_a_unit, [&](std::size_t) { compute_for(item - excess); }); });
}

// For each core, one thread that never stops, and one that interrupts as an audio thread does.
std::vector<std::jthread> start_rivals() {
  std::vector<std::jthread> rivals;
  for (unsigned core = 0; core < std::thread::hardware_concurrency(); ++core) {
    rivals.emplace_back([](const std::stop_token& stop) {
      while (!stop.stop_requested()) compute_for(1ms);
    });
    rivals.emplace_back([](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(300us)) compute_for(60us);
    });
  }
  return rivals;
}

// For each machine, and then the critical path.
std::vector<nanoseconds> record(const known::Program& program) {
  weft::Profiler profiler;
  known::mark_frame = [&] { profiler.mark_frame(); };
  program.run();
  const weft::Profile profile = profiler.stop();
  std::vector<nanoseconds> totals(weft::Profile::simulated_cores.size() + 1);
  for (const weft::Profile::Frame& frame : profile.frames()) {
    std::ranges::transform(frame.simulated, totals, totals.begin(), std::plus());
    totals.back() += frame.critical_path;
  }
  return totals;
}

// Prints a row, and gives its largest error. Each figure is the median of three recordings, because a
// hypervisor can stall a core for milliseconds, and the OS then counts that as the thread's CPU time.
double measure(const known::Program& program, bool has_known_path) {
  const std::array recordings{record(program), record(program), record(program)};
  const auto& machines = weft::Profile::simulated_cores;
  double worst = 0;
  std::printf("%-20s", program.name);
  for (std::size_t column = 0; column < machines.size() + (has_known_path ? 1 : 0); ++column) {
    std::array times{recordings[0][column], recordings[1][column], recordings[2][column]};
    std::ranges::sort(times);
    const double ideal = program.ideal(column < machines.size() ? machines[column] : 1U << 20);
    const double ratio = times[1] / (ideal * unit);
    std::printf(" %6.3f", ratio);
    worst = std::max(worst, std::abs(ratio - 1));
  }
  std::printf("\n");
  return worst;
}

double measure_all(const char* machine) {
  std::printf("%-20s", machine);
  for (const unsigned cores : weft::Profile::simulated_cores) std::printf(" %6u", cores);
  std::printf("   path\n");
  double worst =
      measure({"fine_loop", fine_loop, [](unsigned cores) { return known::frames * 128 / cores; }}, false);
  for (const known::Program& program : known::programs) worst = std::max(worst, measure(program, true));
  std::printf("largest error: %.1f%%\n\n", 100 * worst);
  return worst;
}

bool advises_on_preemption(unsigned threads, const std::function<void()>& frame) {
  const weft::Scheduler scheduler({.workers = threads - 1});
  weft::Profiler profiler;
  for (int i = 0; i < 10; ++i) {
    frame();
    profiler.mark_frame();
  }
  return profiler.stop().summary().find("  preemption: ") != std::string::npos;
}

// This topic depends on what else the machine does, so it is no part of the tests.
bool check_preemption_advice() {
  const unsigned cores = std::thread::hardware_concurrency();
  const auto loop = [&] { weft::parallel_for(16 * cores, [](std::size_t) { compute_for(unit); }); };
  const bool with_problem = advises_on_preemption(4 * cores, loop);
  const bool without = advises_on_preemption(4 * cores, [] { compute_for(8 * unit); });
  const bool after_remedy = advises_on_preemption(cores, loop);
  std::printf("advice on preemption: %d with too many workers, %d with idle ones, %d with fewer\n\n",
              with_problem, without, after_remedy);
  return with_problem && !without && !after_remedy;
}

}  // namespace

int main() {
  const bool is_advice_right = check_preemption_advice();
  const weft::Scheduler scheduler;
  known::work_one_unit = [] { compute_for(unit); };
  const double quiet = measure_all("quiet machine");
  const std::vector<std::jthread> rivals = start_rivals();
  const double busy = measure_all("busy machine");
  return is_advice_right && std::max(quiet, busy) <= tolerance ? 0 : 1;
}
