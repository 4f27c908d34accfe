// WEFT_WORKERS and WEFT_SHUFFLE.
#include <cstdlib>
#include <optional>
#include <set>
#include <string>

#include "explore/exploring.hpp"

namespace weft::test::environment_test {

/// Sets a variable while it lives. To weft, an empty one is unset.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) {
    if (const char* const outer = std::getenv(name)) outer_ = outer;
    set(value);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { set(outer_.c_str()); }

 private:
  void set(const char* value) const {
#if defined(_WIN32)
    _putenv_s(name_, value);
#else
    setenv(name_, value, 1);
#endif
  }

  const char* name_;
  std::string outer_;
};

unsigned workers_given(const char* value) {
  const Variable variable("WEFT_WORKERS", value);
  const CheckedScheduler scheduler(2);
  return worker_count();
}

/// With no workers there is one thread, so only the shuffle can change it.
std::string order_of_jobs(const char* value, std::optional<std::uint64_t> configured = {}) {
  const Variable variable("WEFT_SHUFFLE", value);
  const CheckedScheduler scheduler(Config{.workers = 0, .shuffle_seed = configured});
  Trace trace;
  Scope scope;
  for (char letter = 'a'; letter <= 'z'; ++letter) scope.spawn(trace.step(letter));
  scope.wait();
  return trace.text();
}

TEST(Environment, WorkersOverridesTheConfig) {
  EXPECT_EQ(workers_given("0"), 0U);
  EXPECT_EQ(workers_given("5"), 5U);
  EXPECT_EQ(workers_given(""), 2U);
}

TEST(Environment, ShuffleChangesTheOrderAndOverridesTheConfig) {
  const std::set<std::string> orders{order_of_jobs(""), order_of_jobs("0"), order_of_jobs("7"),
                                     order_of_jobs("18446744073709551615")};
  EXPECT_EQ(orders.size(), 4U);
  for (const std::string& order : orders) EXPECT_EQ(std::set(order.begin(), order.end()).size(), 26U);
  EXPECT_EQ(order_of_jobs("7", 1), order_of_jobs("", 7));
}

TEST(Environment, AValueThatDoesNotParseIsBadConfig) {
  for (const char* const name : {"WEFT_WORKERS", "WEFT_SHUFFLE"}) {
    for (const char* const value : {"many", "-1", "2x", "99999999999999999999"}) {
      expect_fatal(Kind::bad_config, {name, value}, [&] {
        const Variable variable(name, value);
        const Scheduler scheduler;
      });
    }
  }
  expect_fatal(Kind::bad_config, {"WEFT_WORKERS", "4096"}, [] {
    const Variable variable("WEFT_WORKERS", "5000");
    const Scheduler scheduler;
  });
}

TEST(Environment, ExploreHeedsNeither) {
  const Variable workers("WEFT_WORKERS", "1"), shuffle("WEFT_SHUFFLE", "nonsense");
  EXPECT_TRUE(holds({.runs = 1}, [] { return worker_count() == 3; }));
}

}  // namespace weft::test::environment_test
