"""Results as a table and as a chart."""

from dataclasses import dataclass
from html import escape

from rows import RUNTIMES

LONGEST_BAR = 2

# The chart paints its own background, so it stays readable on a page whose theme differs from the system's.
CHART_STYLE = """<style>
text { font: 12px sans-serif; fill: #1f2328 }
.paper { fill: #fff } .grid { stroke: #e1e4e8 } .level { stroke: #818b98 }
.met { fill: #4c8fd0 } .missed { fill: #dd8425 } .target { stroke: #1f2328; stroke-width: 2 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .paper { fill: #0d1117 } .grid { stroke: #30363d } .target { stroke: #e6edf3 }
}
</style>"""


@dataclass
class Result:
    name: str
    unit: str
    medians: dict[str, float]  # By runtime.
    against: str
    ratio: float | None
    target: float | None

    def verdict(self) -> str:
        if self.ratio is None or self.target is None:
            return ""
        return "met" if self.ratio <= self.target else "missed"


def number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def padded(lines: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [list(map(str.ljust, line, widths)) for line in lines]


def markdown_table(lines: list[list[str]]) -> str:
    """Padded, so that it also reads well in a terminal."""
    head, *body = padded(lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in (head, ["-" * len(cell) for cell in head], *body))


def table(results: list[Result]) -> str:
    lines = [["Workload", "Unit", *RUNTIMES.values(), "Against", "Ratio", "Target", "Result"]]
    for result in results:
        medians = [number(result.medians.get(runtime), ".4g") for runtime in RUNTIMES]
        lines.append([result.name.replace("|", r"\|"), result.unit, *medians, result.against,
                      number(result.ratio, ".3f"), number(result.target, ".2f"), result.verdict()])
    return markdown_table(lines)


def chart(results: list[Result]) -> str:
    """An SVG with one bar a row, and a tick at its target. A bar that is cut off ends in a point."""
    results = [result for result in results if result.verdict()]
    left = 24 + 7 * max((len(result.name) for result in results), default=0)
    top, step, scale = 52, 20, 220
    right, bottom = left + LONGEST_BAR * scale, top + step * len(results)
    width, height = right + 280, bottom + 12

    def x_of(ratio: float) -> float:
        return round(left + min(ratio, LONGEST_BAR) * scale, 1)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">',
        "<title>weft's ratio and target on each workload</title>",
        CHART_STYLE,
        '<rect class="paper" width="100%" height="100%" rx="6"/>',
        '<text x="12" y="20">weft\'s time over its rival\'s. Shorter is better; a tick marks the target, '
        'and orange a miss.</text>',
    ]
    for ratio in (0, 0.5, 1, 1.5, 2):
        parts.append(f'<path class="{"level" if ratio == 1 else "grid"}" d="M{x_of(ratio)} {top - 4}V{bottom}"/>'
                     f'<text x="{x_of(ratio)}" y="{top - 9}" text-anchor="middle">{ratio}</text>')
    for index, result in enumerate(results):
        assert result.ratio is not None and result.target is not None  # It has a verdict.
        y = top + index * step
        end = "l8 6l-8 6" if result.ratio > LONGEST_BAR else "v12"
        note = f"{result.ratio:.3f} × {result.against}, target {result.target:.2f}, {result.verdict()}"
        parts.append(
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(result.name)}</text>'
            f'<path class="{result.verdict()}" d="M{left} {y + 3}H{x_of(result.ratio)}{end}H{left}z"/>'
            f'<path class="target" d="M{x_of(result.target)} {y + 1}v16"/>'
            f'<text x="{right + 14}" y="{y + 13}">{escape(note)}</text>')
    return "\n".join(parts) + "\n</svg>\n"
