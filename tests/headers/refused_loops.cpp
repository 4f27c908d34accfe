// Must not compile, whichever of these macros is defined.
#include <cstdint>
#include <functional>
#include <vector>
#include <weft/algorithms.hpp>
#include <weft/graph.hpp>
#include <weft/schedule.hpp>
#include <weft/task.hpp>

using std::size_t;
using std::uint32_t;

weft::Task<> load(size_t index);

void call([[maybe_unused]] weft::TaskGraph& graph, [[maybe_unused]] std::vector<float>& floats) {
#if defined(begin_end_uint32)
  weft::parallel_for(10, [](uint32_t, uint32_t) {});
#elif defined(begin_end_int)
  weft::schedule_parallel(10, [](int, int) {});
#elif defined(begin_end_size_t)
  graph.add_parallel_for(10, [](size_t, size_t) {});
#elif defined(begin_end_auto)
  weft::parallel_for(10, [](auto begin, auto end) { return end - begin; });
#elif defined(begin_end_wrapped)
  const std::function<void(const uint32_t&, const uint32_t&)> body;
  weft::parallel_for(10, std::ref(body));
#elif defined(task_from_for)
  weft::parallel_for(10, load);
#elif defined(task_from_range)
  weft::schedule_parallel(10, [](weft::Range range) { return load(range.begin); });
#elif defined(task_from_for_each)
  weft::parallel_for_each(floats, [](float) { return load(0); });
#elif defined(narrow_scan)
  weft::parallel_scan(floats, floats, 0, [](int a, int b) { return a + b; });
#elif defined(narrow_reduce)
  (void)weft::parallel_reduce(10, 0.0, [](weft::Range, double sum) { return sum; }, std::plus<float>());
#endif
}
