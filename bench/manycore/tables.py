"""The results as two tables: the slowdown, and the time awake."""

from collections.abc import Sequence

from manycore.programs import Results
from manycore.targets import TARGET_CORES, target_of
from report import markdown_table, padded


def cell(results: Results, cores: int, row: str, figure: str) -> str:
    forms = {"weft": "{:.2f}", "taskflow": "({:.2f})"}
    return " ".join(form.format(getattr(results[runtime, cores, row], figure))
                    for runtime, form in forms.items() if (runtime, cores, row) in results)


def target_cells(results: Results, core_counts: Sequence[int], row: str) -> list[str]:
    targets = {cores: target for cores in core_counts if (target := target_of(row, cores))}
    missed = [str(cores) for cores, target in targets.items()
              if (figures := results.get(("weft", cores, row))) and round(figures.slowdown, 2) > target]
    return [" / ".join(f"{target:.2f}" for target in targets.values()), ", ".join(missed)]


def tables(results: Results, core_counts: Sequence[int], rows: Sequence[str], *, simulated: bool,
           markdown: bool) -> str:
    def lines_of(figure: str) -> list[list[str]]:
        head = ["Row", *(f"{cores} {'simulated' if simulated else 'real'} cores" for cores in core_counts)]
        form = "`{}`" if markdown else "{}"
        return [head] + [[form.format(row), *(cell(results, n, row, figure) for n in core_counts)] for row in rows]

    def text_of(lines: list[list[str]]) -> str:
        return markdown_table(lines) if markdown else "".join("  ".join(line).rstrip() + "\n" for line in padded(lines))

    slowdown = lines_of("slowdown")
    if targeted := [str(cores) for cores in core_counts if cores in TARGET_CORES]:
        slowdown[0] += [f"Target at {' / '.join(targeted)}", "Missed at"]
        for line, row in zip(slowdown[1:], rows, strict=True):
            line += target_cells(results, core_counts, row)
    kind = "Simulated" if simulated else "Measured"
    return (f"{kind} time over the least that any scheduler could take; 1.00 is ideal. Taskflow is in brackets.\n\n"
            f"{text_of(slowdown)}\n"
            f"{kind} time that cores were awake, over the time that they worked.\n\n{text_of(lines_of('awake'))}")
