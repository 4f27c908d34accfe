#include "platform/linux/affinity.hpp"

#include <dirent.h>

#include <charconv>
#include <string_view>

namespace weft::detail::platform {
namespace {

constinit CpuSet startup_cores;

// The priority puts this before the program's static constructors. A library that is loaded later may find
// its thread pinned already, but the host's other threads still show what the process was given.
__attribute__((constructor(101))) void note_startup_cores() { startup_cores = CpuSet::of_all_threads(); }

}  // namespace

CpuSet CpuSet::of_thread(pid_t thread) {
  CpuSet cores;
  return sched_getaffinity(thread, bytes, cores.words_.data()) == 0 ? cores : CpuSet();
}

CpuSet CpuSet::of_all_threads() {
  CpuSet cores = of_thread();
  DIR* const threads = opendir("/proc/self/task");
  if (threads == nullptr) return cores;
  while (const dirent* const entry = readdir(threads)) {
    const std::string_view name = entry->d_name;
    pid_t thread = 0;
    std::from_chars(name.data(), name.data() + name.size(), thread);
    if (thread != 0) cores.add(of_thread(thread));
  }
  closedir(threads);
  return cores;
}

std::optional<CpuSet> unpinned_cores() {
  CpuSet cores = CpuSet::of_thread();
  const unsigned own = cores.count();
  cores.add(startup_cores);
  return cores.count() > own ? std::optional(cores) : std::nullopt;
}

}  // namespace weft::detail::platform
