"""The links of the Markdown pages lead somewhere, and the rows of docs/migrating.md are true."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    page for folder in (".", "docs", "bench", "examples") for page in (ROOT / folder).glob("*.md")
)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    names = []
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        name = numbered = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while numbered in names:
            repeats += 1
            numbered = f"{name}-{repeats}"
        names.append(numbered)
    return names


def dead_links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", text):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_every_link_leads_somewhere():
    assert [f"{page.name}: {link}" for page in PAGES for link in dead_links(page)] == []


def test_dead_links_are_seen(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `x.y` call\n# Twice\n# Twice\n```sh\n# comment\n```\n`f[0](x)` [a](#the-xy-call) "
        "[`b`](a.md#twice-1) [c](#comment) [d](a.md#twice-2) [e](b.md)\n"
    )
    assert list(dead_links(page)) == ["#comment", "a.md#twice-2", "b.md"]


@pytest.mark.parametrize("library", ["NumPy", "einops"])
def test_both_sides_of_a_migration_agree(library):
    text = (ROOT / "docs/migrating.md").read_text(encoding="utf-8")
    names = {}
    exec(doctest.script_from_examples(re.search(r"```pycon\n(.*?)```", text, re.S)[1]), names)
    rows = re.search(rf"^\| {library} \| Ricci \|\n.*\n((?:\|.*\n)+)", text, re.M)[1]
    for row in rows.splitlines():
        theirs, ours = (eval(cell, names) for cell in re.findall(r"\| `([^`]+)`", row))
        np.testing.assert_allclose(ours, theirs, rtol=1e-12, err_msg=row, strict=True)
