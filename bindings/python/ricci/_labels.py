"""Spell the integer labels of NumPy's interleaved form as a pattern."""

import operator
import string
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ricci._native import Error

# In NumPy's order, which is also that of the code points, so implicit outputs sort alike.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase
# From here on, a million code points follow without surrogates.
_FIRST_OTHER = 0x20000
_LONGEST_LEGEND = 52


def letter(number: int) -> str:
    """Give a label for each number from 0 on, in ascending order."""
    return _LETTERS[number] if number < len(_LETTERS) else chr(_FIRST_OTHER + number)


class Spelled(NamedTuple):
    """A call in pattern form, and the letter that stands for each integer label."""

    pattern: str
    operands: tuple[Any, ...]
    letters: dict[int, str]

    def legend(self) -> str:
        """Give a last line for an error message, which speaks of the letters."""
        pairs = [f"{name} is {label}" for label, name in self.letters.items()]
        shown = pairs if len(pairs) <= _LONGEST_LEGEND else [*pairs[:_LONGEST_LEGEND], "..."]
        return f"\n  where {', '.join(shown)}" if pairs else ""


def spell(arguments: Sequence[Any]) -> Spelled:
    """Read `operand, labels, ..., [output labels]`, or a pattern and its operands."""
    if arguments and isinstance(arguments[0], str | bytes):
        pattern = arguments[0]
        text = pattern.decode() if isinstance(pattern, bytes) else pattern
        return Spelled(text, tuple(arguments[1:]), {})
    if len(arguments) < 2:
        raise Error("einsum: needs a pattern and its operands, or operands and their labels")

    has_output = len(arguments) % 2 == 1
    lists = [*arguments[1::2], arguments[-1]] if has_output else arguments[1::2]
    terms = [_read_labels(labels) for labels in lists]
    labels = sorted({label for term in terms for label in term if label is not None})
    letters = {label: letter(rank) for rank, label in enumerate(labels)}
    texts = ["".join("..." if label is None else letters[label] for label in t) for t in terms]
    output = "->" + texts.pop() if has_output else ""
    return Spelled(",".join(texts) + output, tuple(arguments[:-1:2]), letters)


def _read_labels(labels: Iterable[Any]) -> list[int | None]:
    """Read a list of labels, with None for an ellipsis."""
    try:
        return [None if label is Ellipsis else operator.index(label) for label in labels]
    except TypeError:
        raise TypeError(
            f"einsum: labels must be a list of integers and Ellipsis, not {labels!r}"
        ) from None
