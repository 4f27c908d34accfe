"""The source lines at which weft loses most time to other cores."""

from pathlib import Path

from manycore.programs import Programs, output_of

INLINED_LEVELS = 4


def source_lines(program: Path, address: str) -> str:
    """Innermost first, without the standard library's."""
    places = output_of("addr2line", "--inlines", "--exe", program, address).splitlines()
    names = [Path(place.partition(" (discriminator")[0]).name for place in places if not place.startswith("/usr")]
    return " < ".join(names[:INLINED_LEVELS])


def losses(programs: Programs, cores: int, row: str) -> str:
    (_, _, slowdown, _), *sites = programs.lines("weft", cores, [row], LOSSES="1")
    lines = [f"{row} on {cores} simulated cores takes {float(slowdown):.2f} times the ideal. Of the time lost:"]
    lines += [f"{float(share):5.0%}  {source_lines(programs.folder / 'on_weft', address)}"
              for _, share, address in sites]
    return "\n".join(lines) + "\n"
