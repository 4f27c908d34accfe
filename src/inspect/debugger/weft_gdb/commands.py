"""The `weft` commands."""

import itertools
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cached_property

import gdb
import gdb.unwinder

from . import stacks
from .jobs import Census, Job
from .memory import Memory, output_of, symbol_at, word_at

WIDEST_COLUMN = 44


class Inspection:
    """The program as one command sees it."""

    def __init__(self) -> None:
        self.memory = Memory()
        self.census = Census(self.memory)

    def select(self, pattern: str) -> list[Job]:
        jobs = self.census.jobs
        if pattern.isdecimal():
            if not 1 <= int(pattern) <= len(jobs):
                raise gdb.GdbError(f"There is no job {pattern}. `weft jobs` lists them.")
            return [jobs[int(pattern) - 1]]
        try:
            matcher = re.compile(pattern)
        except re.error as error:
            raise gdb.GdbError(f"{pattern} is no regular expression: {error}.") from None
        found = [job for job in jobs if matcher.search(job.name) or matcher.fullmatch(job.state)]
        if pattern and not found:
            raise gdb.GdbError(f"No job's name or state matches {pattern}.")
        return found

    @cached_property
    def _switch_frame(self) -> stacks.SwitchFrame:
        return stacks.SwitchFrame.read()

    def stack_of(self, job: Job) -> AbstractContextManager[range]:
        if job.thread is not None:
            return stacks.on_thread(job.thread)
        if job.registers:
            return stacks.on_fiber(job.registers, self._switch_frame)
        raise gdb.GdbError(f"Job {job} is {job.state}, and has no stack.")

    def coroutines_on(self, stack: int) -> Iterator[str]:
        """Innermost first. A coroutine's frame begins with the function that resumes it."""
        memory = self.memory
        while stack:
            for call in memory.chain(memory.get(stack, "CoroutineStack.innermost"), "Call.caller"):
                frame = memory.get(call, "Call.frame")
                function = re.split(r"\((?!anonymous|\))", symbol_at(word_at(frame)))[0]
                yield f"{function or '??'}, with its frame at {frame:#x}"
            fork = memory.get(stack, "CoroutineStack.fork")
            stack = fork and memory.get(fork, "Fork.parent")


def folded(jobs: list[Job]) -> Iterator[tuple[str, str, str, str]]:
    """Consecutive jobs that are alike share a row."""
    for cells, group in itertools.groupby(jobs, lambda job: (job.state, job.name, job.detail)):
        for _, run in itertools.groupby(enumerate(group), lambda item: item[1].number - item[0]):
            first, *rest = (job.number for _, job in run)
            yield f"{first}-{rest[-1]}" if rest else str(first), *cells


def is_internal(frame: gdb.Frame) -> bool:
    """Without debug information a template may have the user's code inlined, so it does not count."""
    if (source := frame.find_sal().symtab) and "weft/detail/" in source.filename:
        return True
    if frame.name() is None:
        return "/libweft" in (gdb.solib_name(int(frame.pc())) or "")
    return re.match(r"weft::detail::[^<]*(\(|$)", frame.name() or "") is not None


def backtrace(levels: range, is_full: bool, shows_all: bool) -> str:
    hidden = {frame.level() for frame in stacks.frames() if not shows_all and frame.level() and is_internal(frame)}
    text = output_of(f"backtrace -no-filters {'-full' * is_full} {levels.stop}")
    entries = re.split(r"^(?=#\d|\(More stack frames)", text, flags=re.MULTILINE)[1:]
    return renumbered("".join(entries[level] for level in levels if level not in hidden), levels)


def renumbered(text: str, levels: range) -> str:
    return re.sub(r"^#(\d+) +", lambda match: f"#{int(match[1]) - levels.start:<2} ", text, flags=re.MULTILINE)


class Weft(gdb.Command):
    """Look at weft's jobs, in a stopped process or a core file."""

    def __init__(self) -> None:
        super().__init__("weft", gdb.COMMAND_STACK, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f'Undefined weft command: "{argument}". Try "help weft".')
        gdb.execute("help weft")


