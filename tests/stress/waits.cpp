// Locks and signals. Those who signal are raw jobs, which no shutdown cancels once it has accepted them.
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "stress/features.hpp"

namespace weft::stress {
namespace {

template <class Lock>
bool take_somehow(Step& step, Lock& lock) {
  switch (step.random.below(4)) {
    case 0: return lock.try_lock();
    case 1: return lock.try_lock_for(step.short_time());
    default: lock.lock(); return true;
  }
}

/// Runs a body as a raw job, or at once if that is refused, and waits for it at its own end.
class Partner {
 public:
  explicit Partner(std::function<void()> body) : body_(std::move(body)) {
    if (!jobs::run(raw_job(body_), &unfinished_)) body_();
  }
  ~Partner() { unfinished_.wait(); }

 private:
  std::function<void()> body_;
  jobs::Counter unfinished_;
};

}  // namespace

void give_way(Step& step) {
  switch (step.random.below(8)) {
    case 0: this_job::sleep_for(step.short_time()); break;
    case 1: jobs::assist_one(); break;
    case 2:
    case 3: this_job::yield(); break;
    default: break;
  }
}

void use_mutex(Step& step) {
  World& world = *step.world;
  std::unique_lock lock(world.mutex, std::defer_lock);
  if (!take_somehow(step, lock)) return;
  const std::int64_t before = world.under_mutex;
  give_way(step);
  world.under_mutex = before + 1;
  world.mutex_entries.add();
}

void use_shared_mutex(Step& step) {
  World& world = *step.world;
  if (step.random.one_in(3)) {
    std::unique_lock lock(world.shared_mutex, std::defer_lock);
    if (!take_somehow(step, lock)) return;
    ++world.left;
    give_way(step);
    ++world.right;
    world.writer_entries.add();
  } else {
    std::shared_lock lock(world.shared_mutex, std::defer_lock);
    if (!take_somehow(step, lock)) return;
    const std::int64_t left = world.left;
    give_way(step);
    check(left == world.right, "a reader and a writer held a SharedMutex together");
  }
}

void use_semaphore(Step& step) {
  World& world = *step.world;
  if (step.random.one_in(2)) {
    world.semaphore.acquire();
  } else if (!world.semaphore.try_acquire_for(step.short_time())) {
    return;
  }
  check(world.permit_holders.add() <= World::permits, "a Semaphore gave out too many permits");
  give_way(step);
  world.permit_holders.add(-1);
  world.semaphore.release();
}

void use_condition_variable(Step& step) {
  Mutex mutex("mailbox");
  ConditionVariable arrived("arrived");
  unsigned letters = 0;
  const unsigned each = step.random.between(1, 4);
  const auto post = [&](bool to_all) {
    for (unsigned i = 0; i < each; ++i) {
      std::unique_lock lock(mutex);
      ++letters;
      lock.unlock();
      to_all ? arrived.notify_all() : arrived.notify_one();
    }
  };
  const Partner first([&] { post(false); });
  const Partner second([&] { post(true); });
  std::unique_lock lock(mutex);
  const auto has_all = [&] { return letters == 2 * each; };
  if (step.random.one_in(2) && arrived.wait_for(lock, step.short_time(), has_all)) return;
  arrived.wait(lock, has_all);
}

// The event is freed as soon as the wait returns, while its setter may still be inside set().
void use_event(Step& step) {
  auto event = std::make_unique<Event>("event");
  bool written = false;
  const Partner setter([&written, set = event.get(), child = step.child(1)] {
    child.run();
    written = true;
    set->set();
  });
  if (step.random.one_in(2) || !event->wait_for(step.short_time())) event->wait();
  event.reset();
  check(written, "an Event's wait returned early");
}

void use_counter(Step& step) {
  struct Countdown {
    jobs::Counter* counter = jobs::allocate_counter(3);
    Event freed{"freed"};
  } countdown;
  countdown.counter->on_zero(
      [](void* erased) {
        auto& own = *static_cast<Countdown*>(erased);
        jobs::free_counter(own.counter);
        own.freed.set();
      },
      &countdown, step.priority());
  const auto count_down = [&] {
    return [counter = countdown.counter, child = step.child(2)] {
      child.run();
      counter->decrement();
    };
  };
  const Partner first(count_down());
  const Partner second(count_down());
  const std::int64_t target = step.random.between(1, 2);
  countdown.counter->wait(target);
  check(countdown.counter->value() <= target, "a counter's wait returned above its target");
  countdown.counter->decrement();
  countdown.freed.wait();
}

void use_park(Step& step) {
  struct Parking {
    bool is_called_off = false;
    bool resumed = false;
    jobs::Fiber fiber = {};
  } parking{step.random.one_in(4)};
  const jobs::Fiber self = jobs::current_fiber();
  jobs::park(
      [](void* erased, jobs::Fiber fiber) {
        constexpr auto resume = [](void* context) {
          auto& parked = *static_cast<Parking*>(context);
          parked.resumed = true;
          jobs::resume(parked.fiber);
        };
        auto& own = *static_cast<Parking*>(erased);
        own.fiber = fiber;
        if (!own.is_called_off && jobs::run({resume, &own, "resumer"})) return true;
        own.is_called_off = true;
        return false;
      },
      &parking);
  check(parking.resumed != parking.is_called_off, "a park ended without its resume");
  check(parking.fiber == self && jobs::current_fiber() == self, "a job changed its fiber");
}

}  // namespace weft::stress
