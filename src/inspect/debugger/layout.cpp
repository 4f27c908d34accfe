// Where weft keeps its jobs, for weft-gdb.py. The compiler works out every offset and enumerator, so the
// script follows changes to the records, and needs no debug information: only the symbol weft_debug_layout.
#include "inspect/debugger/layout.hpp"

#if defined(__linux__)

#include <array>
#include <cstddef>
#include <utility>

#include "flow/completion/edges.hpp"
#include "flow/completion/roster.hpp"
#include "flow/graph/nodes.hpp"
#include "scheduler/api/raw_access.hpp"
#include "scheduler/job/group_state.hpp"
#include "scheduler/registry/registry.hpp"
#include "scheduler/wait/wait_record.hpp"
#include "scheduler/wait_queue/countdown.hpp"
#include "scheduler/worker/own_queue.hpp"
#include "sync/ownership.hpp"
#include "weft/detail/scope_state.hpp"

// offsetof works in any class without virtual bases, though the standard promises less.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

namespace weft::detail {

/// Three words.
struct DebugFact {
  union Value {
    constexpr Value(std::integral auto value) : number(static_cast<std::size_t>(value)) {}
    constexpr Value(const void* value) : address(value) {}
    constexpr Value(Work::Run value) : function(value) {}

    std::size_t number;
    const void* address;
    Work::Run function;
  };

  const char* name = nullptr;
  Value value = 0;
  std::size_t size = 0;  // Of a field, whose value is its offset.
};

struct DebugLayout {
  // The compiler's name for this function lists the enumerators, in order of value.
  template <auto... Values>
  static constexpr const char* spell() {
    return __PRETTY_FUNCTION__;
  }

  template <class Enum>
  static constexpr const char* enumerators() {
    constexpr int most = 32;
    return []<int... Number>(std::integer_sequence<int, Number...>) {
      return spell<static_cast<Enum>(Number)...>();
    }(std::make_integer_sequence<int, most>());
  }

