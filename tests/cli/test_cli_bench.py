"""`ricci bench`: its files, its sweep, its figures, and whether its check can fail."""

import csv
import json
import math
import os
import random
import re
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from ricci_command import Command, files_here

RING = "D(a,b,i,j)+=L(j,k,c,i)*R(c,b,k,a)\n4 6 5 4 3  4 3 7 2 4  4 2 5 7 6\n"
# A pattern, its shapes and its multiply-adds.
Case = tuple[str, list[list[int]], int]
CASES: list[Case] = [
    ("D(a,b,i,j)+=L(j,k,c,i)*R(c,b,k,a)", [[6, 5, 4, 3], [3, 7, 2, 4], [2, 5, 7, 6]], 5040),
    ("D(a,n,b)=L+(k,n,a)*R(b,k,n)", [[9, 4, 11], [13, 4, 9], [11, 13, 4]], 5148),
    ("D+(1|p2+)+=L(p2,k)*R+(k,1)", [[17, 3], [3, 5], [5, 17]], 255),
    ("D()+=L(a,b)*R+(b,a)", [[], [301, 203], [203, 301]], 61103),
    ("D(b,a)+=L(a,b)*R()", [[170, 130], [130, 170], []], 22100),
    ("D(a,b)+=L(b)*R(a)", [[1, 8], [8], [1]], 8),
    ("D()+=L()*R()", [[], [], []], 1),
]
SIZES = {"float16": 2, "bfloat16": 2, "float32": 4, "float64": 8, "complex64": 8, "complex128": 16}
SMALL = ["--elements", "3000", "--repeats", "1"]


def text_of(cases: list[Case]) -> str:
    lines = []
    for pattern, shapes, _ in cases:
        lines += [pattern, "  ".join(" ".join(map(str, [len(s), *s])) for s in shapes)]
    return "\n".join(lines) + "\n"


def bench(ricci: Command, *arguments: str, **options: Any) -> list[dict[str, Any]]:
    ricci("bench", *arguments, "-o", "out.json", **options)
    return json.loads(Path("out.json").read_text())


def problems(records: list[dict[str, Any]]) -> list[tuple[str, list[list[int]]]]:
    return [(r["pattern"], [r["d_shape"], r["l_shape"], r["r_shape"]]) for r in records]


@pytest.mark.parametrize("dtype", SIZES)
def test_the_figures_of_a_file(ricci: Command, dtype: str) -> None:
    Path("cases.txt").write_text(text_of(CASES))
    records = bench(ricci, "cases.txt", "--dtype", dtype, "--threads", "2", "--repeats", "2")
    assert problems(records) == [case[:2] for case in CASES]
    for record, (_, shapes, terms) in zip(records, CASES, strict=True):
        flops = terms * (8 if dtype.startswith("complex") else 2)
        size = sum(map(math.prod, shapes)) * SIZES[dtype]
        assert (record["flops"], record["bytes"]) == (flops, size)
        assert record["intensity"] == pytest.approx(flops / size)
        assert record["gflops"] == pytest.approx(flops / record["seconds"] / 1e9)
        assert (record["dtype"], record["device"], record["threads"]) == (dtype, "cpu", 2)
        assert record["verified"] is True


def test_the_table_and_both_files_agree(ricci: Command) -> None:
    Path("cases.txt").write_text(text_of(CASES))
    printed = ricci("bench", "cases.txt", "-o", "out.CSV", "-o", "out.json").stdout.splitlines()
    records = json.loads(Path("out.json").read_text())
    rows = list(csv.DictReader(Path("out.CSV").read_text().splitlines()))
    assert printed[0].split()[:5] == ["case", "ms", "GFLOP/s", "flop/byte", "check"]
    assert printed[1].endswith("  a=6,b=5,i=4,j=3,k=7,c=2")
    for record, row, line in zip(records, rows, printed[1:-2], strict=True):
        assert row.keys() == record.keys()
        for name, value in record.items():
            if name.endswith("_shape"):
                assert row[name] == ("x".join(map(str, value)) or "scalar")
            else:
                assert (row[name] if isinstance(value, str) else json.loads(row[name])) == value
        assert line.split()[:6] == [
            str(record["case"]),
            f"{record['seconds'] * 1e3:.4f}",
            f"{record['gflops']:.2f}",
            f"{record['intensity']:.2f}",
            "ok",
            record["pattern"],
        ]
    mean = math.prod(record["gflops"] for record in records) ** (1 / len(records))
    assert float(printed[-1].split()[2]) == pytest.approx(mean, abs=0.006)


