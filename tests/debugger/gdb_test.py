"""Runs the gdb script on stuck_program: stopped, and in cores. CMakeLists.txt sets the environment."""

import os
import re
import resource
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "src/inspect/debugger/weft-gdb.py"
PROGRAM = os.environ["PROGRAM"]
EMULATOR = os.environ.get("EMULATOR")
TIME_LIMIT = 200
SOURCE = Path(__file__).with_name("stuck_program.cpp").read_text(encoding="utf-8")
UNNAMED_LINE = SOURCE.partition("// Shown by this line")[0].count("\n") + 1

PRINTED = {
    "empty": "weft::JobHandle: empty",
    "pending": 'weft::JobHandle "save game": pending',
    "held": 'weft::JobHandle "upload": pending, behind 2 dependencies',
    "done": 'weft::JobHandle "tidy": done',
    "failed": r'weft::JobHandle "parse": failed with "bad \"magic\""',
    "failed_at_length": f'failed with "{"x" * 40}"',
    "cancelled": 'weft::JobHandle "skip": cancelled',
    "no_future": "weft::Future<int>: empty",
    "answer": 'weft::Future<int> "think": done = {value = 42}',
    "text": '"hello"',
    "moved": ": done = {value = <moved out>}",
    "nothing": "weft::Future<void> stuck_program.cpp:",
    "promise": "weft::Promise<int>: pending",
}
MISTAKES = {
    "weft bt 99999": "There is no job 99999",
    "weft jobs nobody": "No job's name or state matches nobody",
    "weft jobs (": "is no regular expression",
    "weft bt -fast": "There is no option -fast",
    "weft frame parked 0": "jobs match parked",
    "weft frame draw 0": "is queued, and has no stack",
    "weft frame pinned 999": "has no frame 999",
    "weft frame pinned": "Usage: weft frame",
    "weft frame pick.up pick_up print nothing_here": 'No symbol "nothing_here"',
    "weft sing": "Undefined weft command",
}
COMMANDS = [
    "backtrace", "weft jobs", "weft jobs queued", "weft bt", "weft bt pick.up", "weft bt -all pick.up",
    "weft bt -full save.game", "weft bt mesh", "weft bt draw", "weft frame save.game wait_for_level",
    "weft frame pick.up pick_up print item", "with disassembly-flavor intel -- weft bt pick.up",
    *(f"print stuck::handles->{name}" for name in PRINTED), *MISTAKES, "bt",
]


def gdb(start: list[str], commands: list[str]) -> dict[str, str]:
    """What each command printed."""
    lines = [f"source {SCRIPT}", "set print inferior-events off", *start]
    for command in commands:
        lines += [r"echo \n@@\n", command]
    output = subprocess.run(
        [os.environ["GDB"], "-nx", "-batch", "-iex", "set debuginfod enabled off", *(f"-ex={line}" for line in lines),
         PROGRAM], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=TIME_LIMIT, check=False).stdout
    assert "Python Exception" not in output and "Traceback" not in output, output
    before, *parts = output.split("\n@@\n")
    return {"": before, **dict(zip(commands, parts, strict=True))}


def run(arguments: list[str], commands: list[str]) -> dict[str, str]:
    if not EMULATOR:
        return gdb([" ".join(["run", *arguments])], commands)
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "gdb")
        environment = {**os.environ, "QEMU_GDB": str(socket)}
        with subprocess.Popen([EMULATOR, PROGRAM, *arguments], env=environment, cwd=folder) as emulator:
            try:
                while not socket.exists() and emulator.poll() is None:
                    time.sleep(0.01)
                return gdb(["set sysroot /usr/aarch64-linux-gnu", f"target remote {socket}", "continue"], commands)
            finally:
                emulator.kill()


def from_gcore(arguments: list[str], commands: list[str]) -> dict[str, str]:
    if EMULATOR:
        raise unittest.SkipTest("gcore needs a real process")
    with tempfile.TemporaryDirectory() as folder:
        run(arguments, [f"gcore {folder}/core"])
        return gdb([f"core-file {folder}/core"], commands)


def rows_of(listing: str) -> list[tuple[int, str, str, str]]:
    """How many jobs, their state, their name, and what they wait for, without the numbers of jobs and threads."""
    rows = []
    for line in listing.partition("Waits for\n")[2].splitlines():
        numbers, state, name, detail = [*re.split(r"  +", line.strip()), ""][:4]
        first, _, last = numbers.partition("-")
        rows.append((int(last or first) - int(first) + 1, state, name, re.sub(r" \[\d+\]|(?<=thread) \d+", "", detail)))
    return rows


