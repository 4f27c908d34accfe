#include "platform/overflow.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

namespace weft::detail::platform {
namespace {

// The handler that comes after ours runs here too, and may be a crash reporter that needs plenty.
constexpr std::size_t signal_stack_size = 256 * 1024;

constinit std::atomic<Describe> describe_fault{nullptr};

struct FaultSignal {
  int number;
  struct sigaction previous_action{};
  bool in_handler_chain = false;
};

// macOS raises SIGBUS for a protected page.
#if defined(WEFT_POSIX)
constinit std::array fault_signals{FaultSignal{SIGSEGV}, FaultSignal{SIGBUS}};
#else
constinit std::array fault_signals{FaultSignal{SIGSEGV}};
#endif

bool has_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void report(const void* address) {
  const Describe describe = describe_fault;
  if (describe == nullptr) return;
  std::array<char, 512> message{};
  const std::size_t length = std::min(describe(address, message), message.size());
  if (length == 0) return;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), length);
}

void on_fault(int number, siginfo_t* info, void* registers) {
  const struct sigaction& previous_action =
      std::ranges::find(fault_signals, number, &FaultSignal::number)->previous_action;
  // The codes of faults are small and positive. Those of kill() and its kin are above them on macOS and
  // FreeBSD, and below them elsewhere.
  const bool sent_by_a_process = info->si_code <= 0 || info->si_code > 0x10000;
  if (!sent_by_a_process) report(info->si_addr);

  if (!has_handler(previous_action)) {
    if (sent_by_a_process && previous_action.sa_handler == SIG_IGN) return;
    // On return the instruction faults again, so a core dump shows the real place.
    signal(number, SIG_DFL);
    if (sent_by_a_process) raise(number);
    return;
  }
  if ((static_cast<unsigned>(previous_action.sa_flags) & SA_RESETHAND) != 0) signal(number, SIG_DFL);
  if ((previous_action.sa_flags & SA_SIGINFO) != 0) {
    previous_action.sa_sigaction(number, info, registers);
  } else {
    previous_action.sa_handler(number);
  }
}

struct sigaction current_action(const FaultSignal& fault) {
  struct sigaction action{};
  sigaction(fault.number, nullptr, &action);
  return action;
}

void install_handler(FaultSignal& fault) {
  const struct sigaction current = current_action(fault);
  // A handler installed over ours passes faults on to it. Going on top of that one would make a loop.
  if (fault.in_handler_chain && has_handler(current)) return;

  if (current.sa_sigaction != on_fault) fault.previous_action = current;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_mask = fault.previous_action.sa_mask;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | (fault.previous_action.sa_flags & SA_NODEFER);
  fault.in_handler_chain = sigaction(fault.number, &action, nullptr) == 0;
}

void remove_handler(FaultSignal& fault) {
  if (current_action(fault).sa_sigaction != on_fault) return;  // Leave a later handler in place.
  sigaction(fault.number, &fault.previous_action, nullptr);
  fault.in_handler_chain = false;
}

stack_t current_signal_stack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  return stack;
}

}  // namespace

void install_overflow_reporter(Describe describe) {
  describe_fault = describe;
  std::ranges::for_each(fault_signals, install_handler);
}

void remove_overflow_reporter() {
  describe_fault = nullptr;
  std::ranges::for_each(fault_signals, remove_handler);
}

OverflowStack::OverflowStack() {
  if ((current_signal_stack().ss_flags & SS_DISABLE) == 0 || !stack_.map(signal_stack_size)) return;
  stack_t stack{};
  stack.ss_sp = reinterpret_cast<void*>(stack_.usable().begin);
  stack.ss_size = stack_.usable().size;
  sigaltstack(&stack, nullptr);
}

OverflowStack::~OverflowStack() {
  if (stack_.usable().size == 0) return;
  const bool ours = current_signal_stack().ss_sp == reinterpret_cast<void*>(stack_.usable().begin);
  stack_t none{};
  none.ss_flags = SS_DISABLE;
  none.ss_size = stack_.usable().size;  // macOS checks the size even so.
  if (!ours || sigaltstack(&none, nullptr) != 0) stack_.leak();
}

}  // namespace weft::detail::platform