def test_a_pattern_is_no_formula_in_csv(ricci: Command) -> None:
    Path("cases.txt").write_text("+(a)=SUM(a)*R()\n1 2  1 2  0\n")
    ricci("bench", "cases.txt", "-o", "out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert row["pattern"] == "'+(a)=SUM(a)*R()"


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: "\n" + text.replace("\n", " \n\t\n "),
        lambda text: text.replace(" ", "\t").rstrip(),
        lambda text: text.replace(" ", "\u00a0").replace(",", ", ").replace("*", " * "),
        lambda text: "# two cases\n" + text.replace("\n", "  # a note\n"),
    ],
)
def test_a_file_as_people_save_it(ricci: Command, change: Callable[[str], str]) -> None:
    Path("cases.txt").write_bytes(change(text_of(CASES[:2])).encode())
    assert problems(bench(ricci, "cases.txt", "--repeats", "1")) == [case[:2] for case in CASES[:2]]


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("D(a)+=L(a,k)*R(k)", 3, "no line of ranks and extents"),
        ("1 2  2 2 3  1 3", 3, "expected a pattern"),
        ("D(a)+=L(a,k)*R(k)\nD(a)+=L(a,k)*R(k)", 4, "the rank of D"),
        ("D(a)-=L(a,k)*R(k)\n1 2  2 2 3  1 3", 3, "a sign"),
        ("D(a)+=L(a,k)*R(k)*0.5\n1 2  2 2 3  1 3", 3, "text follows"),
        ("D(a)+=L(a,k)*R(k\n1 2  2 2 3  1 3", 3, "')' must follow"),
        ("D(a)+=L(a)\n1 2  1 2", 3, "two factors"),
        ("D(a)+=L(a,k)*R(j)\n1 2  2 2 3  1 3", 3, "in one tensor only"),
        ("D(a)+=L(a,a)*R()\n1 2  2 2 2  0", 3, "twice"),
        ("D(a)+=L(a,k)*R(k)\x1b[2J\n1 2  2 2 3  1 3", 3, r"\x1b[2J"),
        (f"{' ' * 300}D(a)+=L(a)*R()\0x\n1 2  1 2  0", 3, r"expected a pattern"),
        ("D(a)+=L(a,k)*R(k)\n\n\n1 2  3 2 3  1 3", 6, "L has rank 3 here, but 2"),
        ("D(a)+=L(a,k)*R(k)\n1 2  2 2 3  1", 4, "the extent of 'k' in R is missing"),
        ("D(a)+=L(a,k)*R(k)\n1 2  2 2 3  1 3 9", 4, '"9" follows'),
        ("D(a)+=L(a,k)*R(k)\n1 2  2 2 3  1 4", 4, "'k' has extent 3 in one tensor, but 4"),
        ("D(a)+=L(a,k)*R(k)\n1 2  2 2 3  1 1", 4, "'k' has extent 3 in one tensor, but 1"),
        ("D(a)+=L(a,k)*R(k)\n1 0  2 0 3  1 3", 4, "'a' in D is 0"),
        ("D(a)+=L(a,k)*R(k)\n1 2  2 2 -3  1 -3", 4, "'k' in L is -3"),
        ("D(a)+=L(a,k)*R(k)\n1 2.5  2 2 3  1 3", 4, "2.5"),
        (f"D(a)+=L(a)*R()\n1 {2**64}  1 {2**64}  0", 4, str(2**64)),
        ("D()+=L({0})*R({0})\n0".format(",".join(map(str, range(65)))), 3, "at most 64"),
        (f"D(a,b)+=L(a)*R(b)\n2 {10**7} {10**7}  1 {10**7}  1 {10**7}", 3, "need 728 TiB"),
        (f"D(a,b)+=L(a)*R(b)\n2 {2**62} {2**62}  1 {2**62}  1 {2**62}", 3, "memory is free"),
    ],
)
def test_a_bad_case_is_refused_before_any_runs(
    ricci: Command, text: str, line: int, reason: str
) -> None:
    Path("cases.txt").write_text(RING + text)
    Path("out.csv").write_text("old")
    done = ricci("bench", "cases.txt", "-o", "out.csv", status=1)
    assert f"line {line}: " in done.stderr
    assert reason in done.stderr
    assert done.stdout == ""
    assert Path("out.csv").read_text() == "old"


def test_a_damaged_file_is_run_or_refused_with_a_line(ricci: Command) -> None:
    dice = random.Random(0)
    statuses = set()
    for _ in range(60):
        text = bytearray(RING.encode())
        at = dice.randrange(len(text))
        text[at : at + dice.randrange(2)] = dice.choices(
            b"(),|+=*ak01- \n#\xff", k=dice.randrange(2)
        )
        Path("cases.txt").write_bytes(text)
        arguments = [ricci.path, "bench", "cases.txt", "--repeats", "1"]
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 or re.search(r"line \d: ", done.stderr), text
        statuses.add(done.returncode)
    assert statuses == {0, 1}


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        ("absent.txt", 1, "cannot read 'absent.txt'"),
        ("notes.txt", 1, "it has no case"),
        ("cases.csv -o absent/out.csv", 1, "absent/out.csv"),
        ("cases.csv --device cuda:99", 1, "cuda:99"),
        (f"--elements {2**63 - 1}", 1, "case 1: the tensors"),
        ("cases.csv -o cases.csv", 2, "destroy an input"),
        ("cases.csv -o out.npy", 2, ".csv or .json"),
        ("cases.csv --sweep 3", 2, "excludes"),
        ("cases.csv --dtype int32", 2, "float16, bfloat16"),
        ("cases.csv --repeats 0", 2, "from 1"),
        ("--sweep 0", 2, "from 1"),
        ("--max-rank 17", 2, "from 1 to 16"),
    ],
)
def test_refusals(ricci: Command, arguments: str, status: int, reason: str) -> None:
    Path("cases.csv").write_text(RING)
    Path("notes.txt").write_text("# nothing\n\n")
    done = ricci("bench", *arguments.split(), status=status)
    assert reason in done.stderr
    assert done.stdout == ""
    assert Path("cases.csv").read_text() == RING


