"""A refused command says why, exits with 1 or 2, and leaves the folder as it was."""

import os
import resource
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from ricci_command import Command, files_here, limiting

Refused = Callable[..., str]


@pytest.fixture
def refused(ricci: Command) -> Refused:
    np.save("a.npy", np.ones((2, 3)))
    np.save("b.npy", np.ones((4, 5)))
    Path("out.npy").write_text("old")

    def run(line: str, status: int, **options: Any) -> str:
        before = files_here()
        done = ricci(*line.split(), status=status, **options)
        assert done.stdout == ""
        assert files_here() == before
        assert Path("out.npy").read_text() == "old"
        return done.stderr

    return run


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("", "a command is needed"),
        ("multiply", "multiply"),
        ("eisum ij a.npy -o out.npy", "there is no command 'eisum'"),
        ("pack * a.npy", "--output is required"),
        ("pack * a.npy -o out.npy -o b.npy", "--output"),
        ("parse_shape ... a.npy b.npy", "FILE"),
        ("unpack * a.npy b.npy --shapes 2 -o out.npy", "FILE"),
        ("unpack * a.npy --shapes 2x -o out.npy", "such as 4x5"),
        ("unpack * a.npy --shapes 1,1 -o out.npy", "2 in all, not 1"),
        ("unpack * a.npy --shapes 1,1 -o new.npy -o ./new.npy", "twice"),
        ("einsum", "PATTERN is required"),
        ("einsum ij -o out.npy", "OPERANDS is required"),
        ("einsum ij a.npy", "add -o FILE.npy"),
        ("einsum ij a.npy -o out.npy --fast", "--fast"),
        ("einsum ij a.npy -o out.npy --beta 1", "--beta requires --c"),
        ("einsum ij a.npy -o out.npy --c a.npy", "--c requires --beta"),
        ("einsum ij a.npy -o out.npy --alpha 2x", "--alpha: expected a number"),
        ("einsum ij a.npy -o out.npy --dtype real", "float32"),
        ("einsum ij a.npy -o out.npy --precision high", "--precision: expected one of full"),
        ("einsum ij a.npy -o out.npy --optimize (0,1", "--optimize: expected auto"),
        ("einsum ij a.npy -o out.npy --threads -1", "--threads"),
        ("einsum ij a.npy -o out.npy --threads many", "--threads"),
        ("einsum ij a.npy -o out.npy --device gpu", "cuda:1"),
        ("einsum ij a.npy -o out.npy --device cpu,cuda", "GPUs with commas"),
        ("einsum ij a.npy -o out.npy --memory-limit -1", "256MiB"),
        ("einsum ij a.npy -o out.npy --memory-limit 1e30", "256MiB"),
        ("einsum ij a.npy -o out.npy --memory-limit 5pages", "256MiB"),
        ("rearrange a->a a.npy", "rearrange needs a file"),
        ("rearrange a->a a.npy -o out.npy --size p", "such as p=2"),
        ("rearrange a->a a.npy -o out.npy --size p=-1", "such as p=2"),
        ("rearrange a->a a.npy -o out.npy --join max", "--join"),
        ("reduce a-> a.npy -o out.npy", "--reduction is required"),
        ("reduce a-> a.npy -o out.npy --reduction median", "one of sum, mean"),
        ("map a->a a.npy -o out.npy --unary exp,", "one of identity, conj"),
        ("map a->a a.npy -o out.npy --scale 1,2", "--scale has 2 entries"),
        ("explain --verb fold a->a 3", "one of einsum, contract"),
        ("explain --verb reduce a-> 3", "needs --reduction"),
        ("explain i 3 --unary exp", "only map"),
        ("explain ij", "the name of a network ends in .json"),
        ("explain i 3 --draw tree.png", ".svg, .dot or .gv"),
        ("explain i 3 --steps 1", "--steps is for a network"),
        ("explain i 3 --seconds nan", "--seconds: expected a number"),
        ("explain i 3 --optimize (0) --seed 1", "a path is given"),
        ("explain i 3 --optimize none --path p.json", "excludes"),
        ("einsum ij a.npy -o out.npy --save-path a.npy", "would destroy an input"),
        ("einsum ij a.npy -o out.npy --save-path out.npy", "twice"),
        ("einsum ij a.npy -o out.npy --format sparse", "a .npy file is dense"),
        ("einsum ij a.npy -o out.npy --shape 2x3", "--shape is for .tns files"),
        ("convert a.npy -o a.tns --format dense", "a .tns file is sparse"),
        ("einsum ij a.npy -o a.mtx.gz", "would be a .npy file"),
        ("convert a.npy -o out.npy --pattern", "for a .mtx output"),
        ("svd a->a,a a.npy -o u.npy -o v.npy", "U, S and Vh"),
        ("qr a->a,a a.npy -o out.npy -o out.npy", "twice"),
        ("solve a.npy b.npy -o out.npy --tolerance 1", "--method cg or bicgstab"),
        ("solve a.npy b.npy -o out.npy --method cg --ordering amd", "a direct method"),
        ("explain ij 3x", "100x200"),
        ("explain ij 3,4", "100x200"),
        ("explain ij 3x-4", "100x200"),
        ("explain i 99999999999999999999", "below 2^63"),
    ],
)
def test_wrong_usage(refused: Refused, line: str, reason: str) -> None:
    assert reason in refused(line, 2)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("einsum ij,jk a.npy b.npy -o out.npy", "axis 'j' has extent 3"),
        ("einsum ij,jk a.npy -o out.npy", "operand"),
        ("einsum i$ a.npy -o out.npy", "i$\n   ^"),
        ("einsum ij absent.npy -o out.npy", "'absent.npy': No such file"),
        ("einsum ij . -o out.npy", "directory"),
        ("einsum ij a.npy -o absent/out.npy", "cannot write 'absent/out.npy'"),
        ("einsum ij a.npy -o .", "directory"),
        ("einsum ij a.npy -o out.npy --beta 1 --c b.npy", "(4, 5)"),
        ("einsum ij a.npy -o out.npy --alpha 1j", "alpha"),
        ("einsum ij a.npy -o out.npy --dtype bfloat16", "no bfloat16"),
        ("einsum ij a.npy -o out.npy --device cuda:99", "cuda:99"),
        ("explain ij 4294967296x4294967296", "overflow"),
        (
            "explain ij,jk,kl 900x900 900x900 900x900 --memory-limit 9",
            "--memory-limit is too low: einsum: the plan needs",
        ),
        ("rearrange (a)(b)->(b)(a) a.npy --size b=2 -o out.npy", "its size is 2"),
        ("rearrange ...->... a.npy --size p=2 -o out.npy", "'p'"),
        ("rearrange ...->... a.npy a.npy -o out.npy", "2 operands"),
        ("reduce ...-> a.npy --reduction mean --dtype int8 -o out.npy", "mean is not defined"),
        ("contract D(a,b)+=L(a,b) b.npy a.npy -o out.npy", "(4, 5)"),
        ("contract D(a,b)=L(a,b) a.npy a.npy --beta 1 --c a.npy -o out.npy", "no beta"),
        ("einsum ij,jk a.npy b.npy -o out.npy --memory-limit 9", "ricci: einsum: axis 'j'"),
        ("pack a a.npy -o out.npy", "'*'"),
        ("parse_shape a a.npy", "has rank 2"),
        ("info out.npy", "not a .npy file"),
        ("einsum ij-> a.npy -o out.mtx", ".mtx holds a matrix or a vector"),
        ("einsum ij a.npy --path absent.json -o out.npy", "'absent.json': No such file"),
        ("einsum ij a.npy --save-path absent/p.json -o out.npy", "cannot write 'absent/p.json'"),
        ("explain ./", "Is a directory"),
        ("solve a.npy b.npy -o out.npy", "'a.npy' has shape (2, 3), but must be a square matrix"),
    ],
)
def test_failed_job(refused: Refused, line: str, reason: str) -> None:
    assert reason in refused(line, 1)


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (np.array([{}, []], dtype=object), "pickled"),
        (np.array(["one", "two"]), "strings"),
        (np.zeros(2, dtype=[("x", "f8"), ("y", "i4")]), "structured"),
        (np.zeros(2, dtype="datetime64[s]"), "dates"),
    ],
)
def test_unsupported_dtype(refused: Refused, array: np.ndarray, reason: str) -> None:
    np.save("x.npy", array)
    assert reason in refused("einsum i x.npy -o out.npy", 1)


