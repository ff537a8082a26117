"""What the wheel holds, and what it does without Rust or a checkout."""

import json
import re
import shlex
import struct
from importlib.metadata import files
from pathlib import Path

import pytest
from conftest import SAMPLES

import tinyvote

PROGRAMS = Path(tinyvote.__file__).with_name("programs")


@pytest.fixture(autouse=True)
def without_rust(monkeypatch):
    monkeypatch.setenv("CARGO", "there-is-no-cargo")
    monkeypatch.delenv("TINYVOTE_PROGRAMS", raising=False)


def test_the_readme_leads_to_a_camera_under_qemu_that_counts_faces(command):
    readme = (SAMPLES.parents[1] / "README.md").read_text(encoding="utf-8")
    shown = re.findall(r"```console\n(.*?)```", readme, re.DOTALL)[0].splitlines()
    lines = [shlex.split(line)[2:] for line in shown if line.startswith("$ tinyvote")]
    events = [command(*line) for line in lines][-1].splitlines()
    assert len(lines) == 3 and "qemu:m4" in lines[-1]
    assert events == [line for line in shown if line.startswith("{")]
    crossings = [json.loads(line) for line in events if "cross" in line]
    assert [it["direction"] for it in crossings] == ["forward", "back"]


@pytest.mark.parametrize("core", ["m0", "m4", "m33", "m55", "rv32"])
def test_bench_runs_under_qemu(command, core):
    model = SAMPLES.parents[1] / "tests/frozen/v1/rules.tvm"
    rows = model.with_name("rows.csv")
    cost = json.loads(
        command("bench", model, rows, "--device", f"qemu:{core}", "--json")
    )
    assert cost["mean_total_instructions"] > 100
    assert ("mean_cycles" in cost) == (core in ["m0", "m4"])


def test_a_boards_program_is_joined_by_its_name(command):
    join = ["--board", "pico2", "--join", "pico2-camera"]
    command("export", "face", "--format", "uf2", *join, "-o", "named.uf2")
    face, image = tinyvote.load("face"), Path("named.uf2").read_bytes()
    face.export("file.uf2", "uf2", board="pico2", join=PROGRAMS / "pico2-camera.elf")
    assert image == Path("file.uf2").read_bytes()
    address, _, _, _, family = struct.unpack_from("<5I", image, 12)
    assert (address, family) == (0x1000_0000, 0xE48B_FF59)
    with pytest.raises(ValueError, match="another board"):
        face.export("wrong.uf2", "uf2", board="pico2", join="pico-camera")
    with pytest.raises(ValueError, match="pico2-camera"):
        face.export("wrong.uf2", "uf2", board="pico2", join="pico3-camera")


def test_it_carries_the_licences_and_the_face_models_terms():
    held = {it.name: it for it in files("tinyvote") if "licenses" in it.parts}
    for name, words in {
        "LICENSE-MIT": "Permission is hereby granted",
        "LICENSE-APACHE": "Apache License",
        "LICENSE-PyVision": "Redistribution and use",
        "CREDITS.md": "CC BY 4.0",
        "face-model.md": "## Terms",
        "THIRD-PARTY.txt": "Mozilla Public License",
    }.items():
        assert words in held[name].read_text(encoding="utf-8"), name
