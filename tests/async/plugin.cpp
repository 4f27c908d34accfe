#include "async/plugin.hpp"

static_assert(!WEFT_EXCEPTIONS);

namespace weft::test::plugin {

Outcome wait(const JobHandle& job) { return job.wait(); }
Outcome wait(const Future<int>& future) { return future.wait(); }
Outcome run(TaskGraph& graph) { return graph.run(); }

Future<int> fail(const char* why) {
  return async([why] {
    this_job::fail(why);
    return 0;
  });
}

static Task<int> relay(Future<int> future) {
  const int value = co_await future;
  co_return value;
}

Future<int> await(const Future<int>& future) { return launch(relay(future)); }

}  // namespace weft::test::plugin
