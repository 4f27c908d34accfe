// For a profiler that knows threads but not fibers. Its zones must end on the thread where they began, so a
// fiber's are all closed when it waits, and opened again where it goes on.
#pragma once

#include <cstdint>

#include "scheduler/hooks/observer.hpp"

namespace weft::detail::profiling {

/// Passes every event on to another observer, too.
class ThreadZones final : public Observer {
 public:
  using Handle = std::uint64_t;
  using Open = Handle (*)(const char* name);
  using Close = void (*)(Handle zone);

  constexpr ThreadZones(Open open, Close close) : open_(open), close_(close) {}

  /// Accepts null.
  void pass_on_to(Observer* next) { next_ = next; }

  void submitted(Fiber& fiber, const void* id) override { pass_on(&Observer::submitted, fiber, id); }
  void depends(const void* earlier, const void* later) override {
    pass_on(&Observer::depends, earlier, later);
  }
  void released(const void* id) override { pass_on(&Observer::released, id); }
  void began(Fiber& fiber, const detail::Unit& unit) override;
  void ended(Fiber& fiber) override;
  void waits(Fiber& fiber, const WaitReason& reason) override;
  void continues(Fiber& fiber) override;
  void wakes(Fiber& waiter) override { pass_on(&Observer::wakes, waiter); }
  void declares(const void* id, const DataUse& use) override { pass_on(&Observer::declares, id, use); }
  void launched(const void* run, std::uint64_t graph, std::size_t overlap) override {
    pass_on(&Observer::launched, run, graph, overlap);
  }
  void conflicts(const void* earlier, const void* later, const DataUse& use) override {
    pass_on(&Observer::conflicts, earlier, later, use);
  }
  void suspends(const WaitReason& reason) override { pass_on(&Observer::suspends, reason); }
  void spins() override { pass_on(&Observer::spins); }
  void signals(WaitReason::Kind kind, const void* object) override {
    pass_on(&Observer::signals, kind, object);
  }
  void awaited(WaitReason::Kind kind, const void* object) override {
    pass_on(&Observer::awaited, kind, object);
  }
  void slept_until(Deadline deadline) override { pass_on(&Observer::slept_until, deadline); }
  void polled(const void* id) override { pass_on(&Observer::polled, id); }
  void acquired(const Permits& permits) override { pass_on(&Observer::acquired, permits); }
  void releases(const Permits& permits) override { pass_on(&Observer::releases, permits); }
  void stole(unsigned slot, unsigned victim) override { pass_on(&Observer::stole, slot, victim); }
  void fell_asleep(unsigned slot) override { pass_on(&Observer::fell_asleep, slot); }
  void woke_up(unsigned slot) override { pass_on(&Observer::woke_up, slot); }

 private:
  template <class... Parameters, class... Arguments>
  void pass_on(void (Observer::*event)(Parameters...), Arguments&... arguments) {
    if (Observer* const next = next_) (next->*event)(arguments...);
  }

  Open open_;
  Close close_;
  Atomic<Observer*> next_{nullptr};
};

}  // namespace weft::detail::profiling
