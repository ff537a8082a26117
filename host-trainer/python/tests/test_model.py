import json
from pathlib import Path

import numpy as np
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
