// Real scenes must end exactly as they do on Jolt's own thread pool.
#include <gtest/gtest.h>

#include <weft/jolt.hpp>

// After <Jolt/Jolt.h>, which the adapter includes.
#include <Jolt/Core/JobSystemThreadPool.h>

#include <chrono>
#include <string>
#include <weft/weft.hpp>

#include "physics/scene.hpp"

namespace {

class JoltPhysics : public testing::TestWithParam<unsigned> {
 protected:
  static constexpr physics::Scene::Size size{4, 5};

  static std::string final_state(JPH::JobSystem& jobs) {
    physics::Scene scene(size);
    for (int step = 0; step < 30; ++step) scene.step(jobs, 1 + step % 2);
    return scene.state();
  }

  static std::string final_state_on_jolts_pool() {
    JPH::JobSystemThreadPool pool(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers,
                                  static_cast<int>(GetParam()));
    return final_state(pool);
  }

  const physics::JoltLibrary jolt;
  const std::string expected = final_state_on_jolts_pool();
  weft::Scheduler scheduler{{.workers = GetParam()}};
  weft::JoltJobSystem adapter;
};

TEST_P(JoltPhysics, MatchesJoltsPoolFromTheMainThread) {
  ASSERT_TRUE(physics::Scene(size).state() != expected) << "the state must show that bodies moved";
  EXPECT_TRUE(final_state(adapter) == expected);
}

TEST_P(JoltPhysics, MatchesJoltsPoolFromInsideAJob) {
  std::string state;
  weft::Scope scope;
  scope.spawn([&] { state = final_state(adapter); });
  scope.wait();
  EXPECT_TRUE(state == expected);
}

TEST_P(JoltPhysics, MatchesJoltsPoolWithoutSpinning) {
  weft::JoltJobSystem sleepy(std::chrono::microseconds(0));
  EXPECT_TRUE(final_state(sleepy) == expected);
}

TEST_P(JoltPhysics, MoreWorldsThanThreadsShareOneAdapter) {
  std::string states[5];
  weft::Scope scope;
  for (std::string& state : states) scope.spawn([this, &state] { state = final_state(adapter); });
  scope.wait();
  for (const std::string& state : states) EXPECT_TRUE(state == expected);
}

TEST_P(JoltPhysics, StepsOnTheCallerAfterShutdown) {
  scheduler.shutdown(weft::Shutdown::drain);
  EXPECT_TRUE(final_state(adapter) == expected);
}

INSTANTIATE_TEST_SUITE_P(Workers, JoltPhysics, testing::Values(0U, 1U, 3U),
                         testing::PrintToStringParamName());

}  // namespace
