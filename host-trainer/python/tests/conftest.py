import subprocess
import sys
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command that the wheel installed, in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        program = Path(sys.executable).with_name("tinyvote")
        return subprocess.run(
            [program, *map(str, arguments)], check=True, capture_output=True, text=True
        ).stdout

    return run
