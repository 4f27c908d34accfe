"""Load this in gdb with `source weft-gdb.py`, then see `help weft`."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))
try:
    from weft_gdb import commands, printers
finally:
    del sys.path[0]

commands.register()
printers.register()
