"""What `progress=True` shows."""

import sys
import time

_WIDTH = 30
_SECONDS_BETWEEN_DRAWS = 0.2
# Before this share is done, an estimate of the time left would be noise.
_LEAST_FOR_ESTIMATE = 0.01


class Bar:
    """One line of stderr, which is drawn anew as a call goes on, and ended when that is done."""

    def __init__(self) -> None:
        self._start = self._next_draw = time.monotonic()

    def __call__(self, done: float) -> None:
        now = time.monotonic()
        if (now < self._next_draw and done < 1) or sys.stderr is None:
            return
        self._next_draw = now + _SECONDS_BETWEEN_DRAWS
        seconds = now - self._start
        if done >= 1:
            note = f"{seconds:.1f} s"
        else:
            note = f"{seconds * (1 - done) / done:.0f} s left" if done > _LEAST_FOR_ESTIMATE else ""
        line = f"\r[{'#' * int(done * _WIDTH):{_WIDTH}}] {int(100 * done):3}%  {note:16}"
        print(line, end="\n" if done >= 1 else "", file=sys.stderr, flush=True)
