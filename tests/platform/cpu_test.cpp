#include "platform/cpu.hpp"

#include <gtest/gtest.h>

#include <cfenv>
#include <chrono>
#include <thread>

namespace cpu_test {

using namespace weft::detail::platform;

float a_third() {
  const volatile float one = 1;
  const volatile float third = one / 3;
  return third;
}

TEST(Cpu, TicksAdvance) {
  const std::uint64_t before = ticks();
  cpu_relax();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_GT(ticks(), before);
}

TEST(Cpu, UsableCoresAreSomeOfTheMachines) {
  EXPECT_GE(usable_cores(), 1U);
  EXPECT_LE(usable_cores(), std::thread::hardware_concurrency());
}

TEST(FloatModes, ChangeArithmeticWhenApplied) {
  const FloatModes original = FloatModes::current();
  std::fesetround(FE_DOWNWARD);
  const FloatModes downward = FloatModes::current();
  EXPECT_NE(downward, FloatModes::standard());

  FloatModes::standard().apply();
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  const float nearest = a_third();
  downward.apply();
  EXPECT_EQ(std::fegetround(), FE_DOWNWARD);
  EXPECT_LT(a_third(), nearest);
  original.apply();
}

TEST(FloatModes, LeaveTheStickyFlagsAlone) {
  std::feclearexcept(FE_ALL_EXCEPT);
  const FloatModes clean = FloatModes::current();
  a_third();
  EXPECT_EQ(FloatModes::current(), clean);
  clean.apply();
  EXPECT_NE(std::fetestexcept(FE_INEXACT), 0);
}

}  // namespace cpu_test
