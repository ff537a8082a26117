#!/usr/bin/env python3
"""Writes the licences of the crates that the command, the wheel and the boards' programs are made of."""

import argparse
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
#: Each workspace, and its package that nobody is given.
WORKSPACES = {ROOT: "tinyvote-tests", ROOT / "firmware/boards": "tinyvote-c-header"}
TERMS = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)


def linked(workspace: Path, unshipped: str) -> Iterator[dict[str, Any]]:
    """Others' packages that ours depend on at run time, on any system."""
    command = ["cargo", "metadata", "--locked", "--all-features", "--format-version=1"]
    graph = json.loads(subprocess.check_output(command, cwd=workspace))
    packages = {package["id"]: package for package in graph["packages"]}
    edges = {node["id"]: node["deps"] for node in graph["resolve"]["nodes"]}
    waiting, seen = list(graph["workspace_members"]), set()
    while waiting:
        package = packages[waiting.pop()]
        if package["id"] in seen or package["name"] == unshipped:
            continue
        seen.add(package["id"])
        for edge in edges[package["id"]]:
            if any(use["kind"] is None for use in edge["dep_kinds"]):
                waiting.append(edge["pkg"])
        if package["source"]:
            yield package


def notices() -> str:
    lines, users = set(), defaultdict(set)
    for workspace, unshipped in WORKSPACES.items():
        for package in linked(workspace, unshipped):
            name = f"{package['name']} {package['version']}"
            terms, source = (
                package["license"] or "see below",
                package["repository"] or "",
            )
            lines.add(f"{name}: {terms} {source}".strip())
            for file in Path(package["manifest_path"]).parent.iterdir():
                if TERMS.match(file.name) and file.is_file():
                    users[file.read_text("utf-8", "replace").strip()].add(name)
    texts = [
        f"==== {', '.join(sorted(names))}\n\n{text}" for text, names in users.items()
    ]
    opening = (
        "tinyvote is built from these Rust crates, unchanged. Their licences follow."
    )
    return "\n\n".join([opening, "\n".join(sorted(lines)), *sorted(texts)]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ROOT / "host-trainer/python/licences/THIRD-PARTY.txt"
    parser.add_argument("-o", "--output", type=Path, default=usual)
    parser.parse_args().output.write_text(notices(), "utf-8")


if __name__ == "__main__":
    main()
