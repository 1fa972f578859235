"""`ricci explain --draw`."""

import html
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ricci_command import Command

LABELS = ['"]x[y="', "a\\", "\\N", "</text>", "&lt;", "\x1b[2J\x00\n", "é漢\uffff"]
SHOWN = [*LABELS[:5], r"\x1b[2J\x00\n", r"é漢\uffff"]


def group(name: str, tag: str) -> list[ElementTree.Element]:
    return ElementTree.parse("tree.svg").findall(f"{{*}}g[@id='{name}']/{{*}}{tag}")


def test_width_follows_size_and_colour_cost(ricci: Command) -> None:
    job = ["explain", "ab,bc,cd,de->ae", "2x30", "30x400", "400x5", "5x3", "--optimize", "none"]
    assert ricci(*job, "--draw", "tree.svg").stdout == ricci(*job).stdout

    def figure(element: ElementTree.Element) -> int:
        return int(element.findtext("{*}title", "").split(": ")[1].split()[0])

    edges = sorted(group("edges", "path"), key=figure)
    assert [figure(edge) for edge in edges] == [6, 10, 15, 60, 800, 2000, 12000]
    widths = [float(edge.attrib["stroke-width"]) for edge in edges]
    assert widths == sorted(set(widths))
    steps = sorted(group("steps", "circle"), key=figure)
    assert [figure(step) for step in steps] == [30, 4000, 24000]
    lightness = [sum(bytes.fromhex(step.attrib["fill"][1:])) for step in steps]
    assert lightness == sorted(set(lightness), reverse=True)
    assert {"30", "24000", "6", "12000"} <= {text.text for text in group("legend", "text")}

    ricci(*job, "--draw", "tree.dot")
    arrows = re.findall(r"n(\d+) -> n(\d+)", Path("tree.dot").read_text())
    assert sorted(arrows) == list(zip("012345", "445656", strict=True))


def test_labels_stay_text(ricci: Command) -> None:
    network = {"inputs": [[x] for x in LABELS], "output": [], "sizes": dict.fromkeys(LABELS, 2)}
    Path('<&".json').write_text(json.dumps(network))
    printed = ricci("explain", '<&".json', "--draw", "tree.svg").stdout
    assert all(line.isprintable() for line in printed.split("\n"))
    assert all(label in printed for label in SHOWN)
    inputs = [text.text for text in group("inputs", "text")]
    assert inputs == [f"{label}  #{i + 1}" for i, label in enumerate(SHOWN)]

    ricci("explain", '<&".json', "--draw", "tree.gv")
    dot = Path("tree.gv").read_text(encoding="utf-8")
    quoted = re.findall(r'^  n\d+ \[label="#\d+\\n((?:[^"\\]|\\\\)*)"\]$', dot, re.MULTILINE)
    assert [html.unescape(label.replace("\\\\", "\\")) for label in quoted] == SHOWN


@pytest.mark.parametrize("tensors", [1, 5000])
def test_any_tree_fits_its_picture(ricci: Command, tensors: int) -> None:
    inputs = [[i, i + 1] for i in range(tensors)]
    network = {"inputs": inputs, "output": [0], "sizes": [2] * (tensors + 1)}
    Path("net.json").write_text(json.dumps(network))
    ricci("explain", "net.json", "--optimize", "none", "--steps", "0", "--draw", "tree.svg")
    size = ElementTree.parse("tree.svg").getroot().attrib
    width, height = float(size["width"]), float(size["height"])
    assert max(width, height) < 2100
    places = {(float(s.attrib["cx"]), float(s.attrib["cy"])) for s in group("steps", "circle")}
    assert len(places) == tensors - 1
    assert all(0 < x < width and 0 < y < height for x, y in places)
