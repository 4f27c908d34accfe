#include "inspect/replay/session.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "base/immortal.hpp"
#include "inspect/record/recorder.hpp"
#include "inspect/record/tracy.hpp"
#include "inspect/replay/replay.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail::profiling {
namespace {

struct Sessions {
  std::mutex mutex;
  std::vector<Session*> running;
};

std::uint64_t count_events() {
  std::uint64_t count = 0;
  for (const EventLog* const log : event_logs()) count += log->appended();
  return count;
}

}  // namespace

Moment Moment::present() {
  // The thread may be preempted between the two clocks, so the quickest of a few readings counts.
  Moment best;
  Ticks shortest = ~Ticks{0};
  for (int reading = 0; reading < 3; ++reading) {
    const Ticks before = platform::ticks();
    const auto time = std::chrono::steady_clock::now();
    const Ticks length = platform::ticks() - before;
    if (length > shortest) continue;
    shortest = length;
    best = {before + length / 2, time};
  }
  return best;
}

Session::Session(ProfilerOptions options, Marks marks)
    : max_blocks_(std::max<std::size_t>(options.bytes_per_thread / EventLog::block_bytes, 2)),
      whose_marks_(marks) {
  auto& sessions = immortal<Sessions>();
  const std::lock_guard lock(sessions.mutex);
  sessions.running.push_back(this);
  apply_to_scheduler();
  events_before_ = count_events();
  start_ = Moment::present();
  frame_log_ = record_presence();
}

Session::~Session() {
  auto& sessions = immortal<Sessions>();
  const std::lock_guard lock(sessions.mutex);
  std::erase(sessions.running, this);
  apply_to_scheduler();
  for (EventLog* const log : event_logs()) log->trim();
}

void Session::note_scheduler() {
  const std::lock_guard lock(immortal<Sessions>().mutex);
  apply_to_scheduler();
}

void Session::apply_to_scheduler() {
  const std::vector<Session*>& running = immortal<Sessions>().running;
  std::size_t blocks = 1;
  for (Session* const session : running) {
    blocks = std::max(blocks, session->max_blocks_);
    session->workers_ = std::max<unsigned>(session->workers_, outline.workers);
  }
  EventLog::max_blocks = blocks;
  install_observer(behind_tracy(running.empty() ? nullptr : &recorder()));
}

void Session::mark_frame() {
  const EventLog* const marker = record_presence();
  auto& sessions = immortal<Sessions>();
  const std::lock_guard lock(sessions.mutex);
  const Ticks time = platform::ticks();
  for (Session* const session : sessions.running) {
    if (session == this || session->whose_marks_ == Marks::everyones) session->add_mark(time, marker);
  }
}

void Session::add_mark(Ticks time, const EventLog* marker) {
  if (marker != nullptr) frame_log_ = marker;
  marks_.push_back(time);
  // Each mark is an event too, so the older ones would be of no use.
  if (marks_.size() > max_blocks_ * (EventLog::block_bytes / sizeof(LogEvent))) {
    marks_.pop_front();
    ++dropped_marks_;
  }
}

Recording Session::read() const {
  std::unique_lock lock(immortal<Sessions>().mutex);
  const Moment end = Moment::present();
  const std::uint64_t events = count_events() - events_before_;
  const std::deque<Ticks> marks = marks_;
  const std::int64_t dropped_marks = dropped_marks_;
  const EventLog* const frame_log = frame_log_;
  Tape tape{.origin = start_.ticks, .begin = start_.ticks, .end = end.ticks, .workers = workers_};
  lock.unlock();

  tape.nanoseconds_per_tick = std::chrono::duration<double, std::nano>(end.time - start_.time).count() /
                              static_cast<double>(std::max<Ticks>(end.ticks - start_.ticks, 1));
  if (dropped_marks != 0) tape.begin = marks.front();
  for (EventLog* const log : event_logs()) {
    if (log == frame_log) tape.frame_log = static_cast<Index>(tape.logs.size());
    tape.logs.push_back(log->copy_since(tape.begin));
  }
  tape.begin = std::min(tape.begin, tape.end);

  std::uint64_t replayed = 0;
  Recording recording = replay(tape, replayed);
  auto mark = marks.begin();
  if (tape.begin != tape.origin) {
    mark = std::ranges::lower_bound(marks, tape.begin);
    // The frame that lost its beginning goes too, unless no whole frame would be left.
    if (marks.end() - mark >= 2) {
      recording.begin = tape.to_nanoseconds(*mark++);
    } else {
      recording.dropped.events = static_cast<std::int64_t>(events - std::min(replayed, events));
    }
    recording.dropped.frames = dropped_marks + (mark - marks.begin());
  }
  for (; mark != marks.end(); ++mark) recording.frame_marks.push_back(tape.to_nanoseconds(*mark));
  return recording;
}

}  // namespace weft::detail::profiling
