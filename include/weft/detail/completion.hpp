// The one state behind every handle and future: of a job, a promise, a graph run or a coroutine.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

#include "weft/detail/deadline.hpp"
#include "weft/detail/fault.hpp"
#include "weft/detail/memory.hpp"
#include "weft/detail/origin.hpp"
#include "weft/detail/relaxed.hpp"
#include "weft/detail/wait_queue.hpp"
#include "weft/detail/work.hpp"

namespace weft {
struct JobOptions;
}

namespace weft::detail {

struct AccessSet;
struct Completion;
class OwnQueue;
struct CoroutineStack;
template <class T>
struct Chain;

/// The links of an item in a list that can lose any item in constant time. See
/// src/flow/completion/linked_list.hpp.
template <class T>
struct ListLinks {
  T* next = nullptr;
  T** to_this = nullptr;
};

/// A dependent or a suspended coroutine. It is in the wait queue of what it waits for, and among the `edges`
/// of its own completion.
struct Edge : Waiter {
  ListLinks<Edge> links;
  union {
    Completion* dependent = nullptr;
    CoroutineStack* stack;  // For a coroutine.
  };
  Completion* earlier = nullptr;  // Null if a coroutine waits for something else.
  /// For a coroutine's wait that cancelling may end: withdraws it if it can, and lists who is to be woken.
  void (*interrupt)(Edge& edge, Chain<Waiter>& woken) = nullptr;
};

/// The first base of a Completion, so that a Ref to one needs no adjusting. It is one cache line, with all
/// that its dependents, its predecessors and its handles need.
struct CompletionHead : Counted {
  enum class Kind : std::uint8_t {
    job,      // Goes through a queue once its dependencies are met.
    gather,   // Is finished on the spot by whoever meets the last: it runs no code that the user has written
              // for it.
    promise,  // Is finished by hand.
  };

  using Counted::Counted;

  Atomic<std::uint32_t> unmet{0};  // Dependencies.
  WaitQueue state;                 // Its value is 0 until it finishes.
  WaitQueue cancel_request;        // Its lock also guards `edges`.
  Edge* edges = nullptr;           // What it still waits for.

  // src/flow/completion/lending.hpp has the use of these priorities.
  Relaxed<Priority> priority = Priority::normal;
  Relaxed<Priority> least_urgent_part = Priority::high;
  Relaxed<Priority> needs = Priority::high;     // The same, with all that it waits for.
  Atomic<Priority> owed{Priority::background};  // What those who wait for it have lent.
  Kind kind = Kind::job;
  bool always = false;
  Relaxed<bool> cut_short;  // A dependency was cancelled; or, once it has started, it gave up.
  Atomic<bool> started{false};
};

/// Frees a record whose type is a template's. See Completion.
WEFT_API void free_record(Counted& record);

/// Born with two references: its maker's, and its own, which it drops when it finishes.
///
/// Any thread may drop the last one at any time, perhaps after the plugin that made the record has been
/// unloaded. So the library frees a template's record itself, and what that adds must be empty by then.
struct Completion : CompletionHead, Work, JobGroup {
  /// Calls the user's callable if asked to, and destroys it. If it returns another completion, the job is not
  /// over: `body`, which has replaced itself, is called again once that one has finished.
  using Body = Completion* (*)(Completion& self, bool call) noexcept;

  explicit Completion(Destroy destroy) : CompletionHead(destroy, 2) {
    group = this;
    type = Type::completion;
  }
  template <class Record>
  explicit Completion(std::type_identity<Record>) : Completion(free_record) {
    static_assert(sizeof(Record) <= ~std::uint32_t{0}, "weft: a job's captures must be smaller than 4 GB");
    size = static_cast<std::uint32_t>(sizeof(Record));
    alignment_bits = static_cast<std::uint8_t>(std::countr_zero(alignof(Record)));
  }
  ~Completion() { FaultRef::adopt(fault.load()); }

  Outcome outcome() const { return static_cast<Outcome>(state.value() & outcome_mask); }
  bool ran() const { return (state.value() & ran_bit) != 0; }

  /// Release: carries a fiber that has just been made to a lender's load.
  void note_runner(Fiber& fiber) { runner.store(&fiber, std::memory_order_release); }

