import signal
import subprocess
import sys

import pytest
from conftest import SAMPLES

# It would take hours.
OPTIONS = {
    "method": "mlp",
    "bags": 200,
    "hidden": 200,
    "patience": 10**6,
    "epochs": 10**6,
    "max_bytes": 10**7,
}
PROGRAM = f"""
import os, signal, threading, time
import numpy as np
from tinyvote import Classifier

table = np.loadtxt({str(SAMPLES / "digits.csv")!r}, delimiter=",", skiprows=1)

def interrupt():
    # This thread can see the fit use the processor only if the fit has let go of the GIL.
    start = time.process_time()
    while time.process_time() < start + 1:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt, daemon=True).start()
try:
    Classifier(**{OPTIONS}).fit(table[:, :-1], table[:, -1])
except KeyboardInterrupt:
    start = time.process_time()
    time.sleep(1)
    assert time.process_time() - start < 0.3, "the training goes on"
    print(Classifier("globoost").fit(table[:99, :-1], table[:99, -1]).n_features_in_)
"""


def test_a_fit_lets_other_threads_run_and_stops_on_ctrl_c():
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM], capture_output=True, timeout=120, check=False
    )
    assert done.stdout == b"64\n", done.stderr


@pytest.mark.usefixtures("command")
def test_the_command_stops_on_ctrl_c_and_passes_on_its_exit_code(tmp_path):
    program = [sys.executable, "-m", "tinyvote"]
    flags = [f"--{name}={value}".replace("_", "-") for name, value in OPTIONS.items()]
    train = ["train", SAMPLES / "digits.csv", "-o", "m.tvm", *flags]
    with subprocess.Popen(program + train, stderr=subprocess.PIPE) as training:
        assert b"rows" in training.stderr.readline()
        training.send_signal(signal.SIGINT)
        assert training.wait(60) == -signal.SIGINT
    assert list(tmp_path.iterdir()) == []
    assert subprocess.call([*program, "flash", "face", "--device", "./port"]) == 3
