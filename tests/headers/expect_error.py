#!/usr/bin/env python3
"""Passes if the compiler refuses a file with exactly one error, whose line holds the message.

usage: expect_error.py MESSAGE COMPILER ARGUMENT..."""

import os
import subprocess
import sys

message, *command = sys.argv[1:]
result = subprocess.run(command, stderr=subprocess.PIPE, text=True, env={**os.environ, "LC_ALL": "C"})
errors = [line for line in result.stderr.splitlines() if "error:" in line]
if result.returncode == 0 or len(errors) != 1 or message not in errors[0]:
    sys.exit(f"Expected one error that says: {message}\nThe compiler said:\n{result.stderr}")
