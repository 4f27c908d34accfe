"""A short slice of the simulation, held against the figures in expected.txt."""

from pathlib import Path

from manycore.programs import Figures, Programs
from manycore.targets import ROWS

EXPECTED = Path(__file__).with_name("expected.txt")
CORES = 32
SLICE = ["loop_hot", "loop_cold", "spawn_2us", "spawn_shared", "join_1us", "graph_5us", "frame", "data_10us"]
TOLERANCE = 1.15  # A rebuild moves figures by up to 7%, in either direction.


def measure_slice(programs: Programs) -> dict[str, Figures]:
    results = programs.run("weft", CORES, SLICE)
    return {row: results["weft", CORES, row] for row in ROWS if row in SLICE}


def write_expected(programs: Programs) -> None:
    lines = [f"# Row, slowdown and time awake on {CORES} simulated cores. `./dev bench --write-expected` writes this."]
    lines += [f"{row} {slowdown:.2f} {awake:.2f}" for row, (slowdown, awake) in measure_slice(programs).items()]
    EXPECTED.write_text("\n".join(lines) + "\n", encoding="utf-8")


def passes_check(programs: Programs) -> bool:
    lines = [line.split() for line in EXPECTED.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    expected = {row: Figures(float(slowdown), float(awake)) for row, slowdown, awake in lines}
    if set(expected) != set(SLICE):
        print(f"{EXPECTED} has other rows than the slice. Run `./dev bench --write-expected`.")
        return False
    worse = []
    for row, figures in measure_slice(programs).items():
        print(f"{row:13} simulated slowdown {figures.slowdown:5.2f} (expected {expected[row].slowdown:5.2f}),"
              f" awake {figures.awake:5.2f} ({expected[row].awake:5.2f})")
        if any(figure > TOLERANCE * before for figure, before in zip(figures, expected[row], strict=True)):
            worse.append(row)
    if worse:
        print(f"Clearly worse: {', '.join(worse)}. `./dev bench --cores {CORES} --losses --rows {worse[0]}` shows"
              " where the time goes. If it is meant, run `./dev bench --write-expected`.")
    return not worse
