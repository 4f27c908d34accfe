"""Pretty-printers for JobHandle, Future and Promise. Only a future's value needs debug information."""

import re
from collections.abc import Iterator

import gdb
import gdb.printing

from .memory import Memory


def find_member(value: gdb.Value, *names: str) -> gdb.Value | None:
    """Looks in bases and members too, depth first."""
    kind = value.type.strip_typedefs()
    for member in kind.fields() if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) else []:
        if member.name in names:
            return value[member]
        if hasattr(member, "bitpos") and (found := find_member(value[member], *names)) is not None:  # Not static.
            return found
    return None


class HandlePrinter:
    def __init__(self, value: gdb.Value) -> None:
        self._memory = Memory()
        self._type = str(value.type.strip_typedefs().tag)
        self._reference = find_member(value, "job_", "state_")
        record = None if self._reference is None else find_member(self._reference, "object_")
        if record is None:
            raise gdb.GdbError("The type has no debug information.")
        self._record = int(record)
        self._outcome = self._memory.outcome(self._record) if self._record else "empty"

    def to_string(self) -> str:
        memory, record = self._memory, self._record
        name = record and memory.label(record + memory["Completion.name"])
        text = f"{self._type} {name}: {self._outcome}" if name else f"{self._type}: {self._outcome}"
        fault = self._outcome == "failed" and memory.get(record, "Completion.fault")
        if fault and (why := memory.string(fault + memory["Fault.text"])):
            return f"{text} with {why}"
        if self._outcome == "pending" and (unmet := memory.get(record, "Completion.unmet")):
            return f"{text}, behind {unmet} {'dependency' if unmet == 1 else 'dependencies'}"
        return text

    def children(self) -> Iterator[tuple[str, gdb.Value | str]]:
        if self._outcome != "done" or self._reference is None or re.search(r"JobHandle$|<void>$", self._type):
            return
        state_type = self._reference.type.strip_typedefs().template_argument(0)
        members = {member.name: member for member in state_type.strip_typedefs().fields()}
        if "value" not in members:
            return
        state = gdb.Value(self._record).cast(state_type.pointer()).dereference()
        if find_member(state["moved"], "_M_i", "__a_value"):
            yield "value", "<moved out>"
        elif find_member(state["value"], "_M_engaged", "__engaged_"):
            value = find_member(state["value"], "_M_value", "__val_")  # Of libstdc++'s optional, and libc++'s.
            yield "value", state["value"] if value is None else value


class Printers(gdb.printing.PrettyPrinter):
    def __call__(self, value: gdb.Value) -> HandlePrinter | None:
        tag = value.type.strip_typedefs().tag
        if not re.fullmatch(r"weft::(JobHandle|(Future|Promise)<.*>)", tag or ""):
            return None
        try:
            return HandlePrinter(value)
        except (gdb.error, gdb.GdbError):
            return None  # Such as a variable that has yet to be initialised. gdb prints its members.


def register() -> None:
    gdb.printing.register_pretty_printer(None, Printers("weft"), replace=True)
