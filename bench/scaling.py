#!/usr/bin/env python3
"""Shows how weft and Taskflow scale with the cores, on a simulated machine or on this one."""

import argparse
import sys
from pathlib import Path

from manycore import check
from manycore.chart import chart
from manycore.losses import losses
from manycore.programs import RUNTIMES, Programs, real_cores
from manycore.tables import tables
from manycore.targets import ROWS, TARGET_CORES

CHART_CORES = (2, 4, 8, 16, 32, 64)
MOST_SIMULATED_CORES = 128


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--cores", nargs="*", type=int, default=[], metavar="N",
                        help="default: 16 32 64; with --chart, 2 to 64; with --native, all of this machine's")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, metavar="ROW",
                        help=f"default: all of {', '.join(ROWS)}")
    parser.add_argument("--runtimes", nargs="+", choices=RUNTIMES, default=list(RUNTIMES), help="default: both")
    parser.add_argument("--markdown", action="store_true", help="print the tables as Markdown")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--native", action="store_true", help="run on the real cores")
    mode.add_argument("--chart", type=Path, metavar="FILE.svg", help="also draw slowdown against cores here")
    mode.add_argument("--losses", action="store_true", help="list the source lines where weft loses most time")
    mode.add_argument("--check", action="store_true",
                      help=f"fail if a slice at {check.CORES} cores is clearly worse than {check.EXPECTED.name}")
    mode.add_argument("--write-expected", action="store_true", help="rewrite that file")
    options = parser.parse_args()

    if (options.check or options.write_expected) and (options.cores or options.rows != ROWS):
        parser.error("the check has its own cores and rows")
    most = real_cores() if options.native else MOST_SIMULATED_CORES
    if not all(1 <= cores <= most for cores in options.cores):
        parser.error(f"--cores must be from 1 to {most}")
    if options.chart and not options.chart.parent.is_dir():
        parser.error(f"there is no folder {options.chart.parent}")
    default_cores = (most,) if options.native else CHART_CORES if options.chart else TARGET_CORES
    options.cores = sorted(set(options.cores or default_cores))
    options.rows = [row for row in ROWS if row in options.rows]
    return options


def main() -> None:
    options = parse_options()
    is_weft_alone = options.check or options.write_expected or options.losses
    programs = Programs(["weft"] if is_weft_alone else options.runtimes, simulated=not options.native)
    if options.check:
        sys.exit(0 if check.passes_check(programs) else 1)
    elif options.write_expected:
        check.write_expected(programs)
    elif options.losses:
        for cores in options.cores:
            for row in options.rows:
                print(losses(programs, cores, row), flush=True)
    else:
        results = programs.measure(options.cores, options.rows)
        if not results:
            sys.exit("None of these runtimes can run these rows.")
        print(tables(results, options.cores, options.rows, simulated=programs.simulated, markdown=options.markdown),
              end="")
        if options.chart:
            options.chart.write_text(chart(results, options.cores, options.rows), encoding="utf-8")


if __name__ == "__main__":
    main()
