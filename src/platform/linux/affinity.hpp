// Which cores a thread may run on. Linux keeps a mask for each thread and none for the process, and a new
// thread inherits its creator's.
#pragma once

#include <sched.h>

#include <array>
#include <optional>

namespace weft::detail::platform {

class CpuSet {
 public:
  /// The mask of a thread of this process; 0 is the caller. Empty if the OS does not tell.
  static CpuSet of_thread(pid_t thread = 0);

  /// The cores that any thread of this process may run on.
  static CpuSet of_all_threads();

  void add(const CpuSet& other) { CPU_OR_S(bytes, words_.data(), words_.data(), other.data()); }
  unsigned count() const { return static_cast<unsigned>(CPU_COUNT_S(bytes, data())); }
  const cpu_set_t* data() const { return words_.data(); }

  /// The kernel refuses a mask narrower than its own, which has at most 8,192 bits.
  static constexpr std::size_t bytes = 8192 / 8;

 private:
  std::array<cpu_set_t, bytes / sizeof(cpu_set_t)> words_{};
};

/// The cores that the process was started with, if the calling thread has lost some of them.
std::optional<CpuSet> unpinned_cores();

}  // namespace weft::detail::platform
