"""Shows gdb the stack of a suspended fiber.

Registers cannot be set in a core file, and are better left alone in a process. So an unwinder tells gdb that the
selected thread's innermost frame was called from where the fiber stopped, and gdb goes on from there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import gdb
import gdb.unwinder

from .memory import WORD, output_of, word_at


@contextmanager
def selection_kept() -> Iterator[None]:
    thread, level = gdb.selected_thread(), gdb.selected_frame().level()
    try:
        yield
    finally:
        thread.switch()
        output_of(f"frame {level}")


def frames() -> Iterator[gdb.Frame]:
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None:
        yield frame
        frame = frame.older()


def register_of(frame: gdb.Frame | gdb.PendingFrame, name: str) -> int:
    return int(frame.read_register(name)) % 2**64


def stack_pointers() -> dict[int, gdb.InferiorThread]:
    """Where each thread is, and where it was before any signal handler, which may have a stack of its own."""
    found = {}
    with selection_kept():
        for thread in gdb.selected_inferior().threads():
            thread.switch()
            was_signalled = True
            for frame, _ in zip(frames(), range(32), strict=False):
                if was_signalled:
                    found[register_of(frame, "sp")] = thread
                was_signalled = frame.type() == gdb.SIGTRAMP_FRAME
    return found


@dataclass
class SwitchFrame:
    """What jump_fcontext leaves on the stack. That differs between versions of Boost, so it is read from the code."""

    offsets: dict[str, int]  # Of registers, from the lowest address.
    size: int

    @staticmethod
    def read() -> "SwitchFrame":
        architecture = gdb.newest_frame().architecture()
        is_x86 = "x86-64" in architecture.name()
        if not is_x86 and "aarch64" not in architecture.name():
            raise gdb.GdbError(f"weft cannot read a fiber's registers on {architecture.name()}.")
        try:
            code = output_of("with disassembly-flavor att -- " * is_x86 + "disassemble jump_fcontext")
        except gdb.error:
            raise gdb.GdbError("There is no symbol jump_fcontext, which says where a fiber's registers are.") from None
        return SwitchFrame._of_x86(code) if is_x86 else SwitchFrame._of_aarch64(code)

    @staticmethod
    def _of_x86(code: str) -> "SwitchFrame":
        saved, top = {"rip": 0}, 0
        for line in re.split(r"mov +%rsp,%rax", code)[0].splitlines():
            if match := re.search(r"lea +(-0x\w+)\(%rsp\),%rsp", line):
                top += int(match[1], 16)
            elif match := re.search(r"mov +%(rbx|rbp|r1[2-5]),(0x\w+)?\(%rsp\)", line):
                saved[match[1]] = top + int(match[2] or "0", 16)
        return SwitchFrame({name: offset - top for name, offset in saved.items()}, WORD - top)

    @staticmethod
    def _of_aarch64(code: str) -> "SwitchFrame":
        saved, size = {}, 0
        for line in re.split(r"mov\s+x4, sp", code)[0].splitlines():
            if match := re.search(r"sub\s+sp, sp, #(\w+)", line):
                size += int(match[1], 0)
            elif match := re.search(r"stp\s+(x\d+), (x\d+), \[sp(?:, #(\w+))?\]", line):
                saved[match[1]] = int(match[3] or "0", 0)
                saved[match[2]] = saved[match[1]] + WORD
        return SwitchFrame({**saved, "pc": saved["x30"]}, size)

    def registers(self, lowest: int) -> dict[str, int]:
        saved = {name: word_at(lowest + offset) for name, offset in self.offsets.items()}
        return {**saved, "rsp" if "rip" in saved else "sp": lowest + self.size}


@dataclass
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


class FiberUnwinder(gdb.unwinder.Unwinder):  # type: ignore[name-defined, misc]  # The stubs lack it.
    def __init__(self) -> None:
        super().__init__("weft fiber")
        self.enabled = False
        self.thread_sp = 0
        self.lowest = 0
        self.registers: dict[str, int] = {}

    def __call__(self, pending_frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        if register_of(pending_frame, "sp") != self.thread_sp:
            return None

        def value(name: str, number: int) -> gdb.Value:
            return gdb.Value(number).cast(pending_frame.read_register(name).type)

        # gdb takes a caller whose frame lies lower for a corrupt stack.
        info = pending_frame.create_unwind_info(FrameId(value("sp", self.lowest), pending_frame.read_register("pc")))
        for name, number in self.registers.items():
            info.add_saved_register(name, value(name, number))
        return info


unwinder = FiberUnwinder()


def levels_from(first: int) -> range:
    """Leaves out what gdb makes up beneath the first function of a fiber."""
    last = first
    for frame in frames():
        if frame.level() >= first:
            if frame.name() == "make_fcontext" or not frame.pc():
                break
            last = frame.level() + 1
    return range(first, last)


@contextmanager
def on_thread(thread: gdb.InferiorThread) -> Iterator[range]:
    """Gives the levels of the stack's frames."""
    with selection_kept():
        thread.switch()
        yield levels_from(0)


@contextmanager
def on_fiber(lowest: int, switch_frame: SwitchFrame) -> Iterator[range]:
    """The same for a fiber that saved its registers at this address."""
    with selection_kept():
        unwinder.thread_sp = register_of(gdb.newest_frame(), "sp")
        unwinder.lowest, unwinder.registers = lowest, switch_frame.registers(lowest)
        unwinder.enabled = True
        try:
            gdb.invalidate_cached_frames()
            # Functions that are inlined where the thread stands come first.
            yield levels_from(next(frame.level() for frame in frames() if frame.type() != gdb.INLINE_FRAME) + 1)
        finally:
            unwinder.enabled = False
            gdb.invalidate_cached_frames()