class LiveProcess(unittest.TestCase):
    output: dict[str, str]
    maxDiff = None

    @classmethod
    def setUpClass(cls) -> None:
        cls.output = run([], COMMANDS)

    def test_every_job_is_listed_with_what_it_waits_for(self) -> None:
        self.assertCountEqual(rows_of(self.output["weft jobs"]), [
            (1, "running", '"inner"', "on thread"),
            (1, "buried", '"outer"', 'beneath "inner"'),
            (1, "blocked", '"pinned"', 'event "level loaded" (on thread)'),
            (1, "parked", '"solve"', 'event "level loaded"'),
            (1, "buried", '"physics"', 'beneath "solve"'),
            (1, "running", '"physics"', "as its nodes"),
            (1, "parked", f'stuck_program.cpp:{UNNAMED_LINE} from "spawner" in group "level 3"',
             'event "level loaded"'),
            (1, "parked", '"loader"', 'channel item "requests"'),
            (1, "suspended", '"holder"', 'event "level loaded"'),
            (1, "parked", '"evict"', 'mutex "cache", held by "holder"'),
            (1, "running", '"read"', "on thread"),
            (1, "queued", '"write"', "a blocking thread"),
            (1, "parked", '"save game"', 'event "level loaded"'),
            (1, "parked", '"pick up"', 'mutex "inventory", held by "save game"'),
            (1, "parked", '"autosave"', 'job "save game", with a time-out'),
            (1, "parked", '"count"', "counter to fall from 3 to 1"),
            (1, "parked", r'"two\nlines \u001b[31m"', "sleep"),
            (1, "ready", '"woken"', 'after event "go"'),
            (1, "running", '"frame"', "as its nodes"),
            (1, "suspended", '"script"', "delay"),
            (1, "suspended", '"mesh"', "a promise"),
            (1, "held", '"upload"', 'job "mesh", job "save game"'),
            (1, "held", '"present"', 'a combination of job "upload", a promise'),
            (1, "queued", '"draw"', 'ThreadQueue "render"'),
            (1000, "queued", '"crowd"', ""),
            *((1, "queued", name, "") for name in ('"raw"', '"leader"', '"later"', '"next frame"')),
        ])

    def test_a_state_picks_jobs(self) -> None:
        self.assertEqual({state for _, state, _, _ in rows_of(self.output["weft jobs queued"])}, {"queued"})

    def test_a_parked_job_has_its_own_backtrace(self) -> None:
        text = self.output["weft bt pick.up"]
        self.assertRegex(text, r"(?s)weft::Mutex::lock.*stuck::pick_up \(.*stuck_program.cpp:\d+")
        self.assertNotRegex(text, "abort|run_work_loop")
        whole = self.output["weft bt -all pick.up"]
        levels = [int(level) for level in re.findall(r"^#(\d+)", whole, re.MULTILINE)]
        self.assertEqual(levels, list(range(len(levels))))
        self.assertLess(set(text.splitlines()), set(whole.splitlines()))
        self.assertNotRegex(whole, "0x0+ in|corrupt|make_fcontext")

    def test_the_flavour_of_disassembly_makes_no_difference(self) -> None:
        if not EMULATOR:
            self.assertEqual(self.output["with disassembly-flavor intel -- weft bt pick.up"],
                             self.output["weft bt pick.up"])

    def test_every_stack_is_printed(self) -> None:
        stacks = dict(re.findall(r'\nJob "([a-z ]+)" [^\n]*\n((?:#.*\n)+)', self.output["weft bt"]))
        for name, function in [("inner", "spin"), ("outer", "spin"), ("pinned", "wait_for_level"),
                               ("solve", "wait_for_level"), ("save game", "wait_for_level"), ("pick up", "pick_up"),
                               ("script", "wait_an_hour")]:
            self.assertIn(f"stuck::{function}", stacks[name])
        self.assertIn("It has no stack", self.output["weft bt draw"])

    def test_coroutines_that_await_each_other_are_printed(self) -> None:
        self.assertRegex(self.output["weft bt mesh"], r"#0 +stuck::read_header, .*\n#1 +stuck::load_mesh, ")

    def test_variables_of_a_parked_job_can_be_read(self) -> None:
        self.assertIn("doubled = 42", self.output["weft bt -full save.game"])
        self.assertIn("doubled = 42", self.output["weft frame save.game wait_for_level"])
        self.assertRegex(self.output["weft frame pick.up pick_up print item"], r"\$\d+ = 1004\n")

    def test_the_thread_is_left_as_it_was(self) -> None:
        self.assertIn("stuck::get_stuck", self.output["backtrace"])
        self.assertEqual(self.output["bt"], self.output["backtrace"])

    def test_handles_and_futures_are_printed(self) -> None:
        for name, text in PRINTED.items():
            self.assertIn(text, self.output[f"print stuck::handles->{name}"])

    def test_a_mistake_gets_its_cause(self) -> None:
        for command, message in MISTAKES.items():
            self.assertIn(message, self.output[command])


