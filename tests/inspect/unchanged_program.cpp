// For live_test.mjs: a program that runs a job for each argument, under that name, and prints how many ran.
// With the argument --frames it also has a Profiler of its own.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <optional>
#include <string_view>
#include <weft/weft.hpp>

int main(int argc, char** argv) {
  const weft::Scheduler scheduler({.workers = 3});
  std::optional<weft::Profiler> profiler;
  if (argc > 1 && argv[1] == std::string_view("--frames")) profiler.emplace();

  int jobs_run = 0;
  weft::Mutex mutex("tally");
  for (int frame = 0; frame < 3; ++frame) {
    weft::Scope scope;
    for (int i = 1; i < argc; ++i) {
      const char* const name = weft::intern(argv[i]);
      scope.spawn(name, [&, name] {
        const weft::Zone zone(name);
        weft::parallel_for(1000, [](std::size_t) {});
        const std::lock_guard lock(mutex);
        weft::this_job::sleep_for(std::chrono::microseconds(100));
        ++jobs_run;
      });
    }
    scope.wait();
    if (profiler) profiler->mark_frame();
  }
  std::printf("%d\n", jobs_run);
}
