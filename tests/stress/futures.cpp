#include <memory>
#include <vector>

#include "stress/features.hpp"

namespace weft::stress {
namespace {

/// Gives `value`, once it has run a subtree.
Future<std::uint64_t> later(Step& step, std::size_t siblings, std::uint64_t value) {
  const JobOptions options{.name = "async", .priority = step.priority()};
  return async(options, [value, child = step.child(siblings)] {
    child.run();
    return value;
  });
}

/// Gives `total` back, having split it among a tree of coroutines.
Task<std::uint64_t> add_up(Step step, std::uint64_t total) {
  if (const std::optional<Priority> priority = step.priority()) co_await resume_on(*priority);
  if (step.random.one_in(8)) co_await delay(step.short_time());
  if (step.budget <= 1) co_return total;
  switch (step.random.below(4)) {
    case 0: {
      const Future<std::uint64_t> future = later(step, 1, total);
      const JobHandle handle = future.handle();
      if (step.random.one_in(2)) step.expect(co_await handle);
      co_return co_await future;
    }
    case 1: {
      std::uint64_t result = 0;
      std::function<void()> body = [&result, total, child = step.child(1)] {
        child.run();
        result = total;
      };
      jobs::Counter counter;
      check(jobs::run(raw_job(body), &counter), "a job's raw job was refused");
      co_await counter;
      co_return result;
    }
    case 2: co_return 1 + co_await add_up(step.child(1), total - 1);
    default: {
      const unsigned count = step.random.between(1, 5);
      std::vector<Task<std::uint64_t>> parts;
      parts.reserve(count);
      for (unsigned i = 0; i < count; ++i) parts.push_back(add_up(step.child(count), total / count));
      const std::vector<std::uint64_t> results = co_await when_all(std::move(parts));
      std::uint64_t sum = total % count;
      for (const std::uint64_t result : results) sum += result;
      co_return sum;
    }
  }
}

}  // namespace

void use_promise(Step& step) {
  using Boxed = std::unique_ptr<std::uint64_t>;
  const std::uint64_t value = step.random.next();
  const Outcome fate =
      step.random.pick(std::array{Outcome::done, Outcome::done, Outcome::failed, Outcome::cancelled});
  Promise<Boxed> promise;
  const JobHandle source = promise.get_future().handle();
  Future<Boxed> first = promise.get_future();
  // If this is skipped, it drops the promise.
  const JobHandle setter = schedule(
      {.name = "setter"}, [promise = std::move(promise), child = step.child(2), fate, value]() mutable {
        child.run();
        if (fate == Outcome::done) promise.set_value(std::make_unique<std::uint64_t>(value));
        if (fate == Outcome::failed) promise.fail("planned");
      });

  Future<std::uint64_t> chain = std::move(first).then([](Boxed boxed) { return *boxed; });
  const unsigned length = step.random.below(5);
  for (unsigned i = 0; i < length; ++i) {
    if (step.random.one_in(2)) {
      chain = chain.then({.priority = step.priority()}, [](std::uint64_t sum) { return sum + 1; });
    } else {
      chain = chain.then(
          [child = step.child(length)](std::uint64_t sum) mutable { return later(child, 1, sum + 1); });
    }
  }
  if (step.expect(chain.wait(), fate) && fate == Outcome::done)
    check(chain.get() == value + length, "a chain of continuations gave the wrong value");
  step.expect(setter.wait());
  step.expect(source.outcome(), fate);
}

void use_combinators(Step& step) {
  const unsigned count = step.random.between(1, 8);
  std::vector<Future<std::uint64_t>> futures;
  std::vector<std::uint64_t> values;
  futures.reserve(count);
  for (unsigned i = 0; i < count; ++i)
    futures.push_back(later(step, count, values.emplace_back(step.random.next())));

  const Future<std::size_t> any = when_any(futures);
  const auto both = when_all(futures.front(), futures.back());
  const auto all = when_all(futures);
  if (step.expect(any.wait())) check(futures.at(any.get()).is_ready(), "when_any chose an unfinished future");
  if (step.expect(both.wait()))
    check(both.get() == std::tuple(values.front(), values.back()), "when_all gave the wrong tuple");
  if (step.expect(all.wait())) check(all.get() == values, "when_all gave the wrong values");
}

void use_coroutines(Step& step) {
  const std::uint64_t total = step.random.next();
  const Future<std::uint64_t> sum = launch({.name = "coroutine"}, add_up(step, total));
  const bool cancels = step.random.one_in(8);
  if (cancels) sum.handle().cancel();
  const Outcome outcome = sum.wait();
  if (cancels && outcome == Outcome::cancelled) return;
  if (step.expect(outcome)) check(sum.get() == total, "a tree of coroutines gave the wrong sum");
}

}  // namespace weft::stress
