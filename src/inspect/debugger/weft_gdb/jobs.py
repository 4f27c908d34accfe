"""Finds the unfinished jobs: on stacks, in queues, in the roster of coroutines, and behind any of those."""

import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import gdb

from . import stacks
from .graphs import Graphs
from .memory import WORD, Memory, items_of, symbol_at, word_at

MOST_NAMED = 4  # Of the things that one job waits for.


@dataclass
class Job:
    number: int
    name: str
    state: str
    detail: str = ""
    completion: int = 0
    wait: int = 0
    thread: gdb.InferiorThread | None = None  # Whose frames are its stack.
    registers: int = 0  # Or else where its fiber has saved them.
    coroutines: list[int] = field(default_factory=list)  # Its suspended stacks of coroutines.

    def __str__(self) -> str:
        return f"{self.name} [{self.number}]"


def spaced(*words: str) -> str:
    return " ".join(word for word in words if word)


def listed(things: list[int], describe: Callable[[int], str]) -> str:
    more = [f"{len(things) - MOST_NAMED} more"] if len(things) > MOST_NAMED else []
    return ", ".join([*map(describe, things[:MOST_NAMED]), *more])


class Census:
    def __init__(self, memory: Memory) -> None:
        self.jobs: list[Job] = []
        self.lost_stacks = 0  # That a core file lacks.
        self._memory = memory
        self._by_context: dict[int, Job] = {}
        self._by_completion: dict[int, Job] = {}
        self._by_node: dict[int, Job] = {}
        self._graphs = Graphs(memory)
        self._running_graphs: dict[int, None] = {}
        self._reached: dict[int, None] = {}  # Completions, in order.
        self._symbols: dict[int, str] = {}
        self._threads = stacks.stack_pointers()
        self._stack_pointers = sorted(self._threads)

        registry = word_at(memory["registry"])
        if not registry:
            raise gdb.GdbError("No scheduler is alive.")
        self._read_stacks(registry)
        self._read_queues(registry)
        self._read_graphs()
        self._read_roster()
        self._follow_edges()
        for job in self.jobs:
            if job.wait:
                job.detail = spaced(self._describe_wait(job.wait), job.detail)
            elif job.completion and job.state in ("held", "suspended"):
                job.detail = self._describe_edges(job.completion)

    def _add(self, name: str, state: str, detail: str = "", completion: int = 0) -> Job:
        job = Job(len(self.jobs) + 1, name or "(unnamed)", state, detail, completion)
        self.jobs.append(job)
        if completion:
            self._by_completion.setdefault(completion, job)
            self._reached[completion] = None
        return job

    def _type_of(self, group: int) -> str:
        return self._memory.enumerator("JobGroup::Type", self._memory.get(group, "JobGroup.type")) if group else ""

    def _completion_of(self, group: int) -> int:
        """Null unless the group is a job with a handle. A graph's run is noted on the way."""
        memory = self._memory
        kind = self._type_of(group)
        if kind == "graph" and (run := memory.get(group, "RunParts.run")):
            self._reached[run] = self._running_graphs[group] = None
        return group - memory["Completion.JobGroup"] if kind == "completion" else 0

    # Jobs that have started.

    def _read_stacks(self, registry: int) -> None:
        memory = self._memory
        threads = list(memory.chain(word_at(memory["threads"]), "Thread.next_made"))[::-1]
        running = {memory.get(thread, "Thread.fiber") for thread in threads}
        pooled = list(memory.chain(memory.get(registry, "Registry.fibers"), "Fiber.next_made"))[::-1]
        for fiber in [thread + memory["Thread.own"] for thread in threads] + pooled:
            try:
                self._read_stack(fiber, fiber in running)
            except gdb.MemoryError:
                self.lost_stacks += 1

    def _thread_on(self, address: int) -> gdb.InferiorThread | None:
        """Stacks grow down, so a thread stands just beneath all that it has on its stack."""
        index = bisect.bisect(self._stack_pointers, address)
        return self._threads[self._stack_pointers[index - 1]] if index else None

    def _read_stack(self, fiber: int, is_running: bool) -> None:
        memory = self._memory
        wait = memory.get(fiber, "Fiber.waiting")
        waiter = wait and memory.get(wait, "Wait.context")
        if wait and not waiter:
            self.lost_stacks += 1  # What gcore could not read is zeros.
            return
        innermost = memory.get(fiber, "Fiber.current")
        above: Job | None = None
        record_above = 0
        for context in memory.chain(innermost, "JobContext.outer"):
            record = memory.get(context, "JobContext.job")
            is_piece = memory.get(context, "JobContext.call") != 0
            if above is not None and context != waiter and record == record_above and (record or not is_piece):
                self._by_context[context] = above
                continue
            if not (record or is_piece or context == waiter):
                continue
            thread = self._thread_on(wait or innermost) if is_running else None
            where = f"on thread {thread.num}" if thread else ""
            if record:
                name = memory.job_name(memory.get(record, "Job.label"), memory.get(record, "Job.origin"))
            else:
                name = "(piece of a loop)" if is_piece else "(plain thread)"
            completion = record and self._completion_of(memory.get(record, "Job.group"))
            if above is not None:
                job = self._add(name, "buried", f"beneath {above}", completion)
            elif context == waiter:
                job = self._add(name, self._state_in(wait), f"({where})" if where else "", completion)
                job.wait = wait
                if self._kind_of(wait) == "job":
                    self._reached[memory.get(memory.get(wait, "Wait.reason"), "WaitReason.object")] = None
            else:
                job = self._add(name, "running" if is_running else "ready", where, completion)
            job.thread, job.registers = thread, 0 if is_running else memory.get(fiber, "Fiber.registers")
            if record and self._type_of(memory.get(record, "Job.group")) == "graph":
                self._by_node.setdefault(memory.get(record, "Job.label") - memory["NodeRecord.name"], job)
            self._by_context[context] = above = job
            record_above = record

    def _kind_of(self, wait: int) -> str:
        memory = self._memory
        return memory.enumerator("WaitReason::Kind", memory.get(memory.get(wait, "Wait.reason"), "WaitReason.kind"))

    def _state_in(self, wait: int) -> str:
        if self._memory.get(wait, "Wait.ending") or self._kind_of(wait) == "yield":
            return "ready"
        return "blocked" if self._memory.get(wait, "Wait.thread") else "parked"

    # Jobs that are ready to start.

    def _read_queues(self, registry: int) -> None:
        memory = self._memory
        span = registry + memory["Registry.all_slots"]
        first = max(word_at(span), word_at(span + WORD))  # A pointer and a count, in either order.
        for index in range(memory.get(registry, "Registry.slots_in_use")):
            for queue in memory.elements(first + index * memory["sizeof Slot"], "Slot.queues", "LocalQueue"):
                for work in self._items_of(queue + memory["LocalQueue.jobs"]):
                    self._add_queued(work, "")
        if vector := word_at(memory["thread queues"]):
            for queue in map(word_at, items_of(vector, WORD)):
                is_pool = memory.get(queue, "OwnQueue.is_pool")
                where = "a blocking thread" if is_pool else spaced("ThreadQueue", memory.name(queue, "OwnQueue.name"))
                for each in memory.elements(queue, "OwnQueue.lists", "ReadyList::List"):
                    _, *items = memory.chain(each + memory["ReadyList::List.ends"], "Work.next")
                    for work in items:
                        self._add_queued(work, where)

    def _items_of(self, deque: int) -> Iterator[int]:
        memory = self._memory
        yield from memory.chain(memory.get(deque, "JobDeque.overflow"), "Work.next")
        cells = memory.elements(deque, "JobDeque.cells", "Cell")
        for position in range(memory.get(deque, "JobDeque.head"), memory.get(deque, "JobDeque.tail"))[:len(cells)]:
            yield memory.get(cells[position % len(cells)], "Cell.item")

    def _add_queued(self, work: int, where: str) -> None:
        memory = self._memory
        run, group = memory.get(work, "Work.run"), memory.get(work, "Work.group")
        if completion := self._completion_of(group):
            name = memory.name_of(completion, "Completion")
        elif run == memory["run_raw_job"]:
            name = memory.name_of(work, "RawJob")
        elif self._type_of(group) == "graph":
            if not self._graphs.is_stand_in(work):
                self._add_node(work, "queued", where)
            return
        else:
            # Only the type of a scope's job says whether it has a name of its own.
            if run not in self._symbols:
                self._symbols[run] = symbol_at(run)
            has_name = "ScopeJob<weft::Name," in self._symbols[run]
            label = work + memory["NamedScopeJob.name"] if has_name else group + memory["ScopeState.name"]
            name = memory.job_name(label, group + memory["ScopeState.origin"])
        self._add(name, "queued", where, completion)

    # Nodes of graphs.

    def _add_node(self, node: int, state: str, detail: str = "") -> None:
        memory = self._memory
        graph = memory.get(node, "Work.group")
        self._completion_of(graph)
        origin = memory.get(graph, "RunParts.run") + memory["Completion.origin"]
        self._by_node[node] = self._add(memory.job_name(node + memory["NodeRecord.name"], origin), state, detail)

    def _read_graphs(self) -> None:
        for graph in list(self._running_graphs):
            for node in self._graphs.nodes_in_heaps(graph):
                self._add_node(node, "queued")
        behind = self._graphs.nodes_behind(self._by_node)
        held = [node for node in behind if node not in self._by_node and not self._graphs.is_join(node)]
        for node in held:
            self._add_node(node, "held")

        def describe(node: int, may_expand: bool = True) -> str:
            if node in self._by_node:
                return f"job {self._by_node[node]}"
            if not may_expand:
                return "a combination"
            return f"a combination of {listed(behind[node], lambda earlier: describe(earlier, False))}"

        for node in held:
            self._by_node[node].detail = listed(behind[node], describe)

    # Jobs that wait without a stack.

    def _read_roster(self) -> None:
        memory = self._memory
        for shard in memory.elements(0, "shards", "Shard"):
            for entry in memory.chain(memory.get(shard, "Shard.promises"), "Edge.next"):
                self._reached[memory.get(entry, "Edge.dependent")] = None
            for launch in memory.chain(memory.get(shard, "Shard.coroutines"), "Launch.next"):
                self._reached[self._completion_of(memory.get(launch, "Work.group"))] = None

    def _edges_of(self, completion: int) -> Iterator[int]:
        return self._memory.chain(self._memory.get(completion, "Completion.edges"), "Edge.next")

    def _is_coroutine(self, edge: int) -> bool:
        memory = self._memory
        return not memory.get(edge, "Edge.earlier") or self._role_of(edge) == "coroutine"

    def _role_of(self, waiter: int) -> str:
        return self._memory.enumerator("Waiting", self._memory.get(waiter, "Waiter.tag"))

    def _neighbours(self, completion: int) -> Iterator[int]:
        memory = self._memory
        yield from (memory.get(edge, "Edge.earlier") for edge in self._edges_of(completion))
        for waiter in memory.chain(memory.get(completion + memory["Completion.state"], "WaitQueue.first"),
                                   "Waiter.next"):
            if self._role_of(waiter).startswith("for_"):
                yield memory.get(waiter, "Edge.dependent")

    def _follow_edges(self) -> None:
        memory = self._memory
        pending = list(self._reached)
        for completion in pending:  # It grows.
            if not completion or memory.outcome(completion) != "pending":
                continue
            for neighbour in self._neighbours(completion):
                if neighbour not in self._reached:
                    self._reached[neighbour] = None
                    pending.append(neighbour)
            if completion in self._by_completion or memory.kind(completion) != "job":
                continue
            name, edges = memory.name_of(completion, "Completion"), list(self._edges_of(completion))
            coroutines = [memory.get(edge, "Edge.stack") for edge in edges if self._is_coroutine(edge)]
            if edges:
                self._add(name, "suspended" if coroutines else "held", "", completion).coroutines = coroutines
            elif memory.get(completion, "Completion.is_graph_run"):
                self._add(name, "running", "as its nodes", completion)
            else:
                self._add(name, "ready", "", completion)

    # What they wait for.

    def _describe_completion(self, completion: int, may_expand: bool = True) -> str:
        if completion in self._by_completion:
            return f"job {self._by_completion[completion]}"
        kind = self._memory.kind(completion)
        if kind == "gather":
            return f"a combination of {self._describe_edges(completion, False)}" if may_expand else "a combination"
        return "a promise" if kind == "promise" else f"{kind} {self._memory.name_of(completion, 'Completion')}"

    def _describe_edges(self, completion: int, may_expand: bool = True) -> str:
        memory = self._memory

        def describe(edge: int) -> str:
            if earlier := memory.get(edge, "Edge.earlier"):
                return self._describe_completion(earlier, may_expand)
            stack = memory.get(edge, "Edge.stack")
            step = memory.enumerator("CoroutineStack::Step", memory.get(stack, "CoroutineStack.step"))
            if step != "await_object":
                return step.removeprefix("await_").replace("_", " ")
            wait = memory.get(stack, "CoroutineStack.subject")
            kind = memory.enumerator("ObjectWait::Kind", memory.get(wait, "ObjectWait.kind"))
            text = spaced(kind.replace("_", " "), memory.name(wait, "ObjectWait.name"))
            return text + (self._held_by(memory.get(wait, "ObjectWait.queue")) if kind == "mutex" else "")

        return listed(list(self._edges_of(completion))[::-1], describe)

    def _describe_wait(self, wait: int) -> str:
        memory = self._memory
        kind, reason = self._kind_of(wait), memory.get(wait, "Wait.reason")
        awaited = memory.get(reason, "WaitReason.object")
        text = spaced(kind.replace("_", " "), memory.name(reason, "WaitReason.name"))
        if memory.get(wait, "Wait.ending") or kind == "yield":
            return f"after {text}"
        if kind == "job":
            text = self._describe_completion(awaited)
        elif kind == "counter":
            count = memory.queue_value(awaited + memory["CounterState.queue"]) // memory["counter unit"]
            text += f" to fall from {count} to {memory.get(wait, 'Waiter.tag')}"
        elif kind in ("mutex", "shared_mutex"):
            text += self._held_by(awaited)
        return text + (", with a time-out" if memory.get(wait, "Wait.timer") and kind != "sleep" else "")

    def _held_by(self, lock: int) -> str:
        memory = self._memory
        holder = memory.queue_value(lock)
        if holder <= 0:
            return f", held by {-holder} reader{'s' * (holder < -1)}" if holder else ""
        address = holder & ~(memory["holder flags"] | memory["coroutine holder"])
        if holder & memory["coroutine holder"]:
            job = self._by_completion.get(self._completion_of(memory.get(address, "Work.group")))
        else:
            job = self._by_context.get(address)
        return f", held by {job or 'a plain thread, or a job that has ended'}"
