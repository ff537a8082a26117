import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLES
from PIL import Image

import tinyvote


def test_detect_gives_the_commands_boxes(command):
    photo = Image.open(SAMPLES / "astronaut.jpg")
    photo.convert("L").save("grey.png")
    row = command("detect", "face", "grey.png").splitlines()[1].split(",")
    face, grey = tinyvote.load("face"), np.asarray(photo.convert("L"))
    [box] = face.detect(np.asfortranarray(grey))
    assert list(box[:4]) == [int(cell) for cell in row[1:5]]
    assert box.score * 4096 == round(float(row[5]) * 4096)
    assert len(face.detect(photo)) == 1
    assert face.detect(grey, threshold=box.score + 1) == []
    for wrong in [grey / 255, grey[0], np.dstack([grey] * 4), grey[:0]]:
        with pytest.raises(ValueError):
            face.detect(wrong)


def test_save_export_and_flash_do_what_the_command_does(command):
    face = tinyvote.load("face-fast")
    face.save("face.tvm")
    assert tinyvote.load(Path("face.tvm")) == face
    face.export("ours.uf2", "uf2", board="pico")
    command(
        *["export", "face.tvm", "--format", "uf2", "--board", "pico", "-o", "its.uf2"]
    )
    assert Path("ours.uf2").read_bytes() == Path("its.uf2").read_bytes()

    assert [face.flash("sim:board.bin"), face.flash("sim:board.bin")] == [True, False]
    info = json.loads(
        command(*["device", "info", "--device", "sim:board.bin", "--json"])
    )
    assert info["model_id"] == face.id


def test_errors_are_pythons_own(tmp_path):
    with pytest.raises(FileNotFoundError):
        tinyvote.load(tmp_path / "absent.tvm")
    with pytest.raises(ValueError):
        tinyvote.Model(bytes(tinyvote.load("face"))[:-1])
    with pytest.raises(ValueError, match="detector"):
        tinyvote.load("face").predict(np.zeros((1, 3)))
    with pytest.raises(ValueError, match="`board`"):
        tinyvote.load("face").export(tmp_path / "face.uf2", "uf2")
    with pytest.raises(tinyvote.DeviceError):
        tinyvote.load("face").flash(str(tmp_path / "port"))


def test_events_are_those_that_the_command_prints(command):
    door = tinyvote.load("face-fast").configure(
        lines={"door": (80, 0, 80, 120)}, zones={"hall": (100, 0, 60, 120)}, needed=3
    )
    places = ["--line", "door=80,0,80,120", "--zone", "hall=100,0,60,120"]
    command("configure", "face-fast", *places, "--needed", "3", "-o", "door.tvm")
    assert tinyvote.load("door.tvm") == door

    frames = [np.asarray(Image.open(it)) for it in sorted(SAMPLES.glob("door/*.jpg"))]
    for number, frame in enumerate(frames):
        Path("frames").mkdir(exist_ok=True)
        Image.fromarray(frame).save(f"frames/{number}.png")
    printed = command("events", "door.tvm", "frames", "--fps", "5").splitlines()
    assert door.events(frames, fps=5) == [json.loads(line) for line in printed] != []

    watcher = door.watcher(5, min_width=20)
    for frame in frames[:12]:
        watcher.watch(frame)
    assert watcher.counts == {"door": (1, 0), "hall": (1, 0)}
    assert watcher.tracks[1].label == "face" and watcher.tracks[1].x > 100
    with pytest.raises(ValueError, match="fps"):
        door.events(frames)
    with pytest.raises(TypeError, match="min_size"):
        door.watcher(5, min_size=20)


def test_a_recording_gives_the_commands_events(command):
    frozen = SAMPLES.parents[1] / "tests/frozen/v1-added"
    model, path = frozen / "signal.tvm", frozen / "motion.csv"
    printed = command("events", str(model), str(path)).splitlines()
    recording = pd.read_csv(path)[tinyvote.load(model).columns]
    events = tinyvote.load(model).events(recording)
    assert events == [json.loads(line) for line in printed] != []


def test_windows_are_those_that_the_command_prints(command):
    frozen = SAMPLES.parents[1] / "tests/frozen/v1-added"
    model = tinyvote.load(frozen / "signal.tvm").configure(hop=16, smooth=2)
    command(
        "configure", frozen / "signal.tvm", "--hop", 16, "--smooth", 2, "-o", "m.tvm"
    )
    assert tinyvote.load("m.tvm") == model
    printed = command("predict", "m.tvm", frozen / "motion.csv", "--windows")
    said = pd.read_csv(io.StringIO(printed))
    windows = model.windows(pd.read_csv(frozen / "motion.csv")[model.columns])
    assert windows.starts.tolist() == list(range(0, 16 * len(said), 16))
    assert windows.classes.tolist() == said["class"].tolist()
    assert windows.scores == pytest.approx(said.score, abs=3e-4)


def test_keys_sign_as_the_command_does_and_unlock_a_device(command):
    public = tinyvote.keygen("fleet.key")
    with pytest.raises(OSError, match="exists"):
        tinyvote.keygen("fleet.key")
    face = tinyvote.load("face-fast")
    signed = face.sign("fleet.key", release=3)
    command("sign", "face-fast", "--key", "fleet.key", "--release", 3, "-o", "its.tvm")
    assert signed == tinyvote.load("its.tvm") and signed.verify("fleet.key.pub") == 3
    said = command("verify", "its.tvm", "--public-key", "fleet.key.pub", "--json")
    assert bytes(json.loads(said)["public_key"]) == public
    with pytest.raises(ValueError, match="not signed"):
        face.verify("fleet.key.pub")

    device = {"device": "sim:board.bin", "public_key": "fleet.key.pub"}
    with pytest.raises(tinyvote.DeviceError, match="not signed"):
        face.flash(**device)
    assert signed.flash(**device)
    with pytest.raises(tinyvote.DeviceError, match="locked"):
        tinyvote.held(**device)
    assert tinyvote.held(**device, key="fleet.key") == signed
