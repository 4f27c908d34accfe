#!/usr/bin/env python3
"""Compares the processor time to compile weft's loop header, and one loop, with the same for oneTBB.
CXX names the compiler."""

import os
import resource
import subprocess
from pathlib import Path
from statistics import median

ROUNDS = 5
INCLUDE = Path(__file__).resolve().parents[1] / "include"
WEFT, TBB = "#include <weft/loops.hpp>\n", "#include <tbb/parallel_for.h>\n"
LOOP = "void clear(float* x, std::size_t n) { %s, [x](std::size_t i) { x[i] = 0; }); }\n"
FILES = {
    "header alone": (WEFT, TBB),
    "with one loop": (WEFT + LOOP % "weft::parallel_for(n", TBB + LOOP % "tbb::parallel_for(std::size_t{0}, n"),
}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_to_compile(source: str) -> float:
    before = children_seconds()
    subprocess.run([os.environ.get("CXX", "g++"), "-std=c++20", "-O2", f"-I{INCLUDE}", "-xc++", "-c", "-",
                    "-o", os.devnull], input=source, text=True, check=True)
    return children_seconds() - before


def main() -> None:
    print("| File          | weft, s | oneTBB, s | Ratio |\n| ------------- | ------- | --------- | ----- |")
    for name, sources in FILES.items():
        rounds = [[seconds_to_compile(source) for source in sources] for _ in range(ROUNDS)]
        weft, tbb = map(median, zip(*rounds, strict=True))
        print(f"| {name:13} | {weft:7.2f} | {tbb:9.2f} | {weft / tbb:5.2f} |")


if __name__ == "__main__":
    main()
