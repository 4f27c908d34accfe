"""Reads weft's records by the table in layout.cpp."""

import functools
import itertools
import json
import re
import struct
from collections.abc import Iterator

import gdb

WORD = 8
PAGE = 4096
LONGEST_TEXT = 4096


# For each read, gdb searches all the sections of a core: two for each fiber.
@functools.lru_cache(maxsize=4096)
def page(number: int) -> bytes:
    """Empty unless all of it can be read. What a core leaves to the program's file may end within a page."""
    try:
        return bytes(gdb.selected_inferior().read_memory(number * PAGE, PAGE))
    except gdb.MemoryError:
        return b""


def read(address: int, size: int) -> bytes:
    number, offset = divmod(address, PAGE)
    data = page(number)[offset:offset + size]
    return data if len(data) == size else bytes(gdb.selected_inferior().read_memory(address, size))


def word_at(address: int, size: int = WORD) -> int:
    return int.from_bytes(read(address, size), "little")


def items_of(vector: int, size: int) -> range:
    """The addresses of a std::vector's items, which have that size."""
    return range(word_at(vector), word_at(vector + WORD), size)


def text_at(address: int) -> str:
    """A C string. What follows it may not be readable."""
    text = bytearray()
    while len(text) < LONGEST_TEXT and (byte := read(address + len(text), 1)) != b"\0":
        text += byte
    return text.decode(errors="replace")


def quoted(text: str) -> str:
    """On one line, with nothing that a terminal would act on."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1]
                   for letter in json.dumps(text, ensure_ascii=False))


def output_of(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


def symbol_at(address: int) -> str:
    """Empty if there is none."""
    match = re.match(r"(.*?)( \+ \d+)? in section ", output_of(f"info symbol {address:#x}"))
    return match[1] if match else ""


class Memory:
    """Fields go by the names in the table, such as "Fiber.current"."""

    def __init__(self) -> None:
        page.cache_clear()
        if gdb.selected_thread() is None:
            raise gdb.GdbError("There is no process or core file.")
        try:
            table = int(gdb.parse_and_eval("&weft_debug_layout").cast(gdb.lookup_type("long")))
        except gdb.error:
            raise gdb.GdbError("There is no symbol weft_debug_layout: the program does not use weft, or it links weft "
                               "statically and is stripped.") from None
        self._facts: dict[str, tuple[int, int]] = {}
        self._enums: dict[str, list[str]] = {}
        for address in itertools.count(table, 3 * WORD):
            name, value, size = struct.unpack("<3Q", read(address, 3 * WORD))
            if not name:
                break
            self._facts[text_at(name)] = value, size

    def _fact(self, name: str) -> tuple[int, int]:
        if name not in self._facts:
            raise gdb.GdbError(f"This weft has no {name}. Use the script that was installed with it.")
        return self._facts[name]

    def __getitem__(self, name: str) -> int:
        """A constant, an address, or a field's offset."""
        return self._fact(name)[0]

    def get(self, record: int, field: str) -> int:
        offset, size = self._fact(field)
        return word_at(record + offset, size)

    def name(self, record: int, field: str) -> str:
        """A user's name in quotes, or nothing. It may be in a plugin that has been unloaded."""
        address = self.get(record, field)
        try:
            return quoted(text_at(address)) if address else ""
        except gdb.MemoryError:
            return f"<name at {address:#x}>"

    def string(self, address: int) -> str:
        """A std::string in quotes, or nothing if its layout is unknown."""
        if "libc++ strings" in self._facts:
            is_long = word_at(address, 1) & 1  # A short one follows its size.
            return quoted(text_at(word_at(address + 2 * WORD) if is_long else address + 1))
        return quoted(text_at(word_at(address))) if "libstdc++ strings" in self._facts else ""

    def label(self, name: int) -> str:
        """A weft::Name: its text, or else its file and line."""
        if self.enumerator("Name::Kind", self.get(name, "Name.kind")) != "site":
            return self.name(name, "Name.value")
        site = self.get(name, "Name.value")
        try:
            # What __builtin_source_location gives, in g++ and clang: the file, the function and the line.
            file, line = text_at(word_at(site)), word_at(site + 2 * WORD, 4)
        except gdb.MemoryError:
            return ""
        return f"{quoted(file.rpartition('/')[2])[1:-1]}:{line}"

    def job_name(self, name: int, origin: int) -> str:
        """With the job that submitted it, if it has no name of its own, and with its Group."""
        text = self.label(name) or "(unnamed)"
        if not text.startswith('"') and (parent := self.label(origin + self["Origin.parent"])):
            text += f" from {parent}"
        if group := self.get(origin, "Origin.group"):
            text += f" in group {self.label(group + self['GroupState.name'])}".rstrip()
        return text

    def name_of(self, record: int, kind: str) -> str:
        """The same, for a record that has both."""
        return self.job_name(record + self[f"{kind}.name"], record + self[f"{kind}.origin"])

    def enumerator(self, enum: str, value: int) -> str:
        if enum not in self._enums:
            listed = text_at(self[f"enum {enum}"]).partition("Values = ")[2]
            self._enums[enum] = [re.findall(r"\w+", item)[-1] for item in listed.split(", ")]
        return self._enums[enum][value] if value < len(self._enums[enum]) else str(value)

    def elements(self, record: int, array: str, element: str) -> range:
        offset, size = self._fact(array)
        return range(record + offset, record + offset + size, self[f"sizeof {element}"])

    def chain(self, first: int, link: str) -> Iterator[int]:
        """Ends at null or where it has been: a list may be circular, or stopped in the middle of a change."""
        seen = {0}
        while first not in seen:
            seen.add(first)
            yield first
            first = self.get(first, link)

    def queue_value(self, queue: int) -> int:
        word = read(queue + self["WaitQueue.word"], WORD)
        return int.from_bytes(word, "little", signed=True) // self["queue unit"]

    def outcome(self, completion: int) -> str:
        state = self.queue_value(completion + self["Completion.state"])
        return self.enumerator("Outcome", state & self["outcome mask"])

    def kind(self, completion: int) -> str:
        return self.enumerator("Completion::Kind", self.get(completion, "Completion.kind"))
