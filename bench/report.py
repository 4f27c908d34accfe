"""Results as a table and as a chart."""

from dataclasses import dataclass
from html import escape

from rows import RUNTIMES


@dataclass
class Result:
    name: str
    unit: str
    medians: dict[str, float]  # By runtime.
    against: str
    ratio: float | None
    target: float | None

    def verdict(self):
        if self.ratio is None or self.target is None:
            return ""
        return "met" if self.ratio <= self.target else "missed"


def number(value, style):
    return "" if value is None else format(value, style)


def table(results):
    """Markdown, padded so that it also reads well in a terminal."""
    lines = [["Workload", "Unit", *RUNTIMES.values(), "Against", "Ratio", "Target", "Result"]]
    for result in results:
        medians = [number(result.medians.get(runtime), ".4g") for runtime in RUNTIMES]
        lines.append([result.name.replace("|", r"\|"), result.unit, *medians, result.against,
                      number(result.ratio, ".3f"), number(result.target, ".2f"), result.verdict()])
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def chart(results):
    """An SVG with one bar a row, and a tick at its target. A bar is cut off at a ratio of 2."""
    results = [result for result in results if result.verdict()]
    left, top, step, scale = 180, 52, 20, 220
    bottom = top + step * len(results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + 2 * scale + 150}" height="{bottom + 12}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="20">weft\'s time over its rival\'s. Shorter is better; a tick marks the target, '
        'and orange a miss.</text>',
    ]
    for ratio in (0, 0.5, 1, 1.5, 2):
        x = left + ratio * scale
        parts.append(f'<path d="M{x:g} {top - 4}V{bottom}" stroke="{"#777" if ratio == 1 else "#e4e4e4"}"/>'
                     f'<text x="{x:g}" y="{top - 9}" text-anchor="middle">{ratio}</text>')
    for index, result in enumerate(results):
        y = top + index * step
        colour = "#3274b5" if result.verdict() == "met" else "#e08a2b"
        parts.append(
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{escape(result.name)}</text>'
            f'<rect x="{left}" y="{y + 3}" width="{min(result.ratio, 2) * scale:.1f}" height="12" fill="{colour}"/>'
            f'<path d="M{left + result.target * scale:.1f} {y + 1}v16" stroke="#222" stroke-width="2"/>'
            f'<text x="{left + 2 * scale + 10}" y="{y + 13}">{result.ratio:.2f} × {result.against}</text>')
    return "\n".join(parts) + "\n</svg>\n"
