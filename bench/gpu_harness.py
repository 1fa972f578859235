"""Time several engines on the same GPU tensors with device events, and check that they agree.

All engines share one process, one stream and the same input memory, and take turns.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

from harness import LIMIT, OURS, TOLERANCE, Call, Case, Row

ROUNDS = 3
SECONDS_PER_BATCH = 0.003


def set_up() -> str:
    """Hold the peers to full precision, and name what is compared."""
    os.environ.pop("CUPY_TF32", None)
    torch, cupy, ours = map(import_module, ("torch", "cupy", OURS))
    torch.set_float32_matmul_precision("highest")
    return (
        f"{torch.cuda.get_device_name()}: {OURS} {ours.__version__}, "
        f"PyTorch {torch.__version__}, CuPy {cupy.__version__}"
    )


def run(
    suite: Callable[[], list[Case]],
    selected: list[int],
    report: Callable[[Row], None],
) -> list[Row]:
    """Measure the selected cases of a suite."""
    cases = suite()
    rows = []
    for index in selected:
        case = cases[index].on_gpu
        assert case is not None
        rows.append(_measure(case))
        report(rows[-1])
    return rows


def _measure(case: Case) -> Row:
    row = Row(case.name)
    inputs = case.inputs()
    calls = _checked_calls(case, inputs, row)
    # The first time of each only sizes its batches.
    batches = {
        engine: math.ceil(SECONDS_PER_BATCH / seconds_per_call(call, 1))
        for engine, call in calls.items()
    }
    for _ in range(ROUNDS):
        for engine, call in calls.items():
            seconds = seconds_per_call(call, batches[engine])
            row.seconds[engine] = min(seconds, row.seconds.get(engine, seconds))
    return row


def _checked_calls(case: Case, inputs: tuple[Any, ...], row: Row) -> dict[str, Call]:
    """The calls that are right, warmed up on other values. The others go to the row's faults."""
    torch = import_module("torch")
    values = inputs[0].clone()
    expected = None
    calls = {}
    for engine in sorted(case.engines, key=lambda name: name != case.reference):
        try:
            call = case.engines[engine](*inputs)
            inputs[0].fill_(1)
            # So that no engine inherits a right result in memory that is given or recycled.
            torch.from_dlpack(call()).fill_(0)
            inputs[0].copy_(values)
            result = torch.from_dlpack(call())
            if engine == case.reference:
                expected = result.clone()
            fault = None if engine == LIMIT else _fault_of(result, expected)
        except Exception as error:  # Whatever an engine raises belongs in the table.
            fault = f"{type(error).__name__}: {error}"[:120]
        if fault is None:
            calls[engine] = call
        else:
            row.faults[engine] = fault
    inputs[0].copy_(values)
    return {engine: calls[engine] for engine in case.engines if engine in calls}


def _fault_of(result: Any, expected: Any) -> str | None:
    """Compare every element."""
    if expected is None:
        return "no reference result"
    if not result.is_contiguous():
        return "the result is not C-contiguous"
    if (result.shape, result.dtype) != (expected.shape, expected.dtype):
        return "WRONG RESULT"
    tolerance = TOLERANCE.get(str(expected.dtype).removeprefix("torch."), 1e-9)
    right = (result - expected).abs().max().item() <= tolerance * expected.abs().max().item()
    return None if right else "WRONG RESULT"


def seconds_per_call(call: Call, count: int) -> float:
    """Over calls that are queued back to back: the GPU's time or the host's, whichever is more."""
    cuda = import_module("torch").cuda
    start, end = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    start.record()
    for _ in range(count):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / count
