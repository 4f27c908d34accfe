"""Finds the nodes of graphs that are in no queue: in a heap of ready nodes, or behind other nodes."""

from collections.abc import Iterable, Iterator

from .memory import WORD, Memory, items_of, word_at


class Graphs:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def is_stand_in(self, node: int) -> bool:
        """Whether a queue holds it only in place of the best node in the heaps, as is_in_heaps() decides."""
        memory = self._memory
        graph, options = memory.get(node, "Work.group"), memory.get(node, "NodeRecord.options")
        if not memory.get(graph, "Graph.heap count") or (options and memory.get(options, "NodeOptions.thread")):
            return False
        return memory.get(node, "NodeRecord.priority") in (memory["no priority"], memory.get(graph, "Graph.priority"))

    def nodes_in_heaps(self, graph: int) -> Iterator[int]:
        memory = self._memory
        for heap in memory.elements(graph, "Graph.heaps", "Heap"):
            for entry in items_of(heap + memory["Heap.entries"], memory["sizeof HeapEntry"]):
                yield memory.get(entry, "HeapEntry.node")

    def nodes_behind(self, ready: Iterable[int]) -> dict[int, list[int]]:
        """All that follow these nodes, each with its unfinished predecessors."""
        behind: dict[int, list[int]] = {}
        pending = list(ready)
        for node in pending:  # It grows.
            for successor in self._successors_of(node):
                if successor not in behind:
                    pending.append(successor)
                behind.setdefault(successor, []).append(node)
        return behind

    def is_join(self, node: int) -> bool:
        """Joins are numbered after the user's nodes."""
        memory = self._memory
        graph = memory.get(node, "Work.group")
        if self._is_in_replica(node):
            count = len(items_of(graph + memory["Replica.progress"], memory["sizeof Progress"]))
        else:
            count = len(items_of(graph + memory["Graph.nodes"], WORD)) - memory.get(graph, "Graph.joins")
        return memory.get(node, "NodeRecord.index") >= count

    def _is_in_replica(self, node: int) -> bool:
        return self._memory.get(node, "Work.run") == self._memory["run_replica_node"]

    def _successors_of(self, node: int) -> Iterator[int]:
        memory = self._memory
        graph, first = memory.get(node, "Work.group"), memory.get(node, "NodeRecord.first_successor")
        successors = items_of(graph + memory["Graph.successors"], WORD)
        yield from map(word_at, successors[first:first + memory.get(node, "NodeRecord.successor_count")])
        if self._is_in_replica(node) and not self.is_join(node):
            yield from self._successors_in_next_run(graph, memory.get(node, "NodeRecord.index"))

    def _successors_in_next_run(self, replica: int, index: int) -> Iterator[int]:
        memory = self._memory
        size = memory["sizeof Progress"]
        progress = word_at(items_of(replica + memory["Replica.progress"], size)[index], size)
        if memory.enumerator("Progress", progress) != "followed":
            return
        size = memory["sizeof NodeIndex"]
        bounds = items_of(replica + memory["Replica.first_cross_edge"], size)
        first, end = (word_at(bound, size) for bound in bounds[index:index + 2])
        nodes = items_of(memory.get(replica, "Replica.next") + memory["Graph.nodes"], WORD)
        for edge in items_of(replica + memory["Replica.cross_edges"], memory["sizeof CrossEdge"])[first:end]:
            yield word_at(nodes[memory.get(edge, "CrossEdge.to")])
