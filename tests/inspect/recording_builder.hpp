// Made-up recordings, whose answers are known, and random ones.
#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <string_view>

#include "inspect/replay/recording.hpp"

namespace weft::detail::profiling {

inline constexpr Nanos us = 1'000;
inline constexpr Nanos ms = 1'000'000;

/// Slot 0 is the frame's thread, and the others are workers.
struct RecordingBuilder : Recording {
  explicit RecordingBuilder(unsigned thread_count) {
    frame_slot = 0;
    threads.push_back({.slot = 0, .name = names.intern("main"), .worker = false});
    for (unsigned slot = 1; slot < thread_count; ++slot) threads.push_back({.slot = slot});
  }

  UnitId unit(std::string_view name, Unit details = {}) {
    details.name = names.intern(name);
    units.push_back(details);
    return static_cast<UnitId>(units.size() - 1);
  }

  UnitId main_thread() { return unit("", {.kind = Kind::thread}); }

  void span(UnitId id, unsigned slot, Nanos from, Nanos to, Ending ending = Ending::finished,
            std::string_view object = "") {
    spans.push_back({id, slot, from, to, ending, names.intern(object)});
    if (to > end) end = to;
  }

  /// A unit that runs without a wait.
  UnitId run(std::string_view name, unsigned slot, Nanos from, Nanos to, Unit details = {}) {
    const UnitId id = unit(name, details);
    span(id, slot, from, to);
    return id;
  }

  /// With a resource, `to` writes it.
  Edge& edge(UnitId from, UnitId to, std::string_view resource = "", Nanos at = unknown_time) {
    return edges.emplace_back(Edge{
        .from = from, .to = to, .resource = names.intern(resource), .at = at, .writes = !resource.empty()});
  }

  /// The waiter's latest span follows all its children that have been added since the last call.
  void join(UnitId waiter) {
    const auto latest =
        std::find_if(spans.rbegin(), spans.rend(), [&](const Span& span) { return span.unit == waiter; });
    for (; joined_ < units.size(); ++joined_) {
      if (units[joined_].parent == waiter && !units[joined_].background)
        edge(joined_, waiter).until = latest->begin;
    }
  }

  /// The unit holds the mutex of that name between these times.
  void hold(UnitId id, std::string_view mutex, Nanos from, Nanos to) {
    const NameId name = names.intern(mutex);
    const auto lock = static_cast<Index>(std::ranges::find(locks, name, &Lock::name) - locks.begin());
    if (lock == locks.size()) locks.push_back({name});
    lock_uses.insert(lock_uses.end(), {{id, from, lock, 1}, {id, to, lock, -1}});
  }

 private:
  UnitId joined_ = 0;
};

// Overlaps, cycles and ids that lead nowhere: worse than dropped events and skewed clocks can make it.
inline Recording nonsense(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  const auto time = [&] { return Nanos{below(40)} * 10 * us; };
  RecordingBuilder recording(2);
  for (int count = 0; count < 20; ++count) {
    recording.unit(
        std::to_string(below(5)),
        {.kind = static_cast<Kind>(below(6)), .parent = below(24), .submitted = time(), .items = below(9)});
    recording.edge(below(24), below(24), "resource", below(2) == 0 ? time() : unknown_time);
  }
  for (int count = 0; count < 40; ++count) {
    recording.span(below(22), below(4), time(), time(), static_cast<Ending>(below(12)));
  }
  for (int count = 0; count < 8; ++count) {
    recording.sleeps.push_back({below(4), time(), time()});
    recording.pauses.push_back({below(4), time(), time(), static_cast<Pause::Cause>(below(3))});
    recording.hold(below(22), std::to_string(below(2)), time(), time());
  }
  recording.begin = time() / 4;
  recording.frame_marks = {time(), time()};
  return recording;
}

}  // namespace weft::detail::profiling
