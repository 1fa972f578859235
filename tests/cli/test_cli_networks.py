"""Networks in JSON: explained, sliced, saved as paths, and run."""

import json
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ricci_command import Command

PATTERN = "ab,bce,cd,dea,e->ad"
INPUTS = [[0, 1], [1, 2, 4], [2, 3], [3, 4, 0], [4]]
SIZES = [5, 6, 7, 3, 4]
SHAPES = [[SIZES[label] for label in term] for term in INPUTS]
NETWORK = {"inputs": INPUTS, "output": [0, 3], "sizes": SIZES}
PATH = [[0, 2], [0, 2], [0, 2], [0, 1]]
WORDS = {"inputs": [list(term) for term in PATTERN[:-4].split(",")], "output": ["a", "d"]}
WORD_SIZES = dict(zip("abcde", SIZES, strict=True))


def save(network: Any, name: str = "net.json") -> str:
    Path(name).write_text(json.dumps(network))
    return name


def totals(text: str) -> dict[str, str]:
    lines = text.split("\n\n")[-1].splitlines()
    return {line[:13].strip(): line[13:] for line in lines}


def step_costs(network: dict[str, Any], path: list[list[int]]) -> list[int]:
    terms, costs = [set(term) for term in network["inputs"]], []
    uses = Counter(label for term in (*terms, network["output"]) for label in term)
    for step in path:
        taken = [terms.pop(position) for position in sorted(step, reverse=True)]
        labels = set().union(*taken)
        costs.append(math.prod(network["sizes"][label] for label in labels))
        uses.subtract(label for term in taken for label in term)
        terms.append({label for label in labels if uses[label]})
        uses.update(terms[-1])
    assert len(terms) == 1
    return costs


def lattice(side: int, extent: int) -> dict[str, Any]:
    """A square lattice on a torus."""

    def site(row: int, column: int) -> int:
        return 2 * (row % side * side + column % side)

    inputs = [
        [site(i, j), site(i, j) + 1, site(i - 1, j), site(i, j - 1) + 1]
        for i in range(side)
        for j in range(side)
    ]
    return {"inputs": inputs, "output": [], "sizes": [extent] * (2 * side * side)}


def save_tensors(rng: np.random.Generator, network: dict[str, Any]) -> list[Any]:
    """Saves t0.npy and so on, and gives the arguments of NumPy's einsum."""
    arguments = []
    for i, term in enumerate(network["inputs"]):
        array = rng.normal(size=[network["sizes"][label] for label in term])
        np.save(f"t{i}.npy", array)
        arguments += [array, term]
    return [*arguments, network["output"]]


def test_a_given_path_is_priced(ricci: Command) -> None:
    text = ricci("explain", save(NETWORK | {"path": PATH})).stdout
    rows = [re.split(r"  +", line.strip()) for line in text.splitlines()[1:5]]
    costs = step_costs(NETWORK, PATH)
    assert [int(row[4]) for row in rows] == costs
    assert rows[0] == [
        "1",
        "#1, #3",
        "0 1, 2 3 -> 0 1 2 3",
        "630",
        "630",
        f"{630 / sum(costs):.0%}",
    ]
    assert totals(text)["order"] == "given"
    assert totals(text)["cost"].startswith(f"{sum(costs)} multiply-adds")
    assert totals(text)["largest"].startswith("630 elements (2^9.30), 4.92 KiB of float64")


def test_peak_memory(ricci: Command) -> None:
    chain = {"pattern": "ab,bc,cd,de", "shapes": [[4, 2], [2, 8], [8, 16], [16, 3]]}
    text = ricci("explain", save(chain), "--optimize", "none", "--dtype", "float32").stdout
    held, inputs = 4 * 8 + 4 * 16, 8 + 16 + 128 + 48
    assert totals(text)["peak memory"] == (
        f"{4 * held} B of intermediates, beside {4 * inputs} B of inputs and 48 B of result"
    )


