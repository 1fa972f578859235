"""Run a user's program in a process of its own, where the order of imports is the program's."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import ricci

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import ricci

def endless():
    # Days of work in a few megabytes: the operand is made of overlapping windows.
    x = np.lib.stride_tricks.as_strided(np.ones(2**18), (256, 2**16, 2**16), (8, 8, 16))
    ricci.einsum("ijk,lkj->il", x, x)
"""


def run_program(program, *, flags=(), paths=(), timeout, environment):
    """What it prints. It must succeed, and finds Ricci and `paths`."""
    path = os.pathsep.join([str(Path(ricci.__file__).parent.parent), *paths])
    finished = subprocess.run(
        [sys.executable, *flags, "-c", textwrap.dedent(program)],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def run(program, **environment):
    """What a program prints that follows `PRELUDE`."""
    return run_program(PRELUDE + textwrap.dedent(program), timeout=120, environment=environment)
