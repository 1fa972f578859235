"""Files that are larger than the memory limit, and files on GPUs."""

import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from ricci_command import Command, files_here, limiting

MIB = 2**20
LIMIT = "--memory-limit 400KiB"

# A child inherits the peak of the process that forks it, so a small one starts the command.
MEASURE = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * 1024)
sys.exit(os.waitstatus_to_exitcode(status))"""


def whole(rng: np.random.Generator, shape: tuple[int, ...], dtype: str = "f8") -> np.ndarray:
    return rng.integers(-4, 5, shape, np.int8).astype(dtype)


def tiled(
    ricci: Command, verb: str, pattern: str, *arrays: np.ndarray, flags: str = ""
) -> np.ndarray:
    """The result under a low limit, which must really have cut the job."""
    flags = f"{LIMIT} {flags}"
    result = ricci.compute(verb, pattern, *arrays, flags=flags)
    names = [f"in{i}.npy" for i in range(len(arrays))]
    text = ricci("explain", "--verb", verb, pattern, *names, *flags.split()).stdout
    assert "in a file" in text
    assert "cuts (pieces x length)" in text
    return result


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f8", ">f4", ">c8", ">i2"])
def test_a_product_in_any_order_of_axes_and_bytes(
    ricci: Command, rng: np.random.Generator, order: str, dtype: str
) -> None:
    a, b = whole(rng, (701, 650), dtype), whole(rng, (650, 403), dtype)
    if a.dtype.kind == "c":
        a.imag = whole(rng, a.shape)
    result = tiled(ricci, "einsum", "ij,jk->ki", a.T.copy().T if order == "F" else a, b)
    np.testing.assert_array_equal(result, (a.astype("c16") @ b).T)
    assert result.dtype == a.dtype.newbyteorder("=")


def test_alpha_and_a_c_that_the_result_replaces(ricci: Command, rng: np.random.Generator) -> None:
    a, b, c = whole(rng, (500, 300)), whole(rng, (300, 410)), whole(rng, (500, 410), "f4")
    np.save("c.npy", c)
    result = tiled(ricci, "einsum", "ij,jk", a, b, flags="--alpha 2 --beta -3 --c c.npy")
    np.testing.assert_array_equal(result, 2 * a @ b - 3 * c)
    files = ["out.npy", "in0.npy", "in1.npy"]
    ricci("contract", "D(i,k)+=L(i,j)*R(j,k)", *files, "-o", "out.npy", *LIMIT.split())
    np.testing.assert_array_equal(np.load("out.npy"), 3 * a @ b - 3 * c)


def test_a_chain_keeps_its_intermediates_in_a_file(
    ricci: Command, rng: np.random.Generator
) -> None:
    a, b, c = whole(rng, (600, 610)), whole(rng, (610, 620)), whole(rng, (620, 590))
    np.testing.assert_array_equal(tiled(ricci, "einsum", "ij,jk,kl", a, b, c), a @ b @ c)
    assert len(files_here()) == 4
    text = ricci("explain", "ij,jk,kl", "in0.npy", "in1.npy", "in2.npy", *LIMIT.split()).stdout
    assert "(temporary" in text


@pytest.mark.parametrize(
    ("verb", "pattern", "flags", "expected"),
    [
        ("einsum", "ijj->ji", "", lambda x: np.einsum("ijj->ji", x)),
        ("einsum", "ijk->ikk", "", lambda x: x.sum(1)[:, :, None] * np.eye(5)),
        ("rearrange", "a b c -> c (b a)", "", lambda x: x.T.reshape(5, -1)),
        ("repeat", "a b c -> b 2 a c", "", lambda x: np.stack([x.transpose(1, 0, 2)] * 2, 1)),
        ("reduce", "a b c -> c", "--reduction max", lambda x: x.max((0, 1))),
        ("reduce", "a b c -> b", "--reduction mean", lambda x: x.mean((0, 2))),
        ("einops", "min(a) b sum(c) -> b", "", lambda x: x.sum(2).min(0)),
        ("map", "a b c -> c b a", "--unary exp", lambda x: np.exp(x.T)),
    ],
)
def test_the_other_verbs(
    ricci: Command,
    rng: np.random.Generator,
    verb: str,
    pattern: str,
    flags: str,
    expected: Callable[[np.ndarray], np.ndarray],
) -> None:
    x = rng.random((20_011, 5, 5))
    np.testing.assert_allclose(tiled(ricci, verb, pattern, x, flags=flags), expected(x), rtol=1e-12)


def test_elements_that_are_only_moved(ricci: Command, rng: np.random.Generator) -> None:
    x = rng.integers(0, 10**6, (400, 500)).astype("S7")
    np.testing.assert_array_equal(tiled(ricci, "rearrange", "a b -> b a", x), x.T)


def test_convert(ricci: Command, rng: np.random.Generator) -> None:
    x = np.asfortranarray(whole(rng, (600, 500), ">f8"))
    np.save("x.npy", x)
    ricci("convert", "x.npy", "--dtype", "float16", "-o", "x.npy", *LIMIT.split())
    np.testing.assert_array_equal(np.load("x.npy"), x.astype("f2"), strict=True)


def test_a_result_that_is_written_as_text(ricci: Command, rng: np.random.Generator) -> None:
    x = whole(rng, (50_000, 7))
    np.save("x.npy", x)
    ricci("einsum", "ij->j", "x.npy", "-o", "sums.mtx", *LIMIT.split())
    ricci("convert", "sums.mtx", "-o", "sums.npy")
    np.testing.assert_array_equal(np.load("sums.npy").ravel(), x.sum(0))


@pytest.mark.parametrize("pattern", ["ij,jk->ik", "ij,jk->ji"])
def test_the_whole_process_keeps_the_limit(
    ricci: Command, rng: np.random.Generator, pattern: str
) -> None:
    a, b = whole(rng, (3000, 5000), "f4"), whole(rng, (5000, 300), "f4")
    np.save("a.npy", a)
    np.save("b.npy", b)
    job = ["einsum", pattern, "a.npy", "b.npy", "-o", "c.npy", "--threads", "2"]

    def peak(*flags: str) -> int:
        return int(
            subprocess.check_output([sys.executable, "-S", "-c", MEASURE, ricci.path, *job, *flags])
        )

    assert peak() > 60 * MIB
    assert peak("--memory-limit", "32MiB") <= 40 * MIB
    np.testing.assert_array_equal(
        np.load("c.npy"), a @ b if pattern.endswith("ik") else a.T * b.sum(1)[:, None]
    )


def test_without_a_limit_a_file_may_exceed_the_memory_of_the_process(ricci: Command) -> None:
    limit = limiting(resource.RLIMIT_AS, 400 * MIB)
    x = np.lib.format.open_memmap("x.npy", "w+", np.float64, (9000, 7000))
    x[0, 1], x[4321, 6999], x[8999, 1] = 2, 3, 5
    x.flush()
    ricci("einsum", "ij->j", "x.npy", "-o", "y.npy", "--threads", "2", preexec_fn=limit)
    Path("x.npy").unlink()
    assert {int(j): y for j, y in enumerate(np.load("y.npy")) if y} == {1: 7, 6999: 3}


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("ij,jk,kl->il", "cannot write 'out.npy'"),
        ("ij,jk,kl,li->i", "intermediates beside 'out.npy'"),
    ],
)
def test_a_full_disk_leaves_the_old_file(ricci: Command, pattern: str, reason: str) -> None:
    limit = limiting(resource.RLIMIT_FSIZE, 100_000)
    np.save("a.npy", np.ones((1500, 1500), "f4"))
    Path("out.npy").write_text("old")
    files = ["a.npy"] * (pattern.count(",") + 1)
    job = ["einsum", pattern, *files, "-o", "out.npy", *LIMIT.split()]
    assert reason in ricci(*job, status=1, preexec_fn=limit).stderr
    assert files_here() == ["a.npy", "out.npy"]
    assert Path("out.npy").read_text() == "old"


def test_on_gpus(ricci: Command, rng: np.random.Generator, gpus: list[str]) -> None:
    a, b = whole(rng, (501, 650), ">f4"), whole(rng, (650, 403), "f4")
    for flags in ("--device cuda", f"--device cuda {LIMIT}", f"--device {','.join(gpus)} {LIMIT}"):
        np.testing.assert_array_equal(ricci.einsum("ij,jk", a, b, flags=flags), a @ b)
    text = ricci("explain", "ij,jk", "in0.npy", "in1.npy", *flags.split()).stdout
    assert f"on {' and '.join(gpus[:2])}" in text


def test_the_other_commands_on_a_gpu(
    ricci: Command, rng: np.random.Generator, gpus: list[str]
) -> None:
    x = rng.random((9, 5))
    np.save("x.npy", x)
    job = ["qr", "a b -> a k, k b", "x.npy", "-o", "q.npy", "-o", "r.npy", "--device"]
    ricci(*job, gpus[0])
    np.testing.assert_allclose(np.load("q.npy") @ np.load("r.npy"), x)
    assert "cuda:99" in ricci(*job, "cuda:99", status=1).stderr

    np.save("a.npy", x.T @ x + np.eye(5))
    np.save("b.npy", x[0])
    job = ["solve", "a.npy", "b.npy", "-o", "y.npy", "--device"]
    ricci(*job, gpus[0], "--method", "cg")
    np.testing.assert_allclose(np.load("a.npy") @ np.load("y.npy"), x[0], rtol=1e-6)
    assert "cuda:99" in ricci(*job, "cuda:99", "--method", "cg", status=1).stderr
    assert "iterative" in ricci(*job, gpus[0], status=2).stderr

    ricci("convert", "a.npy", "--format", "sparse", "-o", "a.mtx")
    ricci("einsum", "ij,j", "a.mtx", "b.npy", "-o", "y.npy", "--device", gpus[0])
    np.testing.assert_allclose(np.load("y.npy"), np.load("a.npy") @ x[0])