  /// Before each use of `first_edge`. Making it with the record would write it twice.
  Edge& make_first_edge() { return *::new (&first_edge) Edge(); }

  static constexpr std::int64_t outcome_mask = 3;
  static constexpr std::int64_t ran_bit = 4;
  static constexpr std::uint64_t id_mask = (std::uint64_t{1} << 62) - 1;

  Relaxed<Priority> asked = Priority::background;  // What set_priority() has lent.
  bool is_graph_run = false;
  bool is_settled = false;               // A promise has been set or dropped.
  Atomic<std::uint8_t> holds_on_end{0};  // Of a promise with a callback. See src/flow/job/promises.cpp.
  Relaxed<Priority> lent_for_mutex = Priority::background;  // To a coroutine that holds one.
  Atomic<Fiber*> runner{nullptr};                           // On which its code last began.
  Relaxed<Work*> only_part = nullptr;  // What a coroutine is queued as, until it has forked.
  union {
    Edge first_edge;  // Most wait for one thing at a time, and so need no further memory.
  };

  // Other threads seldom write the rest, so destroying a record costs its maker no cache miss here.
  union {
    Body body = nullptr;
    std::uint64_t id;  // Of a promise, or a coroutine that has started. See src/flow/completion/roster.hpp.
  };
  Atomic<Counted*> fault{nullptr};  // A dependency's, until it starts; then its own.
  [[no_unique_address]] Name name = nullptr;
  std::uint8_t alignment_bits = 0;  // These two are for free_record().
  std::uint32_t size = 0;
  Origin origin;
  Ref<OwnQueue> thread;
  Ref<AccessSet> access_set;     // Its declared data.
  std::uint64_t owner : 62 = 0;  // The `id` of the coroutine that started it, directly or through plain jobs.
  std::uint64_t is_coroutine : 1 = 0;
  std::uint64_t stands_in : 1 = 0;  // See run_task().
  Relaxed<std::int64_t> rank;       // See src/flow/completion/cycles.cpp.
};

/// The job also depends on `source`, if there is one.
WEFT_API void submit(Completion& job, const JobOptions& options, Completion* source = nullptr);

/// The same, for the blocking pool.
WEFT_API void submit_blocking(Completion& job, const JobOptions& options);

/// A gather is begun, given its inputs, and then closed. One whose body is a template's is a member of its
/// maker's group.
WEFT_API Completion& begin_gather();
WEFT_API void begin_typed_gather(Completion& gather);
WEFT_API void gather_from(Completion& gather, Completion* input);
WEFT_API void close_gather(Completion& gather);

/// These count as looking at a failure.
WEFT_API Outcome look_at(const Completion& completion);
WEFT_API Outcome wait_for(Completion& completion, Deadline deadline);

/// Null unless it has failed.
WEFT_API const Fault* fault_of(const Completion& completion);

/// Gives the calling job the outcome of `source`, which has none but `failed` or `cancelled` to give.
WEFT_API void take_on_outcome_of(const Completion& source);

/// What an empty future stands for.
WEFT_API Completion& cancelled_completion();

/// A job's record. `State` is a Completion, with room for a value if there is one; `callable(state)` fills
/// that.
template <class State, class Callable, bool Throws>
struct JobRecord : State {
  explicit JobRecord(Callable&& source)
      : State(std::type_identity<JobRecord>()), callable(std::move(source)) {
    this->body = [](Completion& erased, bool call) noexcept -> Completion* {
      auto& self = static_cast<JobRecord&>(erased);
      if (call) run_job_body([&] { self.callable(static_cast<State&>(self)); });
      self.callable.~Callable();
      return nullptr;
    };
  }

  JobRecord(const JobRecord&) = delete;
  JobRecord& operator=(const JobRecord&) = delete;
  ~JobRecord() {}  // NOLINT(modernize-use-equals-default): the union would have that deleted.

  union {
    Callable callable;  // Until `body` has been called, as it is once for every job.
  };
};

template <class State, class Callable, bool Throws = exceptions_enabled>
  requires std::is_object_v<Callable>
State& make_job(Callable&& callable) {
  return make_pooled<JobRecord<State, Callable, Throws>>(std::forward<Callable>(callable));
}

}  // namespace weft::detail
