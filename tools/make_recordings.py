"""Makes up the recordings of the manual: an accelerometer on a fan, which is well or faulty.

    python3 tools/make_recordings.py FOLDER

None of this is measured. It writes FOLDER/train and FOLDER/test, with a subfolder for each state.
"""

import math
import random
import sys
from pathlib import Path

RATE = 400
SECONDS = 12


def recording(state: str, seed: int) -> str:
    chance = random.Random(seed)
    turns = 28 + 4 * chance.random()
    swing = 0.2 if state == "unbalanced" else 0.05
    lines = ["time_ms,x,y,z"]
    for sample in range(RATE * SECONDS):
        angle = 2 * math.pi * turns * sample / RATE
        knock = 0.6 if state == "rattling" and chance.random() < 0.03 else 0.0
        axes = [swing * math.cos(angle), swing * math.sin(angle), 1 + knock]
        noisy = (f"{axis + 0.1 * (chance.random() - 0.5):.3f}" for axis in axes)
        lines.append(f"{1000 * sample / RATE},{','.join(noisy)}")
    return "\n".join(lines) + "\n"


def main(folder: Path) -> None:
    for number, state in enumerate(["steady", "unbalanced", "rattling"]):
        for take in range(12):
            place = folder / ("train" if take < 10 else "test") / state
            place.mkdir(parents=True, exist_ok=True)
            (place / f"{take}.csv").write_text(recording(state, 100 * number + take))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