def test_a_sweep_follows_its_seed(ricci: Command) -> None:
    first = bench(ricci, "--seed", "5", *SMALL)
    again = bench(ricci, "--seed", "5", "--sweep", "8", *SMALL)
    assert len(first) == 20
    assert problems(again) == problems(first[:8])
    assert [r["error"] for r in again] == [r["error"] for r in first[:8]]
    assert problems(bench(ricci, "--seed", "6", "--sweep", "8", *SMALL)) != problems(again)


def test_a_sweep_covers_ranks_and_orders(ricci: Command) -> None:
    records = bench(ricci, "--sweep", "100", "--max-rank", "4", "--dtype", "complex64", *SMALL)
    terms = [re.findall(r"\((.*?)\)", record["pattern"]) for record in records]
    assert all(record["verified"] for record in records)
    assert {len(record["d_shape"]) for record in records} == {0, 1, 2, 3, 4}
    assert {len(record["l_shape"]) for record in records} == {1, 2, 3, 4}
    assert len({d for d, _, _ in terms if len(d) == len("a,b,c")}) == 6
    assert any(set(d) & set(left) & set(right) - {","} for d, left, right in terms)
    for _, shapes in problems(records):
        assert 3000 / 4 < max(map(math.prod, shapes)) <= 3000


def test_on_a_gpu(ricci: Command, gpus: list[str]) -> None:
    Path("cases.txt").write_text(text_of(CASES))
    records = bench(ricci, "cases.txt", "--device", gpus[-1], "--dtype", "complex64")
    assert [(r["device"], r["verified"]) for r in records] == [(gpus[-1], True)] * len(CASES)


def test_a_case_too_large_for_the_gpu(ricci: Command, simulated_gpu: None) -> None:
    Path("cases.txt").write_text(RING + "D(a)+=L(a)*R()\n1 100000  1 100000  0")
    small = os.environ | {"RICCI_SIMULATED_BYTES": str(2**20)}
    done = ricci("bench", "cases.txt", "--device", "cuda", status=1, env=small)
    assert re.search(r"case 2, line 3: .* is free on cuda:0", done.stderr)
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("dtype", "element", "bit"),
    [
        ("float64", 200, 16),
        ("float64", 9999, 16),
        ("float64", 20999, 16),
        ("float32", 20999, 17),
        ("float32", 777, 30),
        ("complex128", 4321, 64 + 16),
        ("float16", 12345, 14),
    ],
)
def test_one_wrong_bit_fails_the_check(
    ricci: Command, simulated_gpu: None, dtype: str, element: int, bit: int
) -> None:
    # The device spoils a bit that only the second result is long enough to have.
    cases = [CASES[2], ("D(a,n,b)+=L(k,n,a)*R(b,k,n)", [[70, 5, 60], [9, 5, 70], [60, 9, 5]], 0)]
    Path("cases.txt").write_text(text_of([*cases, CASES[2]]))
    faulty = os.environ | {"RICCI_SIMULATED_FLIP": str(8 * SIZES[dtype] * element + bit)}
    job = ["bench", "cases.txt", "--device", "cuda", "--dtype", dtype, "-o", "out.json"]
    done = ricci(*job, status=1, env=faulty)
    assert "wrong results: 1 of 3; in case 2, line 3" in done.stderr
    assert [line.split()[4] for line in done.stdout.splitlines()[1:4]] == ["ok", "WRONG", "ok"]
    assert [r["verified"] for r in json.loads(Path("out.json").read_text())] == [True, False, True]


def test_an_interrupt_keeps_the_old_output(ricci: Command) -> None:
    Path("cases.txt").write_text(RING)
    Path("out.csv").write_text("old")
    job = [ricci.path, "bench", "cases.txt", "--repeats", "1000000", "-o", "out.csv"]
    with subprocess.Popen(job, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        assert b"GFLOP/s" in process.stdout.readline()
        process.terminate()
        assert process.wait(120) == -signal.SIGTERM
    assert files_here() == ["cases.txt", "out.csv"]
    assert Path("out.csv").read_text() == "old"
