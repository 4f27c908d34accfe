// What diagnostics call a job: a name that may be a string, or else where it was submitted and by whom.
#include <array>
#include <atomic>
#include <chrono>
#include <source_location>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "support/handles.hpp"

namespace weft::test::names_test {

WEFT_SUITE(Names);

std::string here(std::source_location site = std::source_location::current()) {
  return std::string(site.file_name()) + ":" + std::to_string(site.line());
}

TEST_P(Names, AStringIsCopied) {
  const std::string expected = "tile " + std::string(2000, '7');
  const Action has_name = [&] { EXPECT_EQ(this_job::name(), expected); };
  Gate gate;
  const JobOptions options{.name = std::string(expected), .after = gate.handle()};
  EXPECT_EQ(static_cast<const char*>(options.name), expected);
  const JobHandle first = schedule(options, has_name);
  const JobHandle second =
      schedule({.name = std::string_view(expected + "cut").substr(0, expected.size())}, has_name);
  Scope named_scope({.name = std::string(expected)}), scope;
  named_scope.spawn(has_name);
  scope.spawn(std::string(expected), has_name);
  gate.open();
  EXPECT_TRUE(runs(combine(first, second)));
}

// Each starts an unnamed job that warns, and gives the place that the warning should name.
TEST_P(Names, AnUnnamedJobIsKnownByItsPlaceAndItsParent) {
  static Tracked<int> data("data");
  static constexpr auto trespass = [] { static_cast<void>(data.read()); };
  static constexpr auto in_task = []() -> Task<> { co_return trespass(); };
  // clang-format off
  const std::vector<std::function<std::string()>> starters{
      [] { return schedule(trespass).wait(), here(); },
      [] { return schedule({.priority = Priority::high}, trespass).wait(), here(); },
      [] { return schedule_parallel(1, [](std::size_t) { trespass(); }).wait(), here(); },
      [] { return async(trespass).wait(), here(); },
      [] { return async({.name = "first"}, nothing).then(trespass).wait(), here(); },
      [] { return blocking(trespass).wait(), here(); },
      [] { return launch(in_task()).wait(), here(); },
      [] { return Scope().spawn(trespass), here(); },
      [] { TaskGraph graph; graph.add(trespass); return graph.launch().wait(), here(); },
      [] { jobs::Counter left; jobs::run({[](void*) { trespass(); }}, &left); return left.wait(), here(); }};
  // clang-format on
  for (const auto& start : starters) {
    const std::string place = async({.name = std::string("load level")}, start).get();
    diagnostics().expect_one(Kind::undeclared_access,
                             {"an unnamed job (" + place + ", started by job \"load level\")"});
  }
}

TEST_P(Names, AParentMayBeUnnamedOrGone) {
  Gate gate;
  std::string parent, child;
  // clang-format off
  schedule([&] { schedule({.after = gate.handle()}, nothing); child = here(); }).wait(); parent = here();
  // clang-format on
  {
    TaskGraph graph;
    graph.add("update", [&] { schedule({.after = gate.handle()}, nothing); });
    graph.run();
  }
  EXPECT_TRUE(mentions(dump_state(), {"(" + child + ", started by the job from " + parent + ") cannot start",
                                      "started by job \"update\") cannot start"}));
  gate.open();
}

// A coroutine may end on one thread while another is still on its way out of it. Sanitizers judge this too.
TEST_P(Names, AReportDoesNotReadThatOfAFinishedCoroutine) {
  constexpr auto hop = []() -> Task<> { co_await resume_on(Priority::high); };
  std::atomic<bool> over = false;
  std::thread onlooker([&] {
    while (!over) EXPECT_EQ(dump_state().find("freed"), std::string::npos);
  });
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  for (std::array<char, 6> name{}; std::chrono::steady_clock::now() < end;) {
    name = {"alive"};
    launch({.name = name.data()}, hop()).wait();
    name = {"freed"};
  }
  over = true;
  onlooker.join();
}

}  // namespace weft::test::names_test
