// How long a thread spins, and how eagerly it steals. None of this affects what is correct.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/stopwatch.hpp"

namespace weft::detail {

/// How long to look for work before sleeping: longer when that has been paying, or would have.
class SpinBudget {
 public:
  Nanoseconds limit() const { return limit_; }

  void note_success() { limit_ = std::min(limit_ * 2, longest); }
  void note_sleep(Nanoseconds slept) {
    limit_ = slept < 2 * longest ? longest : std::max(limit_ / 4, shortest);
  }

  static constexpr Nanoseconds longest = 64'000;

 private:
  static constexpr Nanoseconds shortest = 2'000;

  Nanoseconds limit_ = shortest;
};

/// A steal costs both threads cache misses. While those outweigh the work, the thief backs off exponentially.
class StealBackoff {
 public:
  void note_steal(std::int64_t items) {
    cost_ = cost_of_a_steal + cost_of_an_item * static_cast<float>(items);
    since_steal_ = {};
  }

  /// For a thread that has run out of work: how long to wait before it steals again.
  Nanoseconds delay() {
    if (cost_ != 0) adapt(since_steal_.elapsed() < std::exchange(cost_, 0.0F));
    return waited_ ? 0 : delay_;
  }
  void note_waited() { waited_ = true; }

  /// Loops come in a row, and the next is dealt only to those who are seen to be searching by then.
  void note_dealt_share() { expects_a_deal_ = true; }
  bool should_search_first() { return std::exchange(expects_a_deal_, false) || delay() > 0; }

  /// Thieves that collide at one thread's jobs stay away from those for longer and longer, as on an Ethernet.
  /// Its jobs then pile up, and the few thieves that come take many, for others to steal in turn.
  void note_attempt(unsigned victim, bool succeeded) {
    absence_ = succeeded ? absence_ * absence_decay : std::clamp(absence_ * 2, least_absence, most_absence);
    if (!succeeded) avoided_ = victim;
    if (victim == avoided_) since_attempt_ = {};
  }
  bool avoids(unsigned victim) const { return victim == avoided_ && since_attempt_.elapsed() < absence_; }

  /// How long to leave a lone ready fiber to the thread that woke it.
  Nanoseconds patience() const { return patience_; }
  bool has_seen_a_hand_off() { return std::exchange(saw_hand_off_, false); }
  void note_patience(bool owner_took_it) {
    saw_hand_off_ = owner_took_it;
    patience_ = owner_took_it ? std::min(patience_ * 2, longest) : least_patience;
  }

 private:
  static constexpr Nanoseconds cost_of_a_steal = 500;
  static constexpr Nanoseconds cost_of_an_item = 12;
  static constexpr Nanoseconds shortest = 250;
  static constexpr Nanoseconds longest = 16'000;
  static constexpr Nanoseconds least_patience = 1'000;
  static constexpr Nanoseconds least_absence = 2'000;
  static constexpr Nanoseconds most_absence = 32'000;
  static constexpr float absence_decay = 0.75F;

  void adapt(bool was_a_loss) {
    delay_ = was_a_loss ? std::clamp(delay_ * 2, shortest, longest) : 0;
    waited_ = false;
  }

  Stopwatch since_steal_;
  Stopwatch since_attempt_;
  unsigned avoided_ = ~0U;
  Nanoseconds absence_ = 0;
  Nanoseconds cost_ = 0;  // Of the last steal, until that has been judged.
  Nanoseconds delay_ = 0;
  Nanoseconds patience_ = least_patience;
  bool waited_ = false;
  bool saw_hand_off_ = false;
  bool expects_a_deal_ = false;
};

}  // namespace weft::detail
