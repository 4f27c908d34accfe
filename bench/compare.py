#!/usr/bin/env python3
"""Times weft beside its peers. Machines drift, so each round runs the runtimes back to back on one workload,
and a row's ratio is the median of the rounds' ratios."""

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, median

import report
from rows import PROGRAMS, RUNTIMES, recorded_rows, standard_rows

RUN_TIMEOUT_SECONDS = 300


def output_of(*command):
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True,
                              timeout=RUN_TIMEOUT_SECONDS).stdout
    except subprocess.SubprocessError as error:
        sys.exit(str(error))


class Programs:
    """The runtimes' programs that were built, and what each can run."""

    def __init__(self, folder, runtimes, threads):
        self.paths, self.units = {}, {}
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

    def unit(self, run):
        """None if the run cannot be made."""
        return self.units.get((run.runtime, run.workload))

    def measure(self, run):
        return float(output_of(self.paths[run.runtime, run.workload], run.threads, run.workload, run.file))


def measure_rounds(programs, rows, rounds):
    """Each run's figure in each round. Rows that need the same run share it."""
    samples = {}
    for index in range(rounds):
        print(f"Round {index + 1} of {rounds}", file=sys.stderr)
        for row in rows:
            runs = [run for runs in (row.weft, *row.others.values()) for run in runs if programs.unit(run)]
            for run in reversed(runs) if index % 2 else runs:
                if len(samples.setdefault(run, [])) == index:
                    samples[run].append(programs.measure(run))
    return samples


def summarise(row, programs, samples):
    def by_round(runs):
        return [geometric_mean(figures) for figures in zip(*(samples.get(run, []) for run in runs))]

    weft = by_round(row.weft)
    others = {runtime: figures for runtime, runs in row.others.items() if (figures := by_round(runs))}
    against, divisors = "", []
    if row.limit:
        against, divisors = row.limit[0], [row.limit[1]] * len(weft)
    elif others:
        best = min(others, key=lambda runtime: median(others[runtime]))
        against, divisors = "uncrowded" if best == "weft" else RUNTIMES[best], others[best]
    ratios = [figure / divisor for figure, divisor in zip(weft, divisors)]

    medians = {runtime: median(figures) for runtime, figures in {**others, "weft": weft}.items() if figures}
    units = (programs.unit(runs[0]) for runs in (row.weft, *row.others.values()))
    return report.Result(row.name, next(filter(None, units), ""), medians, against,
                         median(ratios) if ratios else None, row.target)


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_options():
    names = [row.name for row in standard_rows(1)]
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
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


def main():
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
