#include "inspect/replay/session.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "base/immortal.hpp"
#include "inspect/record/recorder.hpp"
#include "inspect/record/tracy.hpp"
#include "scheduler/registry/registry.hpp"

namespace weft::detail::profiling {
namespace {

struct Sessions {
  std::mutex mutex;
  std::vector<Session*> running;
};

double nanoseconds_per_tick_between(const Moment& start, const Moment& end) {
  return std::chrono::duration<double, std::nano>(end.time - start.time).count() /
         static_cast<double>(std::max<Ticks>(end.ticks - start.ticks, 1));
}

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

Session::Session(const ProfilerOptions& options, Marks marks, Hitches* hitches)
    : max_blocks_(std::max<std::size_t>(options.bytes_per_thread / EventLog::block_bytes, 2)),
      whose_marks_(marks),
      options_(options),
      hitches_(hitches) {
  auto& sessions = immortal<Sessions>();
  const std::lock_guard lock(sessions.mutex);
  sessions.running.push_back(this);
  apply_to_scheduler();
  events_before_ = count_events();
  start_ = Moment::present();
  frame_log_ = record_presence().plain_thread;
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
  auto& sessions = immortal<Sessions>();
  std::unique_lock lock(sessions.mutex);
  const Presence marker = record_presence();
  for (Session* const session : sessions.running) {
    if (session == this || session->whose_marks_ == Marks::everyones)
      session->add_mark(marker.time, marker.plain_thread);
  }
  if (hitches_ != nullptr) look_for_hitch(lock);
}

void Session::add_mark(Ticks time, const EventLog* marker) {
  if (marker != nullptr) frame_log_ = marker;
  marks_.push_back(marks_.empty() ? time : std::max(time, marks_.back()));
  // Each mark is an event too, so the older ones would be of no use.
  if (marks_.size() > max_blocks_ * (EventLog::block_bytes / sizeof(LogEvent))) {
    marks_.pop_front();
    ++dropped_marks_;
  }
}

void Session::look_for_hitch(std::unique_lock<std::mutex>& lock) {
  const Ticks ticks = marks_.back() - (marks_.size() > 1 ? marks_.end()[-2] : start_.ticks);
  const auto length = static_cast<Nanos>(static_cast<double>(ticks) *
                                         nanoseconds_per_tick_between(start_, Moment::present()));
  if (length > options_.frame_budget.count()) {
    if (hitch_frame_ < 0) hitch_frame_ = frames() - 1;
    hitch_length_ = std::max(hitch_length_, length);
  }
  if (hitch_frame_ >= 0 && frames() > hitch_frame_ + options_.frames_around_hitch) keep_hitch(lock);
}

void Session::keep_last_hitch() {
  std::unique_lock lock(immortal<Sessions>().mutex);
  if (hitch_frame_ >= 0) keep_hitch(lock);
}

void Session::keep_hitch(std::unique_lock<std::mutex>& lock) {
  const std::int64_t first =
      std::max<std::int64_t>(std::exchange(hitch_frame_, -1) - options_.frames_around_hitch, 0);
  const Nanos length = std::exchange(hitch_length_, 0);
  if (!hitches_->has_room_for(length)) return;
  Tape tape = copy_from(first, lock);
  tape.is_excerpt = true;
  hitches_->add(length, std::move(tape));
}

Recording Session::read() const {
  record_usage();
  std::unique_lock lock(immortal<Sessions>().mutex);
  return replay(copy_from(0, lock));
}

// It unlocks before it copies the logs.
Tape Session::copy_from(std::int64_t frame, std::unique_lock<std::mutex>& lock) const {
  const Moment end = Moment::present();
  const std::uint64_t events = count_events() - events_before_;
  const EventLog* const frame_log = frame_log_;
  // A frame begins at the mark that ends the one before.
  const bool is_from_start = frame == 0 && dropped_marks_ == 0;
  const std::int64_t skipped = std::max<std::int64_t>(frame - 1 - dropped_marks_, 0);
  Tape tape{.origin = start_.ticks,
            .begin = is_from_start ? start_.ticks : marks_.begin()[skipped],
            .end = end.ticks,
            .workers = workers_,
            .nanoseconds_per_tick = nanoseconds_per_tick_between(start_, end),
            .marks = {marks_.begin() + skipped, marks_.end()},
            .earlier_frames = dropped_marks_ + skipped};
  lock.unlock();

  for (EventLog* const log : event_logs()) {
    if (log == frame_log) tape.frame_log = static_cast<Index>(tape.logs.size());
    tape.logs.push_back(log->copy_since(tape.begin));
  }
  tape.first_frame = tape.begin = std::min(tape.begin, tape.end);
  if (tape.begin == tape.origin) return tape;

  // The frame that has lost its beginning goes too, unless no whole frame would be left.
  auto mark = std::ranges::lower_bound(tape.marks, tape.begin);
  if (tape.marks.end() - mark >= 2) {
    tape.first_frame = *mark++;
  } else if (frame == 0) {
    tape.events = events;
  }
  tape.earlier_frames += mark - tape.marks.begin();
  tape.marks.erase(tape.marks.begin(), mark);
  return tape;
}

}  // namespace weft::detail::profiling
