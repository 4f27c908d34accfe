// Records programs whose ideal time is known, on a quiet machine and on a busy one. Prints the profiler's
// predictions over the ideal times, and fails if any is more than 10% off.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <thread>
#include <vector>

#include "inspect/known_programs.hpp"

namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;
namespace known = weft::known;

constexpr nanoseconds unit = 500us;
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

// Its pieces are short enough to be merged in the log.
void fine_loop() {
  constexpr std::size_t items_in_a_unit = 16;
  known::each_frame([] {
    weft::parallel_for(128 * items_in_a_unit, [](std::size_t) { compute_for(unit / items_in_a_unit); });
  });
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

// Prints a row, and gives its largest error.
double measure(const known::Program& program, double critical_units) {
  weft::Profiler profiler;
  known::mark_frame = [&] { profiler.mark_frame(); };
  program.run();
  const weft::Profile profile = profiler.stop();

  double worst = 0;
  const auto compare = [&](double ideal, const auto& time_of) {
    nanoseconds total{};
    for (const weft::Profile::Frame& frame : profile.frames()) total += time_of(frame);
    const double ratio = total / (ideal * unit);
    std::printf(" %6.3f", ratio);
    worst = std::max(worst, std::abs(ratio - 1));
  };
  std::printf("%-20s", program.name);
  for (std::size_t machine = 0; machine < weft::Profile::simulated_cores.size(); ++machine) {
    compare(program.ideal(weft::Profile::simulated_cores[machine]),
            [&](const weft::Profile::Frame& frame) { return frame.simulated[machine]; });
  }
  if (critical_units > 0)
    compare(critical_units, [](const weft::Profile::Frame& frame) { return frame.critical_path; });
  std::printf("\n");
  return worst;
}

double measure_all(const char* machine) {
  std::printf("%-20s", machine);
  for (const unsigned cores : weft::Profile::simulated_cores) std::printf(" %6u", cores);
  std::printf("   path\n");
  double worst =
      measure({"fine_loop", fine_loop, [](unsigned cores) { return known::frames * 128 / cores; }}, 0);
  for (const known::Program& program : known::programs)
    worst = std::max(worst, measure(program, program.ideal(1U << 20)));
  std::printf("largest error: %.1f%%\n\n", 100 * worst);
  return worst;
}

}  // namespace

int main() {
  const weft::Scheduler scheduler;
  known::work_one_unit = [] { compute_for(unit); };
  const double quiet = measure_all("quiet machine");
  const std::vector<std::jthread> rivals = start_rivals();
  const double busy = measure_all("busy machine");
  return std::max(quiet, busy) <= tolerance ? 0 : 1;
}
