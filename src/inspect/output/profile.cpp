#include "weft/profile.hpp"

#include <algorithm>
#include <utility>

#include "inspect/analysis/advice.hpp"
#include "inspect/output/profile_data.hpp"

namespace weft {
namespace detail::profiling {
namespace {

Profile::Frame public_frame(const Timeline& timeline, const Analysis& analysis, Index index) {
  using std::chrono::nanoseconds;
  const FrameFigures& figures = analysis.frames[index];
  Profile::Frame frame{.number = static_cast<std::size_t>(timeline.dropped.frames) + index,
                       .begin = nanoseconds(timeline.frames[index].begin),
                       .end = nanoseconds(timeline.frames[index].end),
                       .work = nanoseconds(figures.work),
                       .idle = nanoseconds(figures.idle),
                       .preempted = nanoseconds(figures.preempted),
                       .critical_path = nanoseconds(figures.path.length)};
  std::ranges::transform(figures.simulated, frame.simulated.begin(),
                         [](Nanos time) { return nanoseconds(time); });
  return frame;
}

}  // namespace

ProfileData::ProfileData(Recording recording)
    : timeline(std::move(recording)), analysis(timeline, StepGraph(timeline)) {
  analysis.advice = advise(timeline, analysis);
  spans.reserve(timeline.spans.size());
  for (const Span& span : timeline.spans) {
    const Unit& unit = timeline.unit_of(span);
    if (unit.kind == Kind::thread) continue;
    spans.push_back(
        {.name = timeline.names[unit.name],
         .slot = span.slot,
         .frame = static_cast<std::size_t>(timeline.dropped.frames) + timeline.frame_at(span.begin),
         .begin = std::chrono::nanoseconds(span.begin),
         .end = std::chrono::nanoseconds(span.end),
         .kind = unit.kind,
         .ending = span.ending,
         .waited_for = timeline.names[span.object],
         .idle = unit.idle});
  }
  for (Index frame = 0; frame < timeline.frames.size(); ++frame)
    frames.push_back(public_frame(timeline, analysis, frame));
  const auto duration = static_cast<double>(std::max<Nanos>(timeline.length(), 1));
  for (const Thread& thread : timeline.threads) {
    const ThreadFigures& figures = analysis.threads[threads.size()];
    threads.push_back({.slot = thread.slot,
                       .name = timeline.names[thread.name],
                       .busy_share = static_cast<double>(figures.busy) / duration,
                       .steals = static_cast<std::uint64_t>(figures.steals),
                       .parks = static_cast<std::uint64_t>(figures.parks)});
  }
}

Profile make_profile(Recording recording) {
  return Profile(std::make_shared<const ProfileData>(std::move(recording)));
}

}  // namespace detail::profiling

Profile::Profile() = default;
Profile::Profile(std::shared_ptr<const detail::profiling::ProfileData> data) : data_(std::move(data)) {}

const detail::profiling::ProfileData& Profile::data() const {
  if (data_) return *data_;
  static const detail::profiling::ProfileData empty{detail::profiling::Recording{}};
  return empty;
}

std::span<const Profile::Span> Profile::spans() const { return data().spans; }
std::span<const Profile::Frame> Profile::frames() const { return data().frames; }
std::span<const Profile::Thread> Profile::threads() const { return data().threads; }
std::string Profile::summary() const { return summarise(data()); }
void Profile::write_trace(std::ostream& out) const { detail::profiling::write_trace(data().timeline, out); }

}  // namespace weft
