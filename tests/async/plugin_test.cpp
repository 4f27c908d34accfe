// Code with and without exceptions in one process, using the same templates.
#include "async/plugin.hpp"

#include <stdexcept>

#include "support/handles.hpp"

#if WEFT_EXCEPTIONS
namespace weft::test::plugin_test {

int thrower() { throw std::out_of_range("no such bone"); }

TEST(MixedExceptionModes, CodeWithoutThemIsNeverThrownInto) {
  const CheckedScheduler scheduler(1);
  const Future<int> thrown = async(thrower);
  const Future<int> awaited = plugin::await(thrown);
  for (const Future<int>& future : {thrown, awaited}) {
    EXPECT_TRUE(plugin::wait(future) == Outcome::failed && plugin::wait(future.handle()) == Outcome::failed);
    EXPECT_TRUE(mentions(future.handle().error(), {"no such bone"}));
  }
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { thrown.wait(); }), "no such bone");

  TaskGraph graph;
  graph.add([] { thrower(); });
  EXPECT_TRUE(plugin::run(graph) == Outcome::failed && mentions(graph.error(), {"no such bone"}));
  EXPECT_EQ(thrown_by<std::out_of_range>([&] { graph.run(); }), "no such bone");
}

TEST(MixedExceptionModes, AFailureOfCodeWithoutThemIsThrownByGet) {
  const CheckedScheduler scheduler(1);
  EXPECT_TRUE(mentions(thrown_by<Failure>([] { (void)plugin::fail("bad header").get(); }), {"bad header"}));
}

}  // namespace weft::test::plugin_test
#endif
