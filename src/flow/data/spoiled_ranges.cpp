#include "flow/data/spoiled_ranges.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace weft::detail {
namespace {

// What lies outside `interval` stays.
void erase_marks(PoolMap<std::size_t, Mark>& marks, Interval interval,
                 FunctionRef<bool(const Mark&)> is_obsolete, PoolVector<Mark>& removed) {
  auto next = marks.upper_bound(interval.begin);
  while (next != marks.end() && next->second.interval.begin < interval.end) {
    const auto found = next++;
    if (!is_obsolete(found->second)) continue;
    const Mark& old = removed.emplace_back(std::move(found->second));
    marks.erase(found);
    for (const Interval rest :
         {Interval{old.interval.begin, interval.begin}, {interval.end, old.interval.end}}) {
      if (rest.begin < rest.end) marks.emplace(rest.end, old).first->second.interval = rest;
    }
  }
}

bool any_mark(const Mark&) { return true; }

Epoch end_of(const Ref<Cause>& cause) { return cause->ended_at; }

}  // namespace

Epoch Mark::lapses_at() const {
  Epoch last_end = 0;
  for (const Reason& reason : reasons) last_end = std::max<Epoch>(last_end, reason.cause->ended_at);
  return std::min(reset_at, last_end);
}

void SpoiledRanges::for_each(Interval interval, Epoch epoch, FunctionRef<bool(const Mark&)> visit) {
  // Only a writer can take out marks that have lapsed. This keeps them from slowing readers until one comes.
  if (lapsed_visits_ > half_written_.size() + unwritten_.size()) {
    all_lapse_by_ = lapsed_visits_ = 0;
    for (const Marks* const marks : {&half_written_, &unwritten_}) {
      for (const auto& [end, mark] : *marks) all_lapse_by_ = std::max(all_lapse_by_, mark.lapses_at());
    }
  }
  if (epoch >= all_lapse_by_) return;
  for (const Marks* const marks : {&half_written_, &unwritten_}) {
    auto next = marks->upper_bound(interval.begin);
    for (; next != marks->end() && next->second.interval.begin < interval.end; ++next) {
      if (epoch >= next->second.lapses_at()) {
        ++lapsed_visits_;
      } else if (!visit(next->second)) {
        break;
      }
    }
  }
}

void SpoiledRanges::for_each_unwritten(Interval interval, FunctionRef<void(const Mark&)> visit) const {
  auto next = unwritten_.upper_bound(interval.begin);
  for (; next != unwritten_.end() && next->second.interval.begin < interval.end; ++next) visit(next->second);
}

void SpoiledRanges::add(Mark mark, Epoch epoch, bool writer_ran, PoolVector<Mark>& removed) {
  const auto is_failure = [](const Reason& reason) { return reason.fault.get() != nullptr; };
  has_failures_ = (has_failures_ && !empty()) || std::ranges::any_of(mark.reasons, is_failure);
  all_lapse_by_ = for_good;
  mark.reset_at = first_reset_after(epoch);
  Marks& marks = writer_ran ? half_written_ : unwritten_;
  const Interval interval = mark.interval;
  erase_marks(marks, interval, &any_mark, removed);
  marks.emplace(interval.end, std::move(mark));
}

void SpoiledRanges::erase_if(Interval interval, FunctionRef<bool(const Mark&)> is_obsolete,
                             PoolVector<Mark>& removed) {
  erase_marks(half_written_, interval, is_obsolete, removed);
  erase_marks(unwritten_, interval, is_obsolete, removed);
}

void SpoiledRanges::add_cause(const Ref<Cause>& cause, Epoch epoch) {
  cause->ended_at = first_reset_after(epoch);
  if (causes_.size() == causes_.capacity()) {
    std::erase_if(causes_, [](const Ref<Cause>& old) { return old->is_unique(); });
    causes_.reserve(2 * causes_.size());
  }
  causes_.insert(std::ranges::upper_bound(causes_, end_of(cause), {}, end_of), cause);
}

void SpoiledRanges::end_causes_if(Epoch end, FunctionRef<bool(const Cause&)> is_mended) {
  const std::span later(std::ranges::upper_bound(causes_, end, {}, end_of), causes_.end());
  for (const Ref<Cause>& cause : later) {
    if (is_mended(*cause)) cause->ended_at = end;
  }
  std::ranges::sort(later, {}, end_of);
}

void SpoiledRanges::reset(PoolVector<Ref<AccessSet>> unfinished, PoolVector<Mark>& removed) {
  const Epoch now = ++current_epoch;
  end_causes_if(now, [](const Cause&) { return true; });
  if (unfinished.empty()) causes_.clear();
  const auto is_needed = [](Reset& reset) {
    while (!reset.unfinished.empty() && reset.unfinished.back()->is_over()) reset.unfinished.pop_back();
    return !reset.unfinished.empty();
  };
  resets_.erase(resets_.begin(), std::ranges::find_if(resets_, is_needed));
  if (unfinished.empty()) return erase_if({}, &any_mark, removed);
  resets_.push_back({now, std::move(unfinished)});
  for (Marks* const marks : {&half_written_, &unwritten_}) {
    for (auto& [end, mark] : *marks) mark.reset_at = std::min(mark.reset_at, now);
  }
}

void SpoiledRanges::forget_the_past(PoolVector<Mark>& removed) {
  resets_.clear();
  erase_if({}, [](const Mark& mark) { return mark.lapses_at() != for_good; }, removed);
  if (empty()) *this = {};
}

void SpoiledRanges::abandon(PoolVector<Mark>& removed) {
  for (const Ref<Cause>& cause : causes_) cause->has_lost_its_resource = true;
  erase_if({}, &any_mark, removed);
  *this = {};
}

Epoch SpoiledRanges::first_reset_after(Epoch epoch) const {
  const auto reset = std::ranges::upper_bound(resets_, epoch, {}, &Reset::epoch);
  return reset != resets_.end() ? reset->epoch : for_good;
}

}  // namespace weft::detail
