"""Turns the C++ blocks of Markdown pages into source files: extract.py OUTPUT_FOLDER PAGE...

  ```cpp              With `int main(`: a whole program, compiled as it stands and run. It must exit with 0.
                      Otherwise: statements, compiled as the body of a function of their own, and not run.
  ```cpp file-scope   Functions, types and variables, which the later blocks of the page can use.
  <!-- cpp            The same, but hidden from the reader: declare here what the examples take for granted.
  -->                 Nothing is linked, so a declaration is enough.
  ```c, <!-- c        C99: a whole program as above, or else file-scope code, which sees <weft/weft.h>.

All but the programs see <weft/weft.hpp>, the headers in PRELUDE, std::chrono's literals and whatever they
include themselves. Blocks that mention Jolt or EnTT are compiled apart from the others, and only where that is
installed. What is not meant to compile, such as a synopsis, goes in a ```text block.

Prints the files that it wrote, as a CMake list.
"""

import re
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

PRELUDE = ["weft/weft.hpp", "algorithm", "array", "atomic", "chrono", "cstdio", "fstream", "functional",
           "iostream", "memory", "mutex", "shared_mutex", "span", "string", "thread", "vector"]
BLOCK = re.compile(r"^ *(?:```(?:cpp|c\+\+)(?P<tag>.*)|<!-- cpp *)\n(?P<code>(?s:.*?))^ *(?:```|-->)", re.M)
C_BLOCK = re.compile(r"^(?:```c|<!-- c *)\n(?P<code>(?s:.*?))^(?:```|-->)", re.M)
ADAPTERS = {"_jolt": r"JPH::|Jolt/|jolt\.hpp|JoltJobSystem", "_entt": r"entt::|entt\.hpp|Entt|parallel_each"}
INCLUDE = re.compile(r"^#include .*", re.M)


def extract(pages: Iterable[Path]) -> dict[str, str]:
    """The source files' texts, by name."""
    programs: dict[str, str] = {}
    fragments: dict[str, list[str]] = {}
    for page in pages:
        text = page.read_text(encoding="utf-8")
        page_name = re.sub(r"\W", "_", page.stem)
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start("code")) + 1
            tag = "file-scope" if block["tag"] is None else block["tag"].strip()
            if tag not in ("", "file-scope"):
                sys.exit(f"{page}:{line - 1}: unknown kind of block: {tag}")
            code = f'#line {line} "{page.as_posix()}"\n{textwrap.dedent(block["code"])}'
            suffix = next((name for name, words in ADAPTERS.items() if re.search(words, code)), "")
            if "int main(" in code:
                programs[f"program_{page_name}_{line}{suffix}"] = code
                continue
            if not tag:
                code = f"void example_{line}() {{\n{code}}}\n"
            fragments.setdefault(f"fragments{suffix}", []).append(f"namespace {page_name}_page {{\n{code}}}\n")
    return programs | {name: join_fragments("".join(parts)) for name, parts in fragments.items()}


def extract_c(page: Path) -> dict[str, str]:
    text = page.read_text(encoding="utf-8")
    sources: dict[str, str] = {}
    for block in C_BLOCK.finditer(text):
        line = text.count("\n", 0, block.start("code")) + 1
        name = f"program_{page.stem}_{line}" if "int main(" in block["code"] else f"fragments_{page.stem}"
        start = sources.get(name, "" if name.startswith("program") else "#include <weft/weft.h>\n")
        sources[name] = f'{start}#line {line} "{page.as_posix()}"\n{block["code"]}'
    return sources


def join_fragments(code: str) -> str:
    includes = [f"#include <{header}>" for header in PRELUDE] + INCLUDE.findall(code)
    return "\n".join([*includes, "using namespace std::chrono_literals;", INCLUDE.sub("", code)])


def main(folder: Path, *pages: Path) -> None:
    sources = {folder / f"{name}.cpp": code for name, code in extract(pages).items()}
    sources |= {folder / f"{name}.c": code for page in pages for name, code in extract_c(page).items()}
    for path, code in sources.items():
        if not path.exists() or path.read_text(encoding="utf-8") != code:  # Spares a rebuild.
            path.write_text(code, encoding="utf-8")
    print(";".join(path.as_posix() for path in sources), end="")


main(*map(Path, sys.argv[1:]))
