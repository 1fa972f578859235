"""Each test starts in an empty folder. RICCI_COMMAND names the command, by default from PATH."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from ricci_command import Command


@pytest.fixture
def ricci(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Command:
    path = shutil.which(os.environ.get("RICCI_COMMAND", "ricci"))
    assert path, "set RICCI_COMMAND to the path of the ricci command"
    command = Command(str(Path(path).absolute()))
    monkeypatch.chdir(tmp_path)
    return command


@pytest.fixture
def rng() -> np.random.Generator:
    return np.random.default_rng(0)
