"""Simulated slowdown against cores as an SVG, with a panel for each row. Both axes are logarithmic."""

from collections.abc import Sequence
from math import ceil, log2

from manycore.programs import RUNTIMES, Results
from manycore.targets import target_of
from report import CHART_STYLE

WIDTH, HEADER, FOOTER, MOST_COLUMNS = 880, 74, 22, 5
LINE_STYLE = """<style>
.weft { stroke: #4c8fd0; fill: #4c8fd0 } .taskflow { stroke: #dd8425; fill: #dd8425 }
polyline.weft, polyline.taskflow { fill: none; stroke-width: 2 } polyline.taskflow { stroke-dasharray: 5 3 }
.title { font-size: 15px; font-weight: bold } .name { font-weight: bold } .tick { font-size: 10px }
</style>"""


def curve(runtime: str, points: Sequence[tuple[float, float]]) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    dots = "".join(f'<circle class="{runtime}" cx="{x:.1f}" cy="{y:.1f}" r="2"/>' for x, y in points)
    return f'<polyline class="{runtime}" points="{path}"/>{dots}'


def panel(results: Results, core_counts: Sequence[int], row: str, width: int, height: int) -> list[str]:
    left, right, top, bottom = 36, width - 14, 26, height - 24
    highest = max(figures.slowdown for figures in results.values())
    doublings = max(ceil(log2(highest)), 2)

    def x_of(cores: int) -> float:
        return left + (right - left) * log2(cores / core_counts[0]) / (log2(core_counts[-1] / core_counts[0]) or 1)

    def y_of(slowdown: float) -> float:
        return bottom - (bottom - top) * log2(slowdown) / doublings

    parts = [f'<text class="name" x="{left}" y="{top - 9}">{row}</text>']
    for power in range(doublings + 1):
        y = y_of(2**power)
        parts.append(f'<path class="{"grid" if power else "level"}" d="M{left} {y:.1f}H{right}"/>'
                     f'<text class="tick" x="{left - 5}" y="{y + 3:.1f}" text-anchor="end">{2**power}×</text>')
    for cores in core_counts:
        parts.append(f'<text class="tick" x="{x_of(cores):.1f}" y="{bottom + 14}" text-anchor="middle">{cores}</text>')
        if target := target_of(row, cores):
            parts.append(f'<path class="target" d="M{x_of(cores) - 5:.1f} {y_of(target):.1f}h10"/>')
    for runtime in reversed(RUNTIMES):
        parts.append(curve(runtime, [(x_of(cores), y_of(results[runtime, cores, row].slowdown))
                                     for cores in core_counts if (runtime, cores, row) in results]))
    return parts


def chart(results: Results, core_counts: Sequence[int], rows: Sequence[str]) -> str:
    columns = min(len(rows), MOST_COLUMNS)
    panel_width, panel_height = WIDTH // columns, 170 if columns > 2 else 300
    height = HEADER + ceil(len(rows) / columns) * panel_height + FOOTER
    title = "Simulated slowdown against cores"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">',
        f"<title>{title}</title>", CHART_STYLE, LINE_STYLE,
        '<rect class="paper" width="100%" height="100%" rx="6"/>',
        f'<text class="title" x="12" y="24">{title}</text>',
        '<text x="12" y="43">Time over the least that any scheduler could take; 1× is ideal. '
        "From a model of a many-core machine, not from real hardware.</text>",
        '<path class="target" d="M14 60h10"/><text x="30" y="64">weft\'s target</text>',
        f'<text x="{WIDTH // 2}" y="{height - 10}" text-anchor="middle">Simulated cores</text>',
    ]
    for index, (runtime, name) in enumerate(RUNTIMES.items()):
        x = 130 + 84 * index
        parts.append(f'{curve(runtime, [(x, 60), (x + 24, 60)])}<text x="{x + 32}" y="64">{name}</text>')
    for index, row in enumerate(rows):
        x, y = index % columns * panel_width, HEADER + index // columns * panel_height
        parts += [f'<g transform="translate({x} {y})">', *panel(results, core_counts, row, panel_width, panel_height),
                  "</g>"]
    return "\n".join(parts) + "\n</svg>\n"
