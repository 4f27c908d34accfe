#include "platform/context.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <exception>
#include <limits>
#include <vector>

#include "platform/address_wait.hpp"
#include "platform/sanitizer.hpp"
#include "platform/test_fiber.hpp"
#include "platform/thread_local.hpp"

namespace context_test {

using namespace platform_test;

TEST(Context, RunsOnlyWhenSwitchedToAndKeepsItsLocals) {
  std::vector<int> seen;
  TestFiber fiber([&](TestFiber& self) {
    for (int i = 1; i <= 3; ++i) {
      seen.push_back(i);
      self.suspend();
    }
  });
  while (!fiber.finished) {
    seen.push_back(0);
    fiber.resume();
  }
  EXPECT_EQ(seen, (std::vector{0, 1, 0, 2, 0, 3, 0}));
}

TEST(Context, FibersSwitchStraightToEachOther) {
  struct Link {
    Context context;
    Context* next = nullptr;
    int visits = 0;
  };
  Context thread;
  std::array<Link, 5> ring;
  const auto pass_on = [](void* argument) {
    for (Link& link = *static_cast<Link*>(argument);; link.context.switch_to(*link.next)) ++link.visits;
  };
  for (std::size_t i = 0; i < ring.size(); ++i) {
    ring[i].next = i + 1 < ring.size() ? &ring[i + 1].context : &thread;
    ASSERT_TRUE(ring[i].context.create(64 * 1024, pass_on, &ring[i]));
  }
  thread.adopt_thread();
  for (int lap = 0; lap < 100; ++lap) thread.switch_to(ring[0].context);
  thread.release_thread();
  for (const Link& link : ring) EXPECT_EQ(link.visits, 100);
}

TEST(Context, AFiberCanDriveFibersOfItsOwn) {
  TestFiber inner([](TestFiber& self) { self.suspend(); });
  TestFiber outer([&](TestFiber& self) {
    inner.resume();
    self.suspend();
    inner.resume();
  });
  outer.resume();
  outer.resume_on_new_thread();
  EXPECT_TRUE(inner.finished);
  EXPECT_TRUE(outer.finished);
}

WEFT_THREAD_LOCAL std::uint32_t thread_number = 0;
WEFT_NOINLINE std::uint32_t& this_thread_number() { return *opaque(&thread_number); }

TEST(Context, SeesTheNewThreadAfterEachMigration) {
  constexpr std::uint32_t turns = 500;
  std::uint32_t right = 0;
  TestFiber fiber([&](TestFiber& self) {
    for (std::uint32_t turn = 0;; ++turn) {
      if (this_thread_number() == turn % 2) ++right;
      self.suspend();
    }
  });
  std::atomic<std::uint32_t> next_turn{0};
  const auto take_turns = [&](std::uint32_t number) {
    this_thread_number() = number;
    for (std::uint32_t turn = number; turn < turns; turn += 2) {
      while (next_turn != turn) wait_on_address(next_turn, turn - 1);
      fiber.resume();
      ++next_turn;
      wake_one(&next_turn);
    }
  };
  std::thread other(take_turns, 1);
  take_turns(0);
  other.join();
  EXPECT_EQ(right, turns);
}

TEST(Context, FloatModesStartStandardAndFollowTheFiber) {
  const FloatModes original = FloatModes::current();
  std::fesetround(FE_DOWNWARD);
  const FloatModes downward = FloatModes::current();
  TestFiber fiber([](TestFiber& self) {
    EXPECT_EQ(FloatModes::current(), FloatModes::standard());
    std::fesetround(FE_UPWARD);
    const FloatModes upward = FloatModes::current();
    self.suspend();
    EXPECT_EQ(FloatModes::current(), upward);
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
  });
  fiber.resume();
  EXPECT_EQ(FloatModes::current(), downward);
  original.apply();
  fiber.resume_on_new_thread();
  EXPECT_TRUE(fiber.finished);
}

#if WEFT_EXCEPTIONS

TEST(Context, EachFiberRethrowsItsOwnExceptionAfterMigrating) {
  std::vector<int> rethrown;
  const auto body = [&](int value) {
    return [&rethrown, value](TestFiber& self) {
      EXPECT_EQ(std::current_exception(), nullptr);
      try {
        try {
          throw int{value};
        } catch (int) {
          self.suspend();
          throw;
        }
      } catch (int caught) {
        rethrown.push_back(caught);
      }
    };
  };
  TestFiber first(body(1));
  TestFiber second(body(2));
  try {
    throw 0;
  } catch (int) {
    const std::exception_ptr own = std::current_exception();
    first.resume();
    second.resume();
    EXPECT_EQ(std::current_exception(), own);
  }
  EXPECT_EQ(std::current_exception(), nullptr);
  first.resume_on_new_thread();
  second.resume();
  EXPECT_EQ(rethrown, (std::vector{1, 2}));
}

TEST(Context, MigratesWhileUnwinding) {
  struct SuspendsWhenDestroyed {
    TestFiber& fiber;
    ~SuspendsWhenDestroyed() {
      fiber.suspend();
      EXPECT_EQ(std::uncaught_exceptions(), 1);
    }
  };
  TestFiber fiber([](TestFiber& self) {
    try {
      const SuspendsWhenDestroyed guard{self};
      throw 1;
    } catch (int) {
      EXPECT_EQ(std::uncaught_exceptions(), 0);
    }
  });
  fiber.resume();
  EXPECT_EQ(std::uncaught_exceptions(), 0);
  fiber.resume_on_new_thread();
  EXPECT_TRUE(fiber.finished);
}

TEST(Context, KnowsOfItsOwnExceptionsAlone) {
  struct ChecksWhenDestroyed {
    TestFiber& fiber;
    ~ChecksWhenDestroyed() {
      fiber.suspend();
      EXPECT_TRUE(fiber.context.has_exception_in_flight());
      EXPECT_EQ(fiber.context.uncaught_exceptions(), 1);
    }
  };
  TestFiber fiber([](TestFiber& self) {
    EXPECT_FALSE(self.context.has_exception_in_flight());
    try {
      const ChecksWhenDestroyed guard{self};
      throw 1;
    } catch (int) {
      EXPECT_TRUE(self.context.has_exception_in_flight());
      EXPECT_EQ(self.context.uncaught_exceptions(), 0);
    }
    EXPECT_FALSE(self.context.has_exception_in_flight());
  });
  try {
    throw 0;
  } catch (int) {
    Context thread;
    thread.adopt_thread();
    EXPECT_TRUE(thread.has_exception_in_flight());
    fiber.resume();
    EXPECT_EQ(thread.uncaught_exceptions(), 0);
  }
  fiber.resume_on_new_thread();
  EXPECT_TRUE(fiber.finished);
}

#endif

TEST(Context, KnowsWhenHalfTheStackIsUsed) {
  std::size_t used = 0;
  TestFiber fiber([&](TestFiber& self) {
    const std::uintptr_t top = instructions::read_stack_pointer();
    descend_while([&] {
      used = top - instructions::read_stack_pointer();
      return self.context.has_half_stack_left();
    });
    // The other half is really there.
    descend_while(
        [&] { return top - instructions::read_stack_pointer() < used + TestFiber::stack_size / 2 - 8192; });
  });
  fiber.resume();
  EXPECT_TRUE(fiber.finished);
  EXPECT_GT(used, TestFiber::stack_size / 2 - 4096);
  EXPECT_LT(used, TestFiber::stack_size / 2 + 2 * min_guard_size);
}

TEST(Context, HasNoRoomOnAnotherStack) {
  Context thread;
  thread.adopt_thread();
  EXPECT_FALSE(thread.has_half_stack_left());

  TestFiber outer([](TestFiber& self) {
    TestFiber foreign([&](TestFiber&) { EXPECT_FALSE(self.context.has_half_stack_left()); });
    foreign.resume();
    EXPECT_TRUE(self.context.has_half_stack_left());
  });
  outer.resume();
  EXPECT_TRUE(outer.finished);
}

TEST(Context, RefusesAStackThatCannotExist) {
  for (const std::size_t size : {std::size_t{1} << 60, std::numeric_limits<std::size_t>::max()}) {
    Context context;
    EXPECT_FALSE(context.create(size, [](void*) {}, nullptr));
  }
}

// More than the 8,128 that g++'s ThreadSanitizer can keep alive, so a leak of its records would show.
TEST(Context, SuspendedFibersCanBeAbandoned) {
  constexpr int count = thread_sanitizer ? 8500 : 500;
  int started = 0;
  for (int i = 0; i < count; ++i) {
    TestFiber fiber([&](TestFiber& self) {
      std::array<int, 100> locals{};
      started += 1 + *opaque(locals.data());
      self.suspend();
    });
    fiber.resume();
  }
  EXPECT_EQ(started, count);
}

using ContextDeathTest = FreshProcessTest;

TEST_F(ContextDeathTest, AnOverflowIsDescribed) {
  install_overflow_reporter(describe_watched);
  EXPECT_DEATH(overflow_a_fiber(), "the watched fiber overflowed");
  EXPECT_DEATH(std::thread(overflow_a_fiber).join(), "the watched fiber overflowed");
  remove_overflow_reporter();
}

TEST_F(ContextDeathTest, AnOverflowEndsTheProcessWithoutAReporter) {
  EXPECT_DEATH(std::thread(overflow_a_fiber).join(), "");
}

TEST_F(ContextDeathTest, TheReporterHasRoomOnAThreadThatTheFiberMovedTo) {
  install_overflow_reporter([](const void* address, std::span<char> message) {
    const std::uintptr_t top = instructions::read_stack_pointer();
    descend_while([&] { return top - instructions::read_stack_pointer() < 32 * 1024; });
    return describe_watched(address, message);
  });
  TestFiber fiber([](TestFiber& self) {
    self.suspend();
    descend_while([] { return true; });
  });
  fiber.resume();
  watched_context = &fiber.context;
  const auto overflow = [&] {
    const OverflowStack room;
    fiber.resume();
  };
  EXPECT_DEATH(std::thread(overflow).join(), "the watched fiber overflowed");
  watched_context = nullptr;
  remove_overflow_reporter();
}

TEST_F(ContextDeathTest, AnEntryThatReturnsIsReported) {
  const auto run = [] {
    Context thread;
    Context fiber;
    thread.adopt_thread();
    if (fiber.create(64 * 1024, [](void*) {}, nullptr)) thread.switch_to(fiber);
  };
  EXPECT_DEATH(run(), "entry function returned");
}

}  // namespace context_test
