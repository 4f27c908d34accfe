// Loops, joins and scopes, on the whole scheduler. The bodies share nothing but Plain data, so any order
// between them and their caller is weft's doing.
#include <array>
#include <cstddef>
#include <optional>

#include "small_scheduler.hpp"
#include "weft/event.hpp"
#include "weft/guards.hpp"
#include "weft/join.hpp"
#include "weft/loops.hpp"
#include "weft/scope.hpp"

namespace model {
namespace {

/// Each must be visited once, after this was made and before it ends.
template <std::size_t Count>
class Visits {
 public:
  Visits() {
    for (Plain& cell : cells_) cell.add(1);
  }
  ~Visits() {
    for (const Plain& cell : cells_) require(cell.get() == 11);
  }

  // It takes a while, or the caller would seldom leave anything to others.
  void operator()(std::size_t index) {
    dawdle();
    require(index < Count);
    cells_[index].add(10);
  }

 private:
  std::array<Plain, Count> cells_;
};

/// As parallel_for, which would remember from one run to the next how long the body took.
template <std::size_t Count>
void visit_in_a_loop(weft::detail::LoopHistory history) {
  struct Body : weft::detail::LoopBody {
    Visits<Count> visits;
  } body;
  body.history = &history;
  body.takes_slot = false;
  body.run = [](weft::detail::LoopBody& self, weft::Range range, const unsigned&) noexcept {
    for (std::size_t index = range.begin; index != range.end; ++index) static_cast<Body&>(self).visits(index);
    return true;
  };
  weft::detail::run_loop(body, Count, 0, {});
}

const Check one_helper("loop.one_helper", {3'000, 1}, [] {
  const SmallScheduler scheduler(1);
  visit_in_a_loop<3>({});
});

const Check growing_pieces("loop.pieces_of_several_indices", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  visit_in_a_loop<24>({.time = 0, .item_time = 0});
});

// Workers that have just started are searching. One may have fallen asleep by the time that it gets its
// share.
const Check dealt("loop.dealt_to_searchers", whole_scheduler, [] {
  const SmallScheduler scheduler(1 + choose(3));
  in_a_job_or_not([] {
    for (int round = 0; round < 2; ++round) visit_in_a_loop<5>({.item_time = 1e6F});
  });
});

const Check each_index("loop.each_index_once", whole_scheduler, [] {
  const SmallScheduler scheduler(1 + choose(3));
  in_a_job_or_not([] {
    Visits<7> visits;
    weft::parallel_for(7, [&](std::size_t index) { visits(index); });
  });
});

const Check nested_loops("loop.nested", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  in_a_job_or_not([] {
    Visits<6> visits;
    weft::parallel_for(2, [&](std::size_t row) {
      weft::parallel_for(3, [&](std::size_t column) { visits(3 * row + column); });
    });
  });
});

// A helper that leaves for the urgent job keeps its worker until the loop is over.
const Check stepping_aside("loop.helper_steps_aside", whole_scheduler, [] {
  Gate loop_done;
  auto urgent = [&] { loop_done.pass(); };
  const SmallScheduler scheduler(1 + choose(2));
  {
    Visits<8> visits;
    weft::parallel_for(8, [&](std::size_t index) {
      if (index == 4) submit(urgent, Priority::high);
      visits(index);
    });
  }
  loop_done.open();
});

const Check waiting_body("loop.body_waits_for_a_job", whole_scheduler, [] {
  const SmallScheduler scheduler(1 + choose(2));
  in_a_job_or_not([] {
    Visits<4> visits;
    weft::parallel_for(4, [&](std::size_t index) {
      if (index != 2) return visits(index);
      weft::Event visited;
      auto job = [&] {
        visits(index);
        visited.set();
      };
      submit(job);
      visited.wait();
    });
  });
});

// A plain thread may not run it, so the whole loop goes to a worker.
const Check delegated("loop.background_from_a_plain_thread", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  Visits<3> visits;
  weft::parallel_for(3, {.priority = Priority::background}, [&](std::size_t index) { visits(index); });
});

const Check two_arms("join.latch", whole_scheduler, [] {
  const SmallScheduler scheduler(1 + choose(2));
  in_a_job_or_not([] {
    Visits<2> visits;
    weft::join([&] { visits(0); }, [&] { visits(1); });
  });
});

// The gates force the steals. The one worker is then held up, so the blocked caller must come for the arm.
const Check leapfrog("join.blocked_caller_runs_nested_work", whole_scheduler, [] {
  const SmallScheduler scheduler(1);
  Gate stolen, nested_ran;
  Visits<2> visits;
  const auto hold_up = [&] {
    nested_ran.pass();
    visits(0);
  };
  const auto nested = [&] {
    nested_ran.open();
    visits(1);
  };
  weft::join([&] { stolen.pass(); },
             [&] {
               stolen.open();
               weft::join(hold_up, nested);
             });
});

const Check reused_scope("scope.waits_and_is_reused", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  in_a_job_or_not([] {
    weft::Scope scope;
    for (int round = 0; round < 2; ++round) {
      Visits<2> visits;
      for (std::size_t i = 0; i < 2; ++i) scope.spawn([&visits, i] { visits(i); });
      scope.wait();
    }
  });
});

const Check credits("scope.credit_for_siblings", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  in_a_job_or_not([] {
    Visits<4> visits;
    weft::Scope scope;
    for (std::size_t i = 0; i < 2; ++i) {
      scope.spawn([&, i] {
        scope.spawn([&visits, i] { visits(2 + i); });
        visits(i);
      });
    }
  });
});

// The worker goes on to a job that lasts until the scope has ended, so it must settle its credit first.
const Check settled("scope.credit_is_settled_before_other_work", whole_scheduler, [] {
  Gate scope_ended;
  auto hog = [&] { scope_ended.pass(); };
  const SmallScheduler scheduler(1);
  {
    const weft::StayOnThread stay;  // Or this thread could take the hog.
    Visits<1> visits;
    weft::Scope scope;
    scope.spawn([&] {
      submit(hog);
      visits(0);
    });
  }
  scope_ended.open();
});

const Check inner_scope("scope.credit_across_an_inner_scope", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  in_a_job_or_not([] {
    Visits<3> visits;
    weft::Scope outer;
    outer.spawn([&] {
      outer.spawn([&] { visits(0); });
      weft::Scope inner;
      inner.spawn([&] { outer.spawn([&] { visits(1); }); });
      inner.wait();
      outer.spawn([&] { visits(2); });
    });
  });
});

const Check other_waiter("scope.waiter_is_not_the_owner", whole_scheduler, [] {
  const SmallScheduler scheduler(2);
  std::optional<Visits<2>> visits(std::in_place);
  weft::Scope scope;
  for (std::size_t i = 0; i < 2; ++i) scope.spawn([&, i] { (*visits)(i); });
  in_a_job_or_not([&] {
    scope.wait();
    visits.reset();
  });
});

}  // namespace
}  // namespace model
