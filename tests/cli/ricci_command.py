"""Runs the ricci command and checks its exit status."""

import subprocess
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
        """Saves the arrays with NumPy, contracts the files, and loads the result with NumPy."""
        names = [f"in{i}.npy" for i in range(len(arrays))]
        for name, array in zip(names, arrays, strict=True):
            np.save(name, array)
        self("einsum", pattern, *names, "-o", "out.npy", *flags.split())
        return np.load("out.npy")
