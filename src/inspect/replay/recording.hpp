// What was recorded, as plain data. The recorder fills it in; everything else here only reads it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/text/quantities.hpp"
#include "weft/profile.hpp"

namespace weft::detail::profiling {

using NameId = Index;  // Into Recording::names.
using UnitId = Index;  // Into Recording::units.
using Kind = Profile::Kind;
using Ending = Profile::Ending;

inline constexpr Nanos unknown_time = -1;
inline constexpr NameId unnamed = 0;

/// Keeps one copy of each text, so that equal names have equal ids.
class Names {
 public:
  Names();
  NameId intern(std::string_view text);
  [[nodiscard]] std::string_view operator[](NameId id) const { return texts_[id]; }
  [[nodiscard]] Index size() const { return static_cast<Index>(texts_.size()); }

 private:
  std::vector<std::string> texts_;
  std::map<std::string, NameId> ids_;
};

/// One run of a job, node, loop piece, join arm or zone; or all of a plain thread's own code.
struct Unit {
  NameId name = unnamed;
  Kind kind = Kind::job;
  UnitId parent = none;            // Who submitted it, or whose loop, join, graph run or zone it is.
  Nanos submitted = unknown_time;  // When the parent did so.
  Nanos ready = unknown_time;      // When its last dependency was met; unknown means when submitted.
  std::int64_t items = 0;          // Of a loop piece: how many it ran,
  std::int64_t grain = 1;          // and the fewest that the loop would have handed out.
  bool background = false;
  bool idle = false;      // An IdleZone.
  bool blocking = false;  // It ran on the pool for blocking calls, and so kept no core.
  bool junction = false;  // It has no spans, and stands at `ready` between many edges in and many out.
};

/// One stay of a unit on a thread. A wait lasts from its span's end to the unit's next span.
struct Span {
  UnitId unit = none;
  unsigned slot = 0;
  Nanos begin = 0;
  Nanos end = 0;
  Ending ending = Ending::finished;
  NameId object = unnamed;  // What it waited for.
  bool bound = false;       // It came from a ThreadQueue, so no other thread could have run it.
};

/// `to` could not get past the time `until` before `from` had reached the time `at`, and `delay` had passed.
struct Edge {
  UnitId from = none;
  UnitId to = none;
  NameId resource = unnamed;   // The declared data that ordered them.
  Nanos at = unknown_time;     // Unknown means the end of `from`.
  Nanos until = unknown_time;  // Unknown means where `to` next starts or resumes.
  Nanos delay = 0;             // What more cores would not shorten: a sleep, or a wait for the outside world.
  bool writes = false;         // `to` writes the resource.
};

/// A mutex has one permit, and the writer of a shared mutex takes all of its many.
struct Lock {
  NameId name = unnamed;
  Ending kind = Ending::mutex;
  std::int64_t permits = 1;  // Free at the beginning.
};

struct LockUse {
  UnitId unit = none;
  Nanos time = 0;
  Index lock = none;
  std::int64_t taken = 0;  // Negative for permits that it gives.
  bool is_try = false;     // It would not have waited.
};

/// Time on a thread that is nobody's work, though it may lie within a span. Pauses may overlap.
struct Pause {
  enum class Cause : std::uint8_t {
    preempted,  // The OS had given the core to another thread.
    idle,       // In an IdleZone.
    waiting,  // Spinning for another thread. Or blocked in the OS, in a plain thread other than the frame's.
  };

  unsigned slot = 0;
  Nanos begin = 0;
  Nanos end = 0;
  Cause cause = Cause::preempted;
};

struct Thread {
  unsigned slot = 0;
  NameId name = unnamed;
  bool worker = true;
};

struct Steal {
  unsigned slot = 0;
  unsigned victim = 0;
  Nanos time = 0;
};

struct Sleep {
  unsigned slot = 0;
  Nanos begin = 0;
  Nanos end = 0;
};

struct Dropped {
  std::int64_t frames = 0;  // The oldest ones; so this is also the number of the first frame kept.
  std::int64_t events = 0;
};

/// Every list may be in any order. Times are not negative.
struct Recording {
  Nanos begin = 0;  // Of the first frame kept.
  Nanos end = 0;
  std::vector<Nanos> frame_marks;     // Each ends a frame.
  std::vector<UnitId> frame_markers;  // Who made each, if the marks are in order and that is known.
  unsigned frame_slot = none;         // The plain thread that marks the frames, or else started the profiler.
  Names names;
  std::vector<Thread> threads;
  std::vector<Unit> units;
  std::vector<Span> spans;
  std::vector<Edge> edges;
  std::vector<Lock> locks;
  std::vector<LockUse> lock_uses;
  std::vector<Pause> pauses;
  std::vector<Steal> steals;
  std::vector<Sleep> sleeps;
  Dropped dropped;
  bool is_excerpt = false;  // The frames around a hitch. Those before were left out, and not lost.
};

/// Analyses the recording, in O(n log n) time for n spans and edges.
Profile make_profile(Recording recording);

constexpr bool is_wait(Ending ending) { return ending != Ending::finished && ending != Ending::cut_off; }
constexpr bool is_scheduled(Kind kind) { return kind != Kind::zone && kind != Kind::thread; }

std::string_view to_text(Kind kind);
std::string_view to_text(Ending ending);

}  // namespace weft::detail::profiling
