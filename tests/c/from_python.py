"""Uses the shared library from Python, through ctypes alone: from_python.py LIBRARY"""

import ctypes
import json
import sys
import unittest
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any

OK, FAILED, ERROR_ARGUMENT = 0, 2, -1
PROFILE_TRACE = 1

Function = ctypes.CFUNCTYPE(None, c_void_p)
LoopBody = ctypes.CFUNCTYPE(None, c_size_t, c_size_t, c_uint32, c_void_p)


class Config(ctypes.Structure):
    """Only the first fields, as a binding made for an older version would have them."""

    _fields_ = (("size", c_size_t), ("workers", c_int32), ("external_threads", c_uint32))


class Region(ctypes.Structure):
    _fields_ = (("resource", c_void_p), ("begin", c_size_t), ("end", c_size_t))


class JobOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("name", c_char_p), ("priority", c_int32), ("flags", c_uint32),
                ("after", POINTER(c_void_p)), ("after_count", c_size_t),
                ("reads", POINTER(Region)), ("read_count", c_size_t),
                ("writes", POINTER(Region)), ("write_count", c_size_t))


weft = ctypes.CDLL(sys.argv.pop(1))
weft.weft_last_error.restype = c_char_p


class FromPython(unittest.TestCase):
    """No callback waits, because the interpreter's state belongs to a thread."""

    def setUp(self) -> None:
        self.callbacks: list[Any] = []  # They must outlive their jobs.
        self.assertEqual(weft.weft_start(byref(Config(ctypes.sizeof(Config), workers=3))), OK)

    def tearDown(self) -> None:
        self.assertEqual(weft.weft_stop(0), OK)

    def schedule(self, work: Callable[[], object], **options: Any) -> int:
        """Gives the call's status. The job's handle goes in self.job."""
        self.callbacks.append(Function(lambda _: work()))
        self.job = c_void_p()
        settings = JobOptions(ctypes.sizeof(JobOptions), **options)
        status: int = weft.weft_schedule(self.callbacks[-1], None, byref(settings), byref(self.job))
        self.addCleanup(weft.weft_job_release, self.job)
        return status

    def test_declared_data_orders_jobs(self) -> None:
        resource = c_void_p()
        self.assertEqual(weft.weft_resource_create(b"log", byref(resource)), OK)
        log: list[int] = []
        for i in range(200):
            def append(number: int = i) -> None:
                log.append(number)
            self.assertEqual(self.schedule(append, writes=ctypes.pointer(Region(resource)), write_count=1), OK)
        weft.weft_resource_destroy(resource)
        self.assertEqual(log, list(range(200)))

    def test_a_loop_is_started_and_waited_for_later(self) -> None:
        sums = [0] * weft.weft_slot_count()

        def add(begin: int, end: int, slot: int, _: int) -> None:
            sums[slot] += sum(range(begin, end))

        body, job = LoopBody(add), c_void_p()
        count, min_range = c_size_t(100_000), c_size_t(500)
        self.assertEqual(weft.weft_schedule_parallel(count, min_range, body, None, None, byref(job)), OK)
        self.assertEqual(weft.weft_job_wait(job), OK)
        weft.weft_job_release(job)
        self.assertEqual(sum(sums), sum(range(100_000)))

    def test_failures_and_errors_have_messages(self) -> None:
        self.schedule(lambda: weft.weft_fail(b"no such level"))
        self.schedule(lambda: None, after=ctypes.pointer(self.job), after_count=1)
        self.assertEqual(weft.weft_job_wait(self.job), FAILED)
        self.assertEqual(weft.weft_last_error(), b"no such level")
        self.assertEqual(self.schedule(lambda: None, priority=9), ERROR_ARGUMENT)
        self.assertIn(b"`priority` is 9", weft.weft_last_error())

    def test_a_trace_has_names_that_python_has_freed(self) -> None:
        profiler, profile, text = c_void_p(), c_void_p(), c_char_p()
        names = {f'tile "{i}" \N{SNOWMAN}' for i in range(20)}
        self.assertEqual(weft.weft_profiler_start(None, byref(profiler)), OK)
        for name in names:
            self.schedule(lambda: None, name=name.encode())
        self.assertEqual(weft.weft_wait_all(), OK)
        self.assertEqual(weft.weft_profiler_stop(profiler, byref(profile)), OK)
        self.assertEqual(weft.weft_profile_text(profile, PROFILE_TRACE, byref(text)), OK)
        events = json.loads(text.value or b"")["traceEvents"]
        weft.weft_text_free(text)
        weft.weft_profile_destroy(profile)
        self.assertLessEqual(names, {event.get("name") for event in events})


if __name__ == "__main__":
    unittest.main()