  using Shard = roster::Shard;
  using JobDeque = decltype(LocalQueue::jobs);
  using Cell = JobDeque::Cell;
  using Heap = CriticalPathQueue::Heap;
  using HeapEntry = CriticalPathQueue::Entry;
  using Progress = Replica::Progress;
  using CrossEdge = Replica::CrossEdge;
  using NamedScopeJob = ScopeJob<Name, void (*)(), exceptions_enabled>;

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-*)
#define WEFT_FIELD_AS(name, Type, member) \
  DebugFact { #Type "." name, offsetof(Type, member), sizeof(std::declval<Type&>().member) }
#define WEFT_FIELD(Type, member) WEFT_FIELD_AS(#member, Type, member)
#define WEFT_BASE(Type, Base, member) \
  DebugFact { #Type "." #Base, offsetof(Type, member) - offsetof(Base, member) }
#define WEFT_SIZE(Type) \
  DebugFact { "sizeof " #Type, sizeof(Type) }
#define WEFT_ENUM(Type) \
  DebugFact { "enum " #Type, enumerators<Type>() }

  static constexpr auto facts() {
    return std::array{
        // Stacks, and the jobs that have started on them.
        DebugFact{"threads", &made_records},
        DebugFact{"registry", &visited_registry},
        WEFT_FIELD(Thread, next_made),
        WEFT_FIELD(Thread, fiber),
        WEFT_FIELD(Thread, own),
        WEFT_FIELD_AS("fibers", Registry, fibers.made_),
        WEFT_FIELD(Fiber, next_made),
        WEFT_FIELD(Fiber, current),
        WEFT_FIELD(Fiber, waiting),
        WEFT_FIELD(Fiber, pooled),
        WEFT_FIELD_AS("registers", Fiber, context.native_.registers_),
        WEFT_FIELD(JobContext, outer),
        WEFT_FIELD(JobContext, job),
        WEFT_FIELD(JobContext, call),
        WEFT_FIELD(Job, label),
        WEFT_FIELD(Job, origin),
        WEFT_FIELD(Job, group),

        // What they are called.
        WEFT_FIELD_AS("value", Name, value_),
        WEFT_FIELD_AS("kind", Name, kind_),
        WEFT_ENUM(Name::Kind),
        WEFT_FIELD(Origin, parent),
        WEFT_FIELD(Origin, group),
        WEFT_FIELD(GroupState, name),

        // Waits.
        WEFT_FIELD(Wait, ending),
        WEFT_FIELD(Wait, thread),
        WEFT_FIELD_AS("timer", Wait, timer.waiter),
        DebugFact{"Wait.context", offsetof(Wait, context), sizeof(void*)},
        DebugFact{"Wait.reason", offsetof(Wait, reason), sizeof(void*)},
        WEFT_FIELD(WaitReason, kind),
        WEFT_FIELD(WaitReason, object),
        WEFT_FIELD(WaitReason, name),
        WEFT_ENUM(WaitReason::Kind),
        WEFT_FIELD(WaitQueue, word),
        WEFT_FIELD(WaitQueue, first),
        WEFT_FIELD(Waiter, next),
        WEFT_FIELD(Waiter, tag),
        WEFT_FIELD(CounterState, queue),
        DebugFact{"queue unit", WaitQueue::word_of(1)},
        DebugFact{"counter unit", countdown::value_for(1)},
        DebugFact{"holder flags", ownership::priority_bits | ownership::barges},
        DebugFact{"coroutine holder", ownership::coroutine_bit},

        // Queues.
        WEFT_FIELD(Registry, all_slots),
        WEFT_FIELD(Registry, slots_in_use),
        WEFT_SIZE(Slot),
        WEFT_FIELD(Slot, queues),
        WEFT_SIZE(LocalQueue),
        WEFT_FIELD(LocalQueue, jobs),
        WEFT_FIELD_AS("head", JobDeque, head_),
        WEFT_FIELD_AS("tail", JobDeque, tail_),
        WEFT_FIELD_AS("overflow", JobDeque, oldest_),
        WEFT_FIELD_AS("cells", JobDeque, cells_),
        WEFT_SIZE(Cell),
        WEFT_FIELD(Cell, item),
        DebugFact{"thread queues", &open_own_queues},
        WEFT_FIELD_AS("name", OwnQueue, name_),
        WEFT_FIELD_AS("is_pool", OwnQueue, summon_),
        WEFT_FIELD_AS("lists", OwnQueue, jobs_.ranks_),
        WEFT_SIZE(ReadyList::List),
        WEFT_FIELD(ReadyList::List, ends),

        // What they hold.
        WEFT_FIELD(Work, run),
        WEFT_FIELD(Work, group),
        WEFT_FIELD(Work, next),
        WEFT_FIELD(JobGroup, type),
        WEFT_ENUM(JobGroup::Type),
        DebugFact{"run_raw_job", run_raw_job},
        WEFT_FIELD(RawJob, name),
        WEFT_FIELD(RawJob, origin),
        WEFT_FIELD(NamedScopeJob, name),
        WEFT_FIELD(ScopeState, name),
        WEFT_FIELD(ScopeState, origin),

        // Graphs.
        WEFT_FIELD(RunParts, run),
        WEFT_FIELD(Graph, nodes),
        WEFT_FIELD_AS("joins", Graph, plan.join_count),
        WEFT_FIELD_AS("successors", Graph, plan.successors),
        WEFT_FIELD_AS("priority", Graph, execution.priority),
        WEFT_FIELD_AS("heap count", Graph, ready.heap_count_),
        WEFT_FIELD_AS("heaps", Graph, ready.heaps_),
        WEFT_SIZE(Heap),
        WEFT_FIELD(Heap, entries),
        WEFT_SIZE(HeapEntry),
        WEFT_FIELD(HeapEntry, node),
        WEFT_FIELD(NodeRecord, name),
        WEFT_FIELD(NodeRecord, options),
        WEFT_FIELD(NodeOptions, thread),
        WEFT_FIELD(NodeRecord, priority),
        DebugFact{"no priority", NodeRecord::no_priority},
        WEFT_FIELD(NodeRecord, index),
        WEFT_FIELD(NodeRecord, first_successor),
        WEFT_FIELD(NodeRecord, successor_count),
        DebugFact{"run_replica_node", run_replica_node},
        WEFT_FIELD(Replica, next),
        WEFT_FIELD(Replica, progress),
        WEFT_SIZE(Progress),
        WEFT_ENUM(Progress),
        WEFT_FIELD(Replica, first_cross_edge),
        WEFT_SIZE(NodeIndex),
        WEFT_FIELD(Replica, cross_edges),
        WEFT_SIZE(CrossEdge),
        WEFT_FIELD(CrossEdge, to),

        // Jobs with handles, and what links them.
        WEFT_BASE(Completion, JobGroup, type),
        WEFT_FIELD(Completion, name),
        WEFT_FIELD(Completion, origin),
        WEFT_FIELD(Completion, kind),
        WEFT_ENUM(Completion::Kind),
        WEFT_FIELD(Completion, state),
        DebugFact{"outcome mask", Completion::outcome_mask},
        WEFT_ENUM(Outcome),
        WEFT_FIELD(Completion, unmet),
        WEFT_FIELD(Completion, edges),
        WEFT_FIELD(Completion, is_graph_run),
        WEFT_FIELD(Completion, fault),
        WEFT_FIELD(Fault, text),
#if defined(__GLIBCXX__)
        DebugFact{"libstdc++ strings"},
#elif defined(_LIBCPP_VERSION) && !defined(_LIBCPP_ABI_ALTERNATE_STRING_LAYOUT)
        DebugFact{"libc++ strings"},
#endif
        WEFT_FIELD_AS("next", Edge, links.next),
        WEFT_FIELD(Edge, earlier),
        WEFT_FIELD(Edge, dependent),
        WEFT_FIELD(Edge, stack),
        WEFT_ENUM(Waiting),

        // Promises and coroutines.
        DebugFact{"shards", &roster::shards, sizeof(roster::shards)},
        WEFT_SIZE(Shard),
        WEFT_FIELD(Shard, promises),
        WEFT_FIELD(Shard, coroutines),
        WEFT_FIELD_AS("next", Launch, links.next),
        WEFT_FIELD(CoroutineStack, innermost),
        WEFT_FIELD(CoroutineStack, fork),
        WEFT_FIELD(CoroutineStack, step),
        WEFT_ENUM(CoroutineStack::Step),
        WEFT_FIELD(CoroutineStack, subject),
        WEFT_FIELD(ObjectWait, kind),
        WEFT_ENUM(ObjectWait::Kind),
        WEFT_FIELD(ObjectWait, queue),
        WEFT_FIELD(ObjectWait, name),
        WEFT_FIELD(Fork, parent),
        WEFT_FIELD(Call, frame),
        WEFT_FIELD(Call, caller),

        DebugFact{},
    };
  }

#undef WEFT_FIELD_AS
#undef WEFT_FIELD
#undef WEFT_BASE
#undef WEFT_SIZE
#undef WEFT_ENUM
  // NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-*)
};

extern "C" {
[[gnu::used]] WEFT_API extern constexpr auto weft_debug_layout = DebugLayout::facts();
}

void keep_debug_layout() { asm volatile("" : : "r"(&weft_debug_layout)); }

}  // namespace weft::detail

#pragma GCC diagnostic pop

#else

void weft::detail::keep_debug_layout() {}

#endif
