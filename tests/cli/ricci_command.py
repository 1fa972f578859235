"""Runs the ricci command, and reads what it prints and leaves behind."""

import re
import resource
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


class Command:
    def __init__(self, path: str) -> None:
        self.path = path

    def __call__(
        self, *arguments: str, status: int = 0, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [self.path, *arguments], capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == status, done.stderr
        assert (done.stderr == "") == (status == 0), done.stderr
        return done

    def einsum(self, pattern: str, *arrays: np.ndarray, flags: str = "") -> np.ndarray:
        return self.compute("einsum", pattern, *arrays, flags=flags)

    def compute(self, verb: str, pattern: str, *arrays: np.ndarray, flags: str = "") -> np.ndarray:
        """Saves the arrays with NumPy, runs a verb on the files, and loads its result."""
        names = [f"in{i}.npy" for i in range(len(arrays))]
        for name, array in zip(names, arrays, strict=True):
            np.save(name, array)
        self(verb, pattern, *names, "-o", "out.npy", *flags.split())
        return np.load("out.npy")


def limiting(kind: int, most: int) -> Callable[[], None]:
    """A `preexec_fn` that sets one of the limits of `resource`."""
    return lambda: resource.setrlimit(kind, (most, most))


def facts(text: str) -> dict[str, str]:
    """The rows of a table of two columns."""
    return dict(re.split(r"  +", line) for line in text.splitlines())


def files_here() -> list[str]:
    return sorted(map(str, Path().iterdir()))
