import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[2] / "samples"
#: The command that the wheel installed.
PROGRAM = shutil.which("tinyvote", path=sysconfig.get_path("scripts"))


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the command in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        line = [PROGRAM, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
