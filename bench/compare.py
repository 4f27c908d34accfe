#!/usr/bin/env python3
"""Times weft beside its peers. Machines drift, so each round runs the runtimes back to back on one workload,
and a row's ratio is the median of the rounds' ratios."""

import argparse
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean, median

import report
from rows import PROGRAMS, RUNTIMES, Row, Run, recorded_rows, standard_rows

RUN_TIMEOUT_SECONDS = 300


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True,
                              timeout=RUN_TIMEOUT_SECONDS).stdout
    except subprocess.SubprocessError as error:
        sys.exit(str(error))


class Programs:
    """The runtimes' programs that were built, and what each can run."""

    def __init__(self, folder: Path, runtimes: Iterable[str], threads: int) -> None:
        self.paths: dict[tuple[str, str], Path] = {}
        self.units: dict[tuple[str, str], str] = {}
        for runtime in runtimes:
            for program in PROGRAMS.get(runtime, [runtime]):
                path = folder / f"bench_{program}"
                if not path.exists():
                    print(f"{path} was not built, so its workloads are left out.", file=sys.stderr)
                    continue
                for line in output_of(path, threads).splitlines():
                    workload, unit = line.split()
                    self.paths[runtime, workload] = path
                    self.units[runtime, workload] = unit

    def unit(self, run: Run) -> str | None:
        """None if the run cannot be made."""
        return self.units.get((run.runtime, run.workload))

    def measure(self, run: Run) -> float:
        return float(output_of(self.paths[run.runtime, run.workload], run.threads, run.workload, run.file))


def measure_rounds(programs: Programs, rows: list[Row], rounds: int) -> dict[Run, list[float]]:
    """Each run's figure in each round. Rows that need the same run share it."""
    samples: dict[Run, list[float]] = {}
    for index in range(rounds):
        print(f"Round {index + 1} of {rounds}", file=sys.stderr)
        for row in rows:
            runs = [run for runs in (row.weft, *row.others.values()) for run in runs if programs.unit(run)]
            for run in reversed(runs) if index % 2 else runs:
                if len(samples.setdefault(run, [])) == index:
                    samples[run].append(programs.measure(run))
    return samples


def summarise(row: Row, programs: Programs, samples: dict[Run, list[float]]) -> report.Result:
    def by_round(runs: list[Run]) -> list[float]:
        return [geometric_mean(figures) for figures in zip(*(samples.get(run, []) for run in runs), strict=False)]

    weft = by_round(row.weft)
    others = {runtime: figures for runtime, runs in row.others.items() if (figures := by_round(runs))}
    against, divisors = "", []
    if row.limit:
        against, divisors = row.limit[0], [row.limit[1]] * len(weft)
    elif others:
        best = min(others, key=lambda runtime: median(others[runtime]))
        against, divisors = row.baseline or RUNTIMES[best], others[best]
    ratios = [figure / divisor for figure, divisor in zip(weft, divisors, strict=False)]

    medians = {runtime: median(figures) for runtime, figures in {**others, "weft": weft}.items() if figures}
    units = (programs.unit(runs[0]) for runs in (row.weft, *row.others.values()))
    return report.Result(row.name, next(filter(None, units), ""), medians, against,
                         median(ratios) if ratios else None, row.target)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    names = [row.name for row in standard_rows(1)]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__,
                                     epilog="For scaling with the cores, see `./dev bench --cores --help`.")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"default: all of {', '.join(names)}")
    parser.add_argument("--rounds", type=positive, default=7, help="default: 7")
    parser.add_argument("--threads", type=positive, default=2, help="executing threads a runtime (default: 2)")
    parser.add_argument("--runtimes", nargs="+", choices=RUNTIMES, default=RUNTIMES, help="default: all")
    parser.add_argument("--graphs", nargs="+", default=[], metavar="FILE",
                        help="recorded graphs, as in bench/harness/recording.hpp. Alone, this runs nothing else")
    parser.add_argument("--all", action="store_true", help="run every workload as well as the graphs")
    parser.add_argument("--markdown", type=Path, metavar="FILE", help="also write the table here")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw each row's ratio and target here")
    parser.add_argument("--programs", type=Path, default=Path(__file__).resolve().parents[1] / "build/release/bin",
                        metavar="FOLDER", help="where the programs are (default: build/release/bin)")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(names):
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    if options.all or not (options.workloads or options.graphs):
        options.workloads = names
    return options


def main() -> None:
    options = parse_options()
    programs = Programs(options.programs, options.runtimes, options.threads)
    rows = [row for row in standard_rows(options.threads) if row.name in options.workloads]
    rows += recorded_rows(options.threads, options.graphs)
    samples = measure_rounds(programs, rows, options.rounds)
    results = [summarise(row, programs, samples) for row in rows]

    text = report.table(results) if results else ""
    print(text, end="", flush=True)

    if options.markdown:
        options.markdown.write_text(text, encoding="utf-8")
    if options.chart:
        options.chart.write_text(report.chart(results), encoding="utf-8")


if __name__ == "__main__":
    main()
