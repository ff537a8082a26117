#!/usr/bin/env python3
"""Builds the programs that `programs.txt` lists, as the folder that a wheel or an archive holds."""

import argparse
import fcntl
import shutil
import subprocess
from pathlib import Path

BOARDS = Path(__file__).resolve().parent
LINES = (BOARDS / "programs.txt").read_text().splitlines()
RECIPES = {name: rest for name, *rest in map(str.split, LINES) if name != "#"}


def build(name: str, folder: Path) -> None:
    target, binary, *options = RECIPES[name]
    cargo = ["cargo", "build", "--release", "--locked", "--target-dir", "target"]
    (BOARDS / "target").mkdir(exist_ok=True)
    # Cargo gives every variant of a binary the one path. The command takes this lock too.
    with (BOARDS / "target/programs.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        chosen = ["--target", target, "--bin", binary, *options]
        subprocess.check_call(cargo + chosen, cwd=BOARDS)
        built = BOARDS / "target" / target / "release" / binary
        shutil.copyfile(built, folder / f"{name}.elf")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=BOARDS / "target/programs")
    parser.add_argument("--except", nargs="+", choices=RECIPES, default=[], dest="but")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in RECIPES:
        if name not in arguments.but:
            build(name, arguments.output)


if __name__ == "__main__":
    main()
