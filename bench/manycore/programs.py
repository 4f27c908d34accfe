"""Builds the runtimes' programs for one machine, and runs them."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
RUNTIMES = {"weft": "weft", "taskflow": "Taskflow"}
NATIVE_ROUNDS = 7
RUN_TIMEOUT_SECONDS = 3600


class Figures(NamedTuple):
    """As in measure.hpp."""
    slowdown: float
    awake: float


# By runtime, cores and row. A runtime may lack a row.
Results = dict[tuple[str, int, str], Figures]


def real_cores() -> int:
    return len(os.sched_getaffinity(0))


def output_of(*command: str | Path, folder: Path = ROOT, environment: dict[str, str] | None = None) -> str:
    try:
        return subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True,
                              timeout=RUN_TIMEOUT_SECONDS).stdout
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.stdout}{error}")
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(str(error))


class Programs:
    def __init__(self, runtimes: Sequence[str], *, simulated: bool) -> None:
        self.simulated = simulated
        build = ROOT / "build" / ("manycore" if simulated else "manycore-native")
        self.folder = build / "bin"
        print(f"Building in {build}", file=sys.stderr)
        output_of("cmake", "-S", Path(__file__).parent, "-B", build, "-G", "Ninja", f"-DSIMULATED={simulated}",
                  "-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG",
                  "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON", f"-DCMAKE_PREFIX_PATH={ROOT / '.deps/prefix'}")
        targets = output_of("cmake", "--build", build, "--target", "help")
        self.runtimes = [runtime for runtime in runtimes if f"on_{runtime}:" in targets]
        for runtime in set(runtimes) - set(self.runtimes):
            print(f"{RUNTIMES[runtime]} is not installed, so it is left out.", file=sys.stderr)
        output_of("cmake", "--build", build, "--target", "machine", *(f"on_{name}" for name in self.runtimes))

    def lines(self, runtime: str, cores: int, rows: Sequence[str], **settings: str) -> list[list[str]]:
        """The words of each line of one run's output."""
        # With no address randomisation, and the same strings on the stack, the same data share a cache line.
        launcher = [shutil.which("setarch") or "setarch", "-R"] if self.simulated else []
        output = output_of(*launcher, f"./on_{runtime}", *rows, folder=self.folder,
                           environment={"CORES": str(cores), **settings})
        return [line.split() for line in output.splitlines()]

    def run(self, runtime: str, cores: int, rows: Sequence[str]) -> Results:
        sys.stderr.write(f"Running {RUNTIMES[runtime]} on {cores} {'simulated' if self.simulated else 'real'} cores\n")
        return {(runtime, cores, row): Figures(float(slowdown), float(awake))
                for _, row, slowdown, awake in self.lines(runtime, cores, rows)}

    def measure(self, core_counts: Sequence[int], rows: Sequence[str]) -> Results:
        """Simulated runs are repeatable, and go side by side. Real ones take turns, and give their medians."""
        rounds, at_once = (1, real_cores()) if self.simulated else (NATIVE_ROUNDS, 1)
        runs = [(runtime, cores) for cores in sorted(core_counts, reverse=True) for runtime in self.runtimes]
        samples: dict[tuple[str, int, str], list[Figures]] = {}
        with ThreadPoolExecutor(at_once) as pool:
            for results in pool.map(lambda run: self.run(run[0], run[1], rows), runs * rounds):
                for key, figures in results.items():
                    samples.setdefault(key, []).append(figures)
        return {key: Figures(median(each.slowdown for each in figures), median(each.awake for each in figures))
                for key, figures in samples.items()}
