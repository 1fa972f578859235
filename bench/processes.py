"""A new process for a measurement, and the resident memory that Linux reports for it.

This imports no numerical library, since some measurements choose the order in which those load.
"""

from __future__ import annotations

import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

MIB = 2**20

T = TypeVar("T")


def in_new_process(job: Callable[..., T], *arguments: object, start: str = "spawn") -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context(start)) as process:
        return process.submit(job, *arguments).result()


def status_bytes(field: str) -> int:
    """A field of /proc/self/status, such as VmRSS, or VmHWM for its peak."""
    (kib,) = re.findall(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return 1024 * int(kib)


def reset_peak() -> int:
    """Set the peak back to what is resident, and give that."""
    Path("/proc/self/clear_refs").write_text("5")
    return status_bytes("VmRSS")