class CoreFromGcore(LiveProcess):
    @classmethod
    def setUpClass(cls) -> None:
        cls.output = from_gcore([], COMMANDS)


class CoreFromKernel(LiveProcess):
    @classmethod
    def setUpClass(cls) -> None:
        most = resource.getrlimit(resource.RLIMIT_CORE)[1]
        if EMULATOR or most == 0 or re.match("[|/@]", Path("/proc/sys/kernel/core_pattern").read_text()):
            raise unittest.SkipTest("this system does not write cores to the working folder")
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([PROGRAM], cwd=folder, timeout=TIME_LIMIT, check=False,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (most, most)))
            cls.output = gdb([f"core-file {next(Path(folder).iterdir())}"], COMMANDS)


class OtherPrograms(unittest.TestCase):
    def test_gcore_holds_the_stacks_that_the_pool_has_grown_by(self) -> None:
        output = from_gcore(["400"], ["weft jobs", "weft bt -full"])
        self.assertEqual(rows_of(output["weft jobs"]), [(400, "parked", '"agent"', 'event "level loaded"')])
        doubled = re.findall(r"doubled = (\d+)", output["weft bt -full"])
        self.assertCountEqual(map(int, doubled), range(0, 800, 2))

    def test_a_thread_that_has_left_its_own_stack_to_help(self) -> None:
        output = run(["crash"], ["weft jobs", "weft bt plain", "weft bt crash"])
        self.assertCountEqual(rows_of(output["weft jobs"]), [
            (1, "running", '"crash"', "on thread"), (1, "blocked", "(plain thread)", 'event "never"')])
        self.assertRegex(output["weft bt plain"], r"(?s)stuck::crash_in_a_job.*main \(")
        self.assertIn("stuck::parse_header", output["weft bt crash"])

    def test_nodes_are_listed_with_the_nodes_that_they_wait_for(self) -> None:
        self.assertCountEqual(rows_of(run(["graphs"], ["weft jobs"])["weft jobs"]), [
            (2, "running", '"frame"', "as its nodes"),
            (1, "parked", '"simulate"', 'event "level loaded"'),
            (1, "held", '"draw"', 'job "simulate"'),
            (1, "held", '"simulate"', 'job "simulate", job "draw"'),
            (1, "held", '"draw"', 'job "draw", job "simulate"'),
            (1, "running", '"crowd"', "as its nodes"),
            (1, "running", '"animate"', "on thread"),
            (19, "queued", '"animate"', ""),
            (1, "queued", '"log"', ""),
            (20, "held", '"cull"', "a combination of " + 4 * 'job "animate", ' + "16 more"),
        ])

    def test_the_core_of_an_exception_shows_where_it_was_thrown(self) -> None:
        output = from_gcore(["crash"], ["backtrace"])
        self.assertRegex(output["backtrace"], r"(?s)abort.*__cxa_throw.*stuck::parse_header")

    def test_it_says_when_there_is_nothing_to_look_at(self) -> None:
        self.assertIn("There is no process or core file", gdb([], ["weft jobs"])["weft jobs"])
        if not EMULATOR:
            self.assertIn("No scheduler is alive", gdb(["start"], ["weft jobs"])["weft jobs"])

    def test_the_program_can_go_on(self) -> None:
        if not EMULATOR:
            output = gdb(["break stuck::spin", "run"], ["weft bt", "delete", "continue", "weft bt pick.up"])
            self.assertIn("SIGABRT", output["continue"])
            self.assertIn("stuck::pick_up", output["weft bt pick.up"])


if __name__ == "__main__":
    unittest.main()
