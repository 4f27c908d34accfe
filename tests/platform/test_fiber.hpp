// A fiber driven by hand, for testing the platform layer with no scheduler.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <thread>
#include <utility>

#include "platform/context.hpp"
#include "platform/overflow.hpp"
#include "weft/detail/compiler.hpp"

namespace platform_test {

using namespace weft::detail::platform;

class TestFiber {
 public:
  static constexpr std::size_t stack_size = 1024 * 1024;

  explicit TestFiber(std::function<void(TestFiber&)> body) : body_(std::move(body)) {
    if (!context.create(stack_size, run, this)) std::abort();
  }

  /// Runs the body on the calling thread until it suspends or ends.
  void resume() {
    caller_.adopt_thread();
    caller_.switch_to(context);
    caller_.release_thread();
  }

  void resume_on_new_thread() {
    std::thread([this] { resume(); }).join();
  }

  void suspend() { context.switch_to(caller_); }

  Context context;
  bool finished = false;

 private:
  static void run(void* fiber) {
    TestFiber& self = *static_cast<TestFiber*>(fiber);
    self.body_(self);
    self.finished = true;
    self.suspend();
  }

  std::function<void(TestFiber&)> body_;
  Context caller_;
};

/// Recurses in small frames for as long as `go_on()` says.
WEFT_NOINLINE inline void descend_while(const std::function<bool()>& go_on) {
  volatile int frame = 0;
  if (go_on()) descend_while(go_on);
  frame = frame + 1;  // Not a tail call.
}

inline void touch(std::uintptr_t address) { *reinterpret_cast<volatile char*>(address) = 1; }

inline const Context* watched_context = nullptr;

inline std::size_t describe_watched(const void* address, std::span<char> message) {
  if (watched_context == nullptr || !watched_context->guard_contains(address)) return 0;
  constexpr std::string_view text = "the watched fiber overflowed\n";
  return text.copy(message.data(), message.size());
}

inline void overflow_a_fiber() {
  const OverflowStack room;
  TestFiber fiber([](TestFiber&) { descend_while([] { return true; }); });
  watched_context = &fiber.context;
  fiber.resume();
}

/// Death tests start a fresh process, since a fork of one that has had threads is unsafe.
class FreshProcessTest : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

}  // namespace platform_test