class Jobs(gdb.Command):
    """List the unfinished jobs, with their states and what they wait for.
Usage: weft jobs [JOBS]

JOBS is a number from this list, a state, or a regular expression for names.
The numbers hold until the program runs again."""

    def __init__(self) -> None:
        super().__init__("weft jobs", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        inspection = Inspection()
        jobs = inspection.select(argument)
        rows = [("Id", "State", "Job", "Waits for"), *folded(jobs)] if jobs else []
        widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in zip(*rows, strict=True)]
        for number, state, name, detail in rows:
            print(f"{number:>{widths[0]}}  {state:{widths[1]}}  {name:{widths[2]}}  {detail}".rstrip())
        if lost := inspection.census.lost_stacks:
            print(f"{lost} more stacks cannot be read, so their jobs are left out.")
        elif not jobs:
            print("No job is unfinished.")


class Backtrace(gdb.Command):
    """Print the backtraces of jobs, parked or running.
Usage: weft bt [-full] [-all] [JOBS]

JOBS is as for `weft jobs`; without it, every job that has a stack.
With -full, local variables are printed too, and with -all, weft's internal frames.
For a suspended coroutine, it prints the coroutines that await each other."""

    def __init__(self) -> None:
        super().__init__("weft bt", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        options, pattern = re.split(r"(?<!\S)(?!-)", argument + " ", maxsplit=1)
        pattern = pattern.strip()
        if unknown := set(options.split()) - {"-full", "-all"}:
            raise gdb.GdbError(f"There is no option {min(unknown)}. Usage: weft bt [-full] [-all] [JOBS]")
        inspection = Inspection()
        for job in inspection.select(pattern):
            has_stack = job.thread is not None or job.registers != 0
            if has_stack or job.coroutines or pattern:
                print(f"\nJob {job}, {job.state}{': ' if job.detail else ''}{job.detail}")
            if has_stack:
                with inspection.stack_of(job) as levels:
                    print(backtrace(levels, "-full" in options, "-all" in options), end="")
            for stack in job.coroutines:
                for level, text in enumerate(inspection.coroutines_on(stack)):
                    print(f"#{level:<2} {text}")
            if pattern and not has_stack and not job.coroutines:
                print("It has no stack.")


class Frame(gdb.Command):
    """Run a command in one frame of a job's stack.
Usage: weft frame JOB FRAME [COMMAND]

JOB is a number from `weft jobs`, or a regular expression that matches one job.
FRAME is a level from `weft bt`, or part of a function's name.
COMMAND is `info locals` by default. It must not run the program or call a function."""

    def __init__(self) -> None:
        super().__init__("weft frame", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        words = argument.split(maxsplit=2)
        if len(words) < 2:
            raise gdb.GdbError("Usage: weft frame JOB FRAME [COMMAND]")
        pattern, wanted, command = [*words, "info locals"][:3]
        inspection = Inspection()
        jobs = inspection.select(pattern)
        if len(jobs) > 1:
            raise gdb.GdbError(f"{len(jobs)} jobs match {pattern}. Give a number from `weft jobs`.")
        with inspection.stack_of(jobs[0]) as levels:
            for frame in stacks.frames():
                level = frame.level() - levels.start
                is_wanted = level == int(wanted) if wanted.isdecimal() else wanted in (frame.name() or "")
                if frame.level() in levels and is_wanted:
                    print(renumbered(output_of(f"frame {frame.level()}"), levels), end="")
                    try:
                        gdb.execute(f"with may-call-functions off -- {command}")
                    except gdb.error as error:
                        raise gdb.GdbError(str(error)) from None
                    return
        raise gdb.GdbError(f"Job {jobs[0]} has no frame {wanted}.")


def register() -> None:
    gdb.unwinder.register_unwinder(None, stacks.unwinder, replace=True)
    for command in (Weft, Jobs, Backtrace, Frame):
        command()
