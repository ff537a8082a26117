#!/usr/bin/env python3
"""Measures the figures of docs/defects.md and docs/learning.md.

    tools/benchmark_novelty.py defects COMMUTATORS
    tools/benchmark_novelty.py learning BEARINGS

COMMUTATORS has train, test/good and test/defective. BEARINGS has train and test, with a folder for
each fault and files named by their speed. TINYVOTE names another program.
"""

import array
import json
import os
import subprocess
import sys
import tempfile
import wave
from pathlib import Path
from statistics import mean

SHIPPED = 1797
# The speed of the device's own machine, which falls with its load, and the gain of its sensor.
MACHINES = [(1750, 1.0), (1730, 1.0), (1772, 1.1), (1772, 2.0), (1772, 0.5)]
LEARNT, TESTED = range(7), range(7, 10)


def run(*arguments: object) -> str:
    command = [os.environ.get("TINYVOTE", "tinyvote"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def defects(data: Path, scratch: Path) -> None:
    model = scratch / "model.tvm"
    print(run("train", data / "train", "--task", "novelty", "-o", model), end="")
    line = ["eval", model, data / "test", "--ordinary", "good", "--json"]
    figures = json.loads(run(*line))
    novel = figures["classes"][1]
    print(
        f"AUC {figures['auc']:.3f}; {novel['recall_pct']:.1f}% found,",
        f"with {novel['false_alarm_pct']:.1f}% false alarms",
    )


def join(sources: list[Path], gain: float, path: Path) -> Path:
    """Writes the 16-bit `sources` end to end, times `gain`."""
    with wave.open(str(path), "wb") as joined:
        for source in sources:
            with wave.open(str(source)) as part:
                if source == sources[0]:
                    joined.setparams(part.getparams())
                samples = array.array("h", part.readframes(part.getnframes()))
            scaled = (max(-32768, min(32767, round(gain * it))) for it in samples)
            joined.writeframes(array.array("h", scaled).tobytes())
    return path


def novel_pct(model: Path, recordings: list[Path]) -> float:
    lines = run("predict", model, *recordings, "--windows").splitlines()[1:]
    return 100 * mean(line.startswith("true") for line in lines)


def learning(data: Path, scratch: Path) -> None:
    faults = sorted(folder.name for folder in (data / "train").iterdir())

    def recording(fault: str, speed: int, gain: float, takes: range) -> Path:
        files = [next(data.glob(f"*/{fault}/{speed}rpm_{it}.wav")) for it in takes]
        return join(files, gain, scratch / f"{fault}-{takes.start}.wav")

    shipped, added, afresh, again = (scratch / f"{it}.tvm" for it in range(4))
    print("% of windows that are novel, of the ordinary class and of the others")
    print("speed gain: as shipped | added | afresh | trained on the PC")
    for speed, gain in MACHINES:
        tests = {fault: recording(fault, speed, gain, TESTED) for fault in faults}
        rows = []
        for fault in faults:
            first = recording(fault, SHIPPED, 1.0, range(10))
            run("train", first, "--task", "novelty", "-o", shipped)
            own = recording(fault, speed, gain, LEARNT)
            learn = ["device", "learn", shipped, "--device", "sim", "--replay", own]
            run(*learn, "-o", added)
            run(*learn, "--afresh", "-o", afresh)
            run("train", own, "--task", "novelty", "-o", again)
            others = [tests[other] for other in faults if other != fault]
            rows.append(
                [
                    novel_pct(model, recordings)
                    for model in (shipped, added, afresh, again)
                    for recordings in ([tests[fault]], others)
                ]
            )
        means = [f"{mean(column):5.1f}" for column in zip(*rows)]
        pairs = map(" ".join, zip(means[::2], means[1::2]))
        print(f"{speed} {gain}:", " | ".join(pairs))


if __name__ == "__main__":
    sections = {"defects": defects, "learning": learning}
    if len(sys.argv) != 3 or sys.argv[1] not in sections:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sections[sys.argv[1]](Path(sys.argv[2]), Path(folder))