def test_archive(refused: Refused) -> None:
    np.savez("x.npz", x=np.ones(3))
    assert "unzip" in refused("einsum i x.npz -o out.npy", 1)


def test_truncated_file(refused: Refused) -> None:
    os.truncate("a.npy", Path("a.npy").stat().st_size - 1)
    assert "'a.npy': it is truncated" in refused("einsum ij a.npy -o out.npy", 1)


def test_byte_swapped_copies_count_against_a_sparse_job_s_limit(refused: Refused) -> None:
    np.save("x.npy", np.ones(1000, ">f8"))
    message = refused("einsum i x.npy -o out.mtx --format sparse --memory-limit 1.5KiB", 1)
    assert "takes 8000 bytes, but --memory-limit is 1536" in message


def test_result_larger_than_the_disk(refused: Refused) -> None:
    np.save("x.npy", np.ones(5_000_000, np.int8))
    line = "einsum i,j x.npy x.npy --dtype complex128 -o out.npy"
    assert "it needs 400000000000128 bytes, but the disk has only" in refused(line, 1)


def test_result_larger_than_the_file_size_limit(refused: Refused) -> None:
    limit = limiting(resource.RLIMIT_FSIZE, 200)
    assert "at most 200" in refused("einsum ij b.npy -o out.npy", 1, preexec_fn=limit)
