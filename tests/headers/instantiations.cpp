// Most warnings in a template appear only once it is instantiated, and only with some types.
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <tuple>
#include <vector>
#include <weft/weft.hpp>

namespace {

template <class Count>
void use_counts(Count count, weft::TaskGraph& graph) {
  weft::parallel_for(count, [](std::size_t) {});
  weft::parallel_for(count, [](Count) {});
  weft::parallel_for(count, [](std::size_t, unsigned) {});
  weft::parallel_for(count, [](weft::Range) {});
  weft::schedule_parallel(count, [](Count) {});
  graph.add_parallel_for(count, [](Count) {});
  graph.add_parallel_for([count] { return count; }, [](Count) {});
  graph.add([] {}).repeat(count).repeat([count] { return count; }).when([count] { return count != 0; });
  (void)weft::parallel_reduce(count, 0.0, [](weft::Range, double sum) { return sum; }, std::plus<>());
}

template <class T>
weft::Task<T> relay(weft::Future<T> future) {
  co_return co_await future;
}

template <class T>
weft::Task<> pass_on(weft::Channel<T>* channel, weft::Semaphore* budget) {
  const weft::SemaphoreGuard permits = co_await budget->async_acquire(2);
  const std::optional<T> item = co_await channel->async_pop();
  co_await std::suspend_never();
  co_await channel->async_push(item.value_or(T()));
}

template <class T>
void use_values(std::vector<T>& items, std::list<T>& list) {
  weft::parallel_for_each(items, [](T&) {});
  weft::parallel_for_each(list, [](T&) {});
  weft::parallel_sort(items);
  weft::parallel_sort(items, std::greater<>());
  weft::parallel_scan(items, items, T(), std::plus<>());
  weft::parallel_scan(items, items, T(), std::plus<T>());
  weft::parallel_scan(items, items, 0, std::plus<>());
  (void)weft::parallel_reduce(items.size(), T(), [](weft::Range, T sum) { return sum; }, std::plus<>());

  weft::Tracked<T> value("value", 1);
  weft::Tracked<std::vector<T>> values("values", 100);
  values.write(0, 1)[0] = value.read();
  weft::PerThread<T> sums([](unsigned) { return 0; });
  sums.local() = value.read();

  weft::Promise<T> promise;
  const weft::Future<T> future = weft::async([] { return T(); }).then([](T last) { return last; });
  promise.set_value(weft::launch(relay(future)).get());
  (void)weft::when_all(future, promise.get_future());
  (void)weft::when_all(std::vector{future});
  (void)weft::when_any(std::vector{future});
  (void)weft::when_all(relay(future), relay(future));
  (void)weft::with_timeout(weft::blocking([] { return T(); }), std::chrono::seconds(1));
  (void)weft::with_timeout(relay(future), std::chrono::seconds(1));
  weft::Channel<T> channel(1);
  channel.push(channel.pop().value_or(T()));
  (void)pass_on(&channel, nullptr);
  weft::join([] { return T(); }, [] { return T(); });
}

template <class Duration>
void use_times(Duration time, const weft::JobHandle& job, weft::Event& event, weft::Mutex& mutex) {
  weft::this_job::sleep_for(time);
  weft::this_job::sleep_until(std::chrono::time_point<std::chrono::steady_clock, Duration>(time));
  weft::this_job::sleep_until(std::chrono::time_point<std::chrono::system_clock, Duration>(time));
  (void)weft::delay(time);
  (void)job.wait_for(time);
  (void)weft::Group().wait_for(time);
  (void)weft::with_timeout(weft::Future<void>(), time);
  (void)weft::GameClock().delay(time);
  weft::GameClock().advance(time);
  weft::ThreadQueue("main").pump_for(time);
  (void)event.wait_for(time);
  (void)mutex.try_lock_for(time);
}

}  // namespace

[[maybe_unused]] const std::tuple instantiations{
    &use_counts<std::uint8_t>,
    &use_counts<short>,
    &use_counts<int>,
    &use_counts<unsigned>,
    &use_counts<std::int64_t>,
    &use_values<std::uint8_t>,
    &use_values<short>,
    &use_values<int>,
    &use_values<std::uint64_t>,
    &use_values<float>,
    &use_values<double>,
    &use_times<std::chrono::hours>,
    &use_times<std::chrono::duration<float>>,
    &use_times<std::chrono::duration<double, std::milli>>,
    &use_times<std::chrono::duration<std::uint32_t, std::ratio<1, 60>>>,
};
