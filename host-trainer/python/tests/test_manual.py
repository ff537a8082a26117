import re
import subprocess
import sys

from conftest import SAMPLES


def test_the_manuals_examples_run(tmp_path):
    trainer = SAMPLES.parent
    page = (trainer.parent / "docs/python.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    script = script.replace('"host-trainer', f'"{trainer.as_posix()}')
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    scores, novel, pitches, kinds, face, events = said.decode().splitlines()
    assert novel.startswith("[-1 -1]") and pitches == "[ 5 20]"
    assert float(scores.split()[0]) > 0.85 and len(face.split()) == 5
    assert kinds == "['face' 'place']"
    assert events == str(["start", "cross", "cross", "end"])
    assert "WINE_SCRATCH_SIZE" in (tmp_path / "wine.h").read_text()
