#!/usr/bin/env python3
"""Check that a million calls with changing shapes leave resident memory flat.

One call in ten has a shape that is drawn anew, from far more than the plan cache holds. The others
repeat one of the last hundred. The status is 1 if memory grows after the first tenth of the calls,
once the pool and glibc's malloc have given back the freed blocks that they keep for reuse.
"""

from __future__ import annotations

import argparse
import ctypes
import random
import sys
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

import ricci
from processes import MIB, status_bytes

NEW_SHAPE_EVERY = 10
RECENT_SHAPES = 100
LONGEST = 24
# At the default length this is 2.4 bytes for each call, or 24 for each new shape.
ALLOWED_GROWTH = 2 * MIB

Call = Callable[[], object]


def draw_call(dice: random.Random, values: np.ndarray) -> Call:
    i, j, k, m = (dice.randint(1, LONGEST) for _ in range(4))

    def array(*shape: int) -> np.ndarray:
        return values[: np.prod(shape)].reshape(shape)

    match dice.randrange(4):
        case 0:
            return partial(ricci.einsum, "bij,jk->bik", array(m, i, j), array(j, k))
        case 1:
            return partial(ricci.einsum, "ij,jk,km->mi", array(i, j), array(j, k), array(k, m))
        case 2:
            return partial(ricci.reduce, array(i, j * m, k), "i (j m) k -> k i j", "max", m=m)
        case _:
            return partial(ricci.repeat, array(i, j, k), "i j k -> k (j m) i", m=m)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    calls = parser.parse_args().calls
    if calls < 10:
        parser.error("--calls must be at least 10")
    dice = random.Random(0)
    values = np.random.default_rng(0).random(LONGEST**4)
    recent: deque[Call] = deque(maxlen=RECENT_SHAPES)
    resident = []
    for number in range(calls):
        if number % NEW_SHAPE_EVERY == 0:
            recent.append(draw_call(dice, values))
            recent[-1]()
        else:
            dice.choice(recent)()
        if number + 1 in (calls // 10, calls // 2, calls):
            as_found = status_bytes("VmRSS")
            ricci.Device("cpu").release_pooled_memory()
            ctypes.CDLL(None).malloc_trim(0)
            resident.append(status_bytes("VmRSS"))
            print(
                f"after {number + 1:9,} calls: {as_found / MIB:6.1f} MiB,",
                f"or {resident[-1] / MIB:6.1f} without freed blocks",
                flush=True,
            )
    growth = resident[-1] - resident[0]
    print(f"growth: {growth / MIB:.1f} MiB, of {ALLOWED_GROWTH / MIB:.1f} allowed")
    return int(growth > ALLOWED_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
