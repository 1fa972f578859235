"""Progress and interruption, on a job that would run for minutes."""

import json
import os
import pty
import select
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
from ricci_command import Command, files_here

FILES = ["a.npy", "net.json", "out.npy"]
RUN = "einsum ik,jk a.npy a.npy -o out.npy --dtype int64"
TILED = f"{RUN} --memory-limit 32MiB"
SEARCH = "explain net.json --seconds 600 --save-path out.npy"


class LongJob:
    """A job whose standard error is a terminal."""

    def __init__(self, command: str, line: str) -> None:
        # The input is a sparse file, so only the arithmetic is large: 2e12 integer products.
        np.lib.format.open_memmap("a.npy", "w+", np.int8, (1000, 2_000_000))
        labels = np.random.default_rng(0).permutation(600) // 2
        network = {"inputs": labels.reshape(200, 3).tolist(), "output": [], "sizes": [2] * 300}
        Path("net.json").write_text(json.dumps(network))
        Path("out.npy").write_text("old")
        self.terminal, writer = pty.openpty()
        self.process = subprocess.Popen(
            [command, *line.split(), "--threads", "2"],
            stderr=writer,
            preexec_fn=self.default_signals,
        )
        os.close(writer)

    @staticmethod
    def default_signals() -> None:
        # A test run in the background or under nohup would pass on ignored signals.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def read_until(self, text: bytes) -> bytes:
        seen = b""
        while text not in seen:
            assert select.select([self.terminal], [], [], 120)[0], seen
            seen += os.read(self.terminal, 4096)
        return seen

    def assert_ends_cleanly(self, status: int) -> None:
        assert self.process.wait(120) == status
        assert files_here() == FILES
        assert Path("out.npy").read_text() == "old"


@pytest.fixture
def job(ricci: Command, request: pytest.FixtureRequest) -> Iterator[LongJob]:
    """A job that has begun to show its progress."""
    job = LongJob(ricci.path, getattr(request, "param", RUN))
    try:
        job.read_until(b"%")
        yield job
    finally:
        job.process.kill()
        job.process.wait()
        os.close(job.terminal)
        Path("a.npy").unlink()


@pytest.mark.parametrize("job", [RUN, TILED], indirect=True)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stop_signal_erases_the_bar_and_the_partial_file(
    job: LongJob, number: signal.Signals
) -> None:
    job.process.send_signal(number)
    assert b"\r\x1b[Kricci: interrupted" in job.read_until(b"interrupted")
    job.assert_ends_cleanly(-number)


@pytest.mark.parametrize("job", [SEARCH], indirect=True)
def test_a_search_shows_progress_and_stops(job: LongJob) -> None:
    job.read_until(b"searching [")
    job.process.send_signal(signal.SIGINT)
    assert b"\r\x1b[Kricci: interrupted" in job.read_until(b"interrupted")
    job.assert_ends_cleanly(-signal.SIGINT)


@pytest.mark.parametrize("job", [RUN, TILED], indirect=True)
def test_a_killed_job_keeps_the_old_file(job: LongJob) -> None:
    job.process.kill()
    job.process.wait()
    assert Path("out.npy").read_text() == "old"


@pytest.mark.parametrize("job", [RUN, TILED], indirect=True)
def test_an_input_shortened_during_the_run(job: LongJob) -> None:
    os.truncate("a.npy", 0)
    job.read_until(b"shortened while in use")
    assert job.process.wait(120) == 1
    assert Path("out.npy").read_text() == "old"