@pytest.mark.parametrize(
    "network",
    [
        NETWORK | {"sizes": dict(enumerate(SIZES)), "note": {"inputs": [{"a": 1}], "sizes": None}},
        NETWORK | {"sizes": [5.0, 6, "7", 3, 4]},
        WORDS | {"size_dict": WORD_SIZES},
        WORDS | {"shapes": SHAPES},
        {"inputs": PATTERN[:-4].split(","), "output": "ad", "sizes": WORD_SIZES},
        {"eq": PATTERN, "shapes": SHAPES},
    ],
)
def test_every_spelling_of_a_network(ricci: Command, network: dict[str, Any]) -> None:
    expected = totals(ricci("explain", save(NETWORK | {"path": PATH})).stdout)
    text = json.dumps(network | {"path": ["einsum_path", *PATH]}, indent="\t")
    Path("windows.JSON").write_text(f"// A network\n{text}", encoding="utf-8-sig", newline="\r\n")
    assert totals(ricci("explain", "windows.JSON").stdout) == expected


def test_search_options_replace_the_files_path(ricci: Command) -> None:
    save(NETWORK | {"path": PATH})
    flags = ["--minimize", "flops", "--seed", "7", "--seconds", "0.05", "--save-path", "p.json"]
    found = totals(ricci("explain", "net.json", *flags).stdout)
    cost = sum(step_costs(NETWORK, json.loads(Path("p.json").read_text())[1:]))
    assert found["order"] == "searched"
    assert found["cost"].startswith(f"{cost} ")
    assert cost < sum(step_costs(NETWORK, PATH))
    for given in (["--path", "p.json"], ["--optimize", Path("p.json").read_text().strip()]):
        assert totals(ricci("explain", "net.json", *given).stdout)["cost"] == found["cost"]


def test_a_cost_past_any_double(ricci: Command) -> None:
    network = lattice(12, 2**62)
    flags = ["--optimize", "greedy", "--steps", "2", "--save-path", "p.json"]
    text = ricci("explain", save(network), *flags).stdout
    costs = step_costs(network, json.loads(Path("p.json").read_text())[1:])
    assert sum(costs) > 2**1024
    assert totals(text)["cost"].endswith(f"(2^{math.log2(sum(costs)):.2f})")
    assert totals(text)["cost"].split()[0].endswith(f"e+{len(str(sum(costs))) - 1}")
    listed = [costs[int(line.split()[0]) - 1] for line in text.split("\n\n")[0].splitlines()[1:]]
    assert sorted(listed) == sorted(costs)[-2:]


def test_a_limit_is_met_by_slices(ricci: Command) -> None:
    job = ["explain", save(lattice(5, 4)), "--optimize", "greedy"]
    assert "slices" not in totals(ricci(*job).stdout)
    sliced = totals(ricci(*job, "--memory-limit", "900KiB").stdout)
    amount, unit = sliced["peak memory"].split()[:2]
    assert unit == "KiB"
    assert float(amount) <= 900
    assert float(sliced["slices"].split(",")[0]) > 1
    assert float(sliced["overhead"].split()[0]) >= 1


def test_a_saved_path_serves_numpy_and_einsum(ricci: Command, rng: np.random.Generator) -> None:
    arguments = save_tensors(rng, NETWORK)
    ricci("explain", save(NETWORK), "--optimize", "none", "--save-path", "p.json")
    path = json.loads(Path("p.json").read_text())
    files = [f"t{i}.npy" for i in range(len(INPUTS))]
    ricci("einsum", PATTERN, *files, "--path", "p.json", "--save-path", "q.json", "-o", "out.npy")
    assert_allclose(np.load("out.npy"), np.einsum(*arguments, optimize=path), atol=1e-11)
    assert json.loads(Path("q.json").read_text()) == path


