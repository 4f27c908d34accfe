"""What is compared with what, and the targets."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

RUNTIMES = {"weft": "weft", "tbb": "oneTBB", "taskflow": "Taskflow", "openmp": "OpenMP",
            "boost_fiber": "Boost.Fiber", "jolt": "Jolt's pool"}
PEERS = [runtime for runtime in RUNTIMES if runtime != "weft"]
# A runtime's program is bench_<runtime>, unless it has several.
PROGRAMS = {"weft": ["weft", "weft_jolt"]}

# weft's time over the best peer's. The first fourteen are the main set. The next guard against tuning to it,
# and the last two are real work.
RATIO_TARGETS = {
    "spawn": 0.40, "fib": 0.30, "nqueens": 0.65,
    "for_small": 0.80, "for_skewed": 1.03, "for_nested": 0.85,
    "graph_wavefront": 0.80, "graph_chain": 0.45, "graph_build": 0.30, "graph_tail": 0.70,
    "pingpong": 0.20, "mutex": 1.00, "wake": 1.10, "idle_cpu": 0.70,
    "for_front": 1.0, "for_middle": 1.0, "for_random": 1.0, "for_100": 1.0, "for_100k": 1.0, "for_10m": 1.0,
    "unbalanced": 1.0, "burst": 1.0, "reduce": 1.0, "scan": 1.0, "sort": 1.0, "frame_p99": 1.0,
    "channel_1x1": 1.0, "channel_4x4": 1.0,
    "jolt_small": 0.90, "jolt_large": 1.02,
}


class Run(NamedTuple):
    """One start of one runtime's program."""
    runtime: str
    threads: int
    workload: str
    file: str = ""
    for_row: str = ""  # Keeps it from being shared with a row that is measured at another time.


@dataclass
class Row:
    """A line of the table. Its figure is the geometric mean of weft's runs; most rows have just one."""
    name: str
    weft: list[Run]
    others: dict[str, list[Run]]  # By runtime.
    target: float | None
    limit: tuple[str, float] | None = None  # What the figure is divided by, if not the best of the others.
    baseline: str = ""  # What weft's other run is called, if the row has one.


def peer_runs(threads: int, workload: str, files: Sequence[str] = ("",)) -> dict[str, list[Run]]:
    return {peer: [Run(peer, threads, workload, file) for file in files] for peer in PEERS}


def against_itself(name: str, run: Run, baseline: str, other: Run, target: float) -> Row:
    return Row(name, [run], {"weft": [other]}, target, baseline=baseline)


def standard_rows(threads: int) -> list[Row]:
    rows = [Row(name, [Run("weft", threads, name)], peer_runs(threads, name), target)
            for name, target in RATIO_TARGETS.items()]
    # OpenMP's fib is several times slower than these two, and would take seconds between them.
    plain_fib = {peer: [Run(peer, threads, "fib", for_row="coroutine_fib")] for peer in ("taskflow", "tbb")}
    rows.append(Row("coroutine_fib", [Run("weft", threads, "coroutine_fib")], plain_fib, 0.5))
    rows.append(Row("continuations", [Run("weft", threads, "continuations")], {}, 1.0, ("100 ns", 100)))
    # On one thread, because with more the cost of stealing varies by more than the figure itself.
    rows.append(Row("recording", [Run("weft", 1, "recording")], {}, 1.0, ("60 ns", 60)))
    rows.append(Row("simulation", [Run("weft", 2, "simulation")], {}, 1.15, ("measured frame", 1)))
    rows.append(Row("explore", [Run("weft", 1, "explore")], {}, 1.0, ("200 us", 200)))
    rows.append(Row("game_streaming", [Run("weft", threads, "game_streaming")], {}, 1.1, ("no streaming", 1)))

    # Eight threads a core, against one.
    cores = len(os.sched_getaffinity(0))
    rows += [against_itself(f"crowded_{name}", Run("weft", 8 * cores, name), "uncrowded", Run("weft", cores, name), 1.5)
             for name in ("spawn", "fib", "for_nested", "graph_wavefront")]

    # The same work, put in a way that should cost no more.
    for name, count, baseline, other, target in (("blocking_join", 64, "a Scope", "blocking_spawn", 1.2),
                                                 ("for_wrapped", 16, "unwrapped", "for_mixed", 1.2),
                                                 ("graph_chain_timer", threads, "no timer", "graph_chain", 1.2)):
        rows.append(against_itself(name, Run("weft", count, name), baseline, Run("weft", count, other, for_row=name),
                                   target))
    return rows


def recorded_rows(threads: int, files: Sequence[str]) -> list[Row]:
    def row(name: str, graphs: Sequence[str], target: float | None) -> Row:
        return Row(name, [Run("weft", threads, "recorded", file) for file in graphs],
                   peer_runs(threads, "recorded", graphs), target, ("lower bound", 1))

    if not files:
        return []
    return [row(os.path.basename(file), [file], None) for file in files] + [row("recorded_mean", files, 1.06)]
