"""Files past the limits of docs/limits.md are refused, within a cap on memory and on CPU time."""

import resource
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from ricci_command import Command

MIB = 2**20
TERA = 10**12
BANNER = "%%MatrixMarket matrix "


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (400 * MIB, 400 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def npy(descr: str, shape: str) -> bytes:
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape})}}".encode()
    return b"\x93NUMPY\2\0" + len(header).to_bytes(4, "little") + header


FILES: dict[str, tuple[Callable[[], str | bytes], str]] = {
    "terabytes.npy": (lambda: npy("'<f8'", f"{TERA},"), "takes 8000000000000 bytes, but 0"),
    "header.npy": (lambda: b"\x93NUMPY\2\0\xff\xff\xff\xff", "the limit is 1048576"),
    "axes.npy": (lambda: npy("'<f8'", "1," * 400_000), "more than 64 axes"),
    "records.npy": (lambda: npy("[('a'," * 100_000, ""), "nest over 32 deep"),
    "entries.mtx": (
        lambda: f"{BANNER}coordinate real general\n9 9 {TERA}\n1 1 1\n",
        f"ends after 1 of the {TERA} entries",
    ),
    "array.mtx": (
        lambda: f"{BANNER}array real symmetric\n{10**9} {10**9}\n1\n",
        "ends after 1 of the",
    ),
    "axes.tns": (lambda: "1 " * 10**6, "999999 indices, but the limit is 64"),
    "note.tns": (lambda: f"#ricci: shape=({'1,' * 10**6})\n", "more than 64 axes"),
    "long.json": (lambda: " " * (64 * MIB + 1), "the limit is 67108864"),
    "deep.json": (lambda: '{"inputs": ' + "[" * 10**7, "nests over 200000 deep"),
    "ignored.json": (lambda: '{"tree": ' + "[" * 10**7, "nests over 200000 deep"),
    "objects.json": (lambda: '{"inputs": [' + "{}," * 10**6 + "{}]}", "over 64 objects"),
    "long.txt": (lambda: "D(" + "a" * 10**7 + ")=L()*R()\n", "the limit is 65536"),
    "axes.txt": (lambda: "D(" + "a," * 10**4 + "a)=L()*R()\n", "a rank is at most 64"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit(ricci: Command, name: str) -> None:
    make, reason = FILES[name]
    contents = make()
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    readers = {".json": ["explain", name], ".txt": ["bench", name]}
    line = readers.get(Path(name).suffix, ["einsum", "...->", name, "-o", "out.npy"])
    assert reason in ricci(*line, "--threads", "1", status=1, preexec_fn=cap).stderr
    Path(name).unlink()


def test_a_network_from_a_pipe_has_the_same_limit(ricci: Command) -> None:
    network = '{"inputs": [[0, 1], [1, 2]], "output": [0, 2], "sizes": [2, 3, 5]}'
    line = ["explain", "/dev/stdin", "--threads", "1"]
    assert "30 multiply-adds" in ricci(*line, input=network.rjust(100_000)).stdout
    refusal = ricci(*line, input=network.ljust(64 * MIB + 1), status=1, preexec_fn=cap).stderr
    assert "the limit is 67108864" in refusal


@pytest.mark.parametrize("side", [2 * 10**9, TERA])
def test_memory_follows_the_entries_and_not_the_extents(ricci: Command, side: int) -> None:
    Path("a.mtx").write_text(f"{BANNER}coordinate real symmetric\n{side} {side} 1\n{side} 1 1.5\n")
    ricci("einsum", "ij->", "a.mtx", "-o", "out.npy", "--threads", "1", preexec_fn=cap)
    assert np.load("out.npy") == 3