def test_running_a_network_in_slices(ricci: Command, rng: np.random.Generator) -> None:
    network = lattice(4, 4)
    arguments = save_tensors(rng, network)
    job = [save(network), "t{}.npy", "--memory-limit", "256KiB", "--threads", "2"]
    assert "slices" in ricci("explain", *job).stdout
    ricci("einsum", *job, "--save-path", "p.json", "-o", "out.npy")
    path = json.loads(Path("p.json").read_text())
    assert_allclose(np.load("out.npy"), np.einsum(*arguments, optimize=path), rtol=1e-9)

    globbed = sorted(map(str, Path().glob("t*.npy")))
    refusal = ricci("einsum", "net.json", *globbed, "-o", "x.npy", status=2).stderr
    assert "'t15.npy' comes before 't2.npy'" in refusal


def test_running_a_network_with_any_labels(ricci: Command, rng: np.random.Generator) -> None:
    names = ["a b", "->", "\u2113_1", "", "7"]
    arguments = save_tensors(rng, NETWORK | {"inputs": [*INPUTS, []]})
    inputs = [[names[label] for label in term] for term in [*INPUTS, []]]
    ricci("contract", save({"inputs": inputs, "output": ["a b", ""]}), "t{}.npy", "-o", "out.npy")
    assert_allclose(np.load("out.npy"), np.einsum(*arguments), atol=1e-11)

    np.save("t2.npy", np.ones((7, 1)))
    refusal = ricci("einsum", save(NETWORK), "t{}.npy", "-o", "out.npy", status=1).stderr
    assert "'t2.npy' has shape (7, 1), but label 3, on axis 1 of tensor #3, has extent 3" in refusal


def test_a_pattern_that_ends_like_a_network(ricci: Command) -> None:
    assert ricci.einsum("...json", np.ones((1, 2, 3, 4))).shape == (1, 4, 3, 2)


DEEP = "[" * 50_000 + "]" * 50_000
VECTOR = '{"inputs": [[0]], "output": [], '


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "line 1, column 1"),
        ('{"inputs": [[0]],\r\n "output": [],\r\n}', "line 3, column 1"),
        ("[]", 'expected an object with "inputs"'),
        ('{"inputs": [[0]], "outputs": []}', '"output" is missing'),
        ('{"inputs": [], "output": []}', "inputs: a network needs a tensor"),
        ('{"inputs": [[0], [1, 2.5]], "output": []}', "inputs[1][1]: expected a string or an int"),
        ('{"inputs": [[0]], "output": ["\\u001b"]}', r'output: "\x1b" is a label of no input'),
        ('{"inputs": [[0]], "output": []}', 'no "sizes"'),
        pytest.param('{"inputs": ' + DEEP + "}", "inputs[0][0]: expected a string", id="deep"),
        pytest.param('{"tree": ' + DEEP + "}", 'neither "inputs"', id="deep and unknown"),
        (VECTOR + '"sizes": []}', 'sizes: there is no extent for label "0"'),
        (VECTOR + '"sizes": [-1]}', "sizes[0]: expected a whole number from 0"),
        (VECTOR + '"sizes": {"0": 9223372036854775808}}', 'sizes["0"]: expected a whole number'),
        (VECTOR + '"sizes": [1e999]}', "'1e999' in \"sizes\""),
        (VECTOR + '"sizes": {"0": 2, "0": 3}}', '"0" is given twice in "sizes"'),
        (VECTOR + '"sizes": [2], "shapes": [[3]]}', 'shapes[0]: "0" has extent 3 here, but 2'),
        (VECTOR + '"sizes": [2], "path": [[0, -1]]}', "path[0][1]: expected a position"),
        ('{"pattern": "ij,j", "shapes": [[2, 3], [4]]}', "axis 'j' has extent 3"),
    ],
)
def test_a_bad_network_is_refused_with_the_place(ricci: Command, text: str, reason: str) -> None:
    Path("net.json").write_text(text)
    refusal = ricci("explain", "net.json", "--draw", "tree.svg", status=1).stderr
    assert "'net.json'" in refusal
    assert reason in refusal
    assert not Path("tree.svg").exists()


def test_a_network_is_never_overwritten(ricci: Command) -> None:
    refusal = ricci("explain", save(NETWORK), "--save-path", "./net.json", status=2).stderr
    assert "would destroy an input" in refusal
    assert json.loads(Path("net.json").read_text()) == NETWORK
