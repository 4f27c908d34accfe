#include "platform/overflow.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdio>

#include "platform/test_fiber.hpp"

namespace overflow_test {

using namespace platform_test;

// macOS raises SIGBUS at a guard. Any system does so beyond the end of a mapped file.
void overflow_with_a_bus_error() {
  TestFiber fiber([](TestFiber& self) {
    std::uintptr_t address = instructions::read_stack_pointer() & ~(min_guard_size - 1);
    while (!self.context.guard_contains(reinterpret_cast<void*>(address))) address -= min_guard_size;
    ASSERT_NE(mmap(reinterpret_cast<void*>(address), 1, PROT_WRITE, MAP_SHARED | MAP_FIXED,
                   fileno(std::tmpfile()), 0),
              MAP_FAILED);
    touch(address);
  });
  watched_context = &fiber.context;
  signal(SIGBUS, SIG_DFL);
  install_overflow_reporter(describe_watched);
  fiber.resume();
}

using BusErrorDeathTest = FreshProcessTest;

TEST_F(BusErrorDeathTest, InAGuardIsReportedAsAnOverflow) {
  EXPECT_EXIT(overflow_with_a_bus_error(), testing::KilledBySignal(SIGBUS), "the watched fiber overflowed");
}

}  // namespace overflow_test
