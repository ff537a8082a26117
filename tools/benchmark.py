#!/usr/bin/env python3
"""Measures the figures of docs/benchmarks.md, which describes DATA and each section.

Needs scikit-learn, pandas, GNU time and QEMU for Arm and RISC-V.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold

ROOT = Path(__file__).resolve().parent.parent
CORES = ("m4", "m0", "rv32", "m55")


@dataclass
class Bench:
    """The command under test and its inputs."""

    binary: Path
    data: Path
    csv: Path | None
    scratch: Path

    def run(self, *arguments: object) -> dict[str, Any]:
        """The command's JSON, with its `cpu_seconds` and `peak_mb`."""
        peak = self.scratch / "peak"
        command = ["time", "-f%M", "-o", peak, self.binary, *arguments, "--json"]
        before = children_cpu()
        done = subprocess.run(
            list(map(str, command)), capture_output=True, text=True, check=False
        )
        if done.returncode:
            sys.exit(f"{' '.join(map(str, arguments))}: {done.stderr}")
        return {
            **json.loads(done.stdout),
            "cpu_seconds": children_cpu() - before,
            "peak_mb": int(peak.read_text()) * 1024 / 1e6,
        }

    @property
    def model(self) -> Path:
        return self.scratch / "model.tvm"

    def train(self, table: Path, options: str) -> dict[str, Any]:
        return self.run("train", table, "-o", self.model, *options.split())

    def uci(self, pattern: str = "*") -> list[Path]:
        return files(self.data / "tables/uci", f"{pattern}.arff")

    def write(self, name: str, inputs: np.ndarray, labels: np.ndarray) -> Path:
        frame = pd.DataFrame(inputs).add_prefix("x").assign(label=labels)
        frame.to_csv(self.scratch / name, index=False, float_format="%.5g")
        return self.scratch / name


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def files(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern)) or sys.exit(f"no {pattern} in {folder}")


def show(title: str, rows: dict[str, dict[str, float]], means: bool = True) -> None:
    """Prints one line for each row, and the columns' means."""
    frame = pd.DataFrame.from_dict(rows, orient="index", dtype=float)
    if means:
        frame.loc["mean"] = frame.mean()
    print(f"\n{title}\n{frame.round(2).to_string()}", flush=True)


def forest() -> RandomForestClassifier:
    return RandomForestClassifier(100, random_state=0, n_jobs=1)


def for_forest(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and labels; a nominal column is one-hot, or one input if it has two values."""
    inputs = frame.iloc[:, :-1].copy()
    for name in inputs.select_dtypes(exclude="number"):
        if inputs[name].nunique() <= 2:
            codes = pd.factorize(inputs[name])[0]
            inputs[name] = np.where(codes < 0, np.nan, codes)
    return pd.get_dummies(inputs).to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]


def error(bench: Bench) -> None:
    """Cross-validation on the UCI tables."""
    for method in ["globoost", "adaboost-mg", "auto", "auto --max-bytes 4096"]:
        rows = {}
        for table in bench.uci():
            folds = table.parent / "folds" / f"{table.stem}.txt"
            cv = bench.run("cv", table, "--folds", folds, "--method", *method.split())
            both = cv["quantization"]
            lost = both["integer_wrong"] - both["float_wrong"] if both else 0
            rows[table.stem] = {
                "error %": cv["error_pct"],
                "bytes": cv["model_bytes"],
                "quantization loss, points": 100 * lost / cv["rows"],
            }
        show(f"cv --method {method}", rows)


def unit(core: str) -> str:
    """Cycles are modelled on the M4 and the M0+ only."""
    return "cycles" if core in ("m4", "m0") else "instructions"


def total(cost: dict[str, Any], kind: str = "mean") -> float:
    """The mean or the worst from the raw input to the answer, in the core's unit."""
    return float(cost.get(f"{kind}_cycles", cost[f"{kind}_total_instructions"]))


def convolutions(bench: Bench) -> None:
    """MLPerf Tiny's networks, from the int8 tensor to the decision."""
    rows = {}
    for name in ["vww_96_int8", "pretrainedResnet_quant", "kws_ref_model"]:
        folder, one = bench.data / "tflite", bench.scratch / "one.npy"
        np.save(one, np.load(folder / f"{name}.inputs.npy")[:1])
        bench.run("import", folder / f"{name}.tflite", "-o", bench.model)
        about = bench.run("inspect", bench.model)
        rows[name] = {"bytes": about["model_bytes"], "scratch": about["scratch_bytes"]}
        for core in CORES:
            cost = bench.run("bench", bench.model, one, "--device", f"qemu:{core}")
            rows[name][f"{core}, M {unit(core)}"] = total(cost) / 1e6
    show("convolutions", rows, means=False)


def cycles(bench: Bench) -> None:
    """What a row takes on the emulated cores."""

    def count(table: Path, options: str, core: str) -> dict[str, float]:
        size = bench.train(table, options)["model_bytes"]
        cost = bench.run("bench", bench.model, table, "--device", f"qemu:{core}")
        parts = {part["name"]: part["cycles"] for part in cost.get("parts", [])}
        return {
            "total": total(cost),
            "worst": total(cost, "worst"),
            "encoding": parts.get("encoding", cost["mean_encoding_instructions"]),
            "from bytes": cost.get(f"mean_{unit(core)}_from_bytes", np.nan),
            "bytes": size,
        }

    for core in CORES:
        rows = {
            name: count(bench.uci(name)[0], "--method globoost", core)
            for name in ["pima", "ionosphere", "glass", "vowel"]
        }
        show(f"globoost, {unit(core)} on qemu:{core}", rows)
    reals, labels = make_classification(200, 300, random_state=0)
    options = "--method mlp --hidden 8 --max-bytes 20000"
    for kind, inputs in [
        ("bytes", np.clip(np.round(128 + 30 * reals), 0, 255)),
        ("real numbers", reals),
    ]:
        wide = bench.write("wide.csv", inputs, labels)
        rows = {f"{core}, {unit(core)}": count(wide, options, core) for core in CORES}
        show(f"a 300-8-1 network on {kind}", rows, means=False)


def fit(bench: Bench) -> None:
    """CPU time on one thread: our whole process against the forest's `fit` alone."""
    rows = {}
    for table in bench.uci():
        frame = pd.DataFrame(arff.loadarff(table)[0]).replace(b"?", np.nan)
        inputs, labels = for_forest(frame)
        start = time.process_time()
        forest().fit(inputs, labels)
        theirs = time.process_time() - start
        ours = bench.train(table, "--method globoost --threads 1")["cpu_seconds"]
        rows[table.stem] = {"globoost, ms": 1e3 * ours, "forest, ms": 1e3 * theirs}
    show("fit time", rows)
    ours, theirs = (mean(times) for times in zip(*map(dict.values, rows.values())))
    print(f"globoost takes {ours / theirs:.2f} of the forest's time")


def csv(bench: Bench) -> None:
    """`auto` against the forest on the same three folds of each table in --csv."""
    if bench.csv is None:
        print("\ncsv: not run, since --csv was not given")
        return
    rows = {}
    for table in files(bench.csv, "*.csv"):
        inputs, labels = for_forest(pd.read_csv(table, na_values="?"))
        fold_of, wrong = np.zeros(len(labels), int), 0
        folds = StratifiedKFold(3, shuffle=True, random_state=0).split(inputs, labels)
        for fold, (training, test) in enumerate(folds):
            fold_of[test] = fold
            fitted = forest().fit(inputs[training], labels[training])
            wrong += np.sum(fitted.predict(inputs[test]) != labels[test])
        np.savetxt(bench.scratch / "folds", fold_of, "%d")
        cv = bench.run("cv", table, "--folds", bench.scratch / "folds")
        rows[table.stem] = {
            "rows": len(labels),
            "auto, error %": cv["error_pct"],
            "forest, error %": 100 * wrong / len(labels),
            "auto, bytes": cv["model_bytes"],
        }
    show("auto against the forest", rows)


def scale(bench: Bench) -> None:
    """`auto` on 10,000 and 100,000 synthetic rows, tested on 20,000 others."""
    inputs, labels = make_classification(
        120_000,
        50,
        n_informative=15,
        n_redundant=10,
        n_classes=3,
        n_clusters_per_class=4,
        random_state=0,
    )
    test = bench.write("test.csv", inputs[100_000:], labels[100_000:])
    rows = {}
    for count in [10_000, 100_000]:
        trained = bench.train(bench.write("in.csv", inputs[:count], labels[:count]), "")
        rows[f"{count} rows"] = {
            "test error %": bench.run("eval", bench.model, test)["error_pct"],
            "CPU, s": trained["cpu_seconds"],
            "peak memory, MB": trained["peak_mb"],
            "bytes": trained["model_bytes"],
        }
    show("auto on 50 columns", rows, means=False)


def signals(bench: Bench) -> None:
    """The defaults on each set of recordings, and what a window costs."""
    rows = {}
    for name, options in [
        ("spoken-digits", ""),
        ("exercises", "--rate 50"),
        ("bearings", ""),
    ]:
        with tarfile.open(bench.data / "signals" / f"{name}.tar.gz") as archive:
            archive.extractall(bench.scratch, filter="data")
        trained = bench.train(bench.scratch / name / "train", options)
        test = bench.scratch / name / "test"
        rows[name] = {
            "test error %": bench.run("eval", bench.model, test)["error_pct"],
            "bytes": trained["model_bytes"],
            "scratch": trained["scratch_bytes"],
            "CPU, s": trained["cpu_seconds"],
        }
        some = files(test, "*/*")[::10]
        for core in CORES:
            cost = bench.run("bench", bench.model, *some, "--device", f"qemu:{core}")
            second = cost[f"{unit(core)}_a_second"]
            rows[name][f"{core}, M {unit(core)} a second"] = second / 1e6
    show("signals", rows, means=False)


def wake(bench: Bench) -> None:
    """The defaults on a wake word, whose recordings ffmpeg decodes."""
    with tarfile.open(bench.data / "signals/computer.tar.gz") as archive:
        archive.extractall(bench.scratch, filter="data")
    folder = bench.scratch / "computer"
    for coded in files(folder, "**/*.opus"):
        decode = ["ffmpeg", "-v", "error", "-i", str(coded), "-ar", "16000"]
        subprocess.run([*decode, str(coded.with_suffix(".wav"))], check=True)
        coded.unlink()
    trained = bench.train(folder / "train", "--wake computer")
    figures = bench.run("eval", bench.model, folder / "test")
    row = {
        "missed %": figures["missed_pct"],
        "false an hour": figures["false_events_an_hour"],
        "delay, s": figures["delay_seconds"],
        "bytes": trained["model_bytes"],
        "scratch": trained["scratch_bytes"],
        "CPU, s": trained["cpu_seconds"],
    }
    clip = folder / "train/computer/0.wav"
    for core in CORES:
        cost = bench.run("bench", bench.model, clip, "--device", f"qemu:{core}")
        row[f"{core}, M {unit(core)} a second"] = cost[f"{unit(core)}_a_second"] / 1e6
    show("wake", {"computer": row}, means=False)


def numbers(bench: Bench) -> None:
    """Cross-validation on the regression tables."""
    rows = {}
    for table in files(bench.data / "tables/regression", "*.arff"):
        folds = table.with_suffix(".folds")
        cv = bench.run("cv", table, "--task", "number", "--folds", folds)
        rows[table.stem] = {"R2, %": 100 * cv["r2"], "bytes": cv["model_bytes"]}
    show("cv --task number", rows)


def novelty(bench: Bench) -> None:
    """Every other row of the largest class trains, and all other rows test."""
    rows = {}
    for name in [
        "ecoli",
        "glass",
        "ionosphere",
        "pima",
        "sonar",
        "wine",
        "hepatitis",
        "crx",
    ]:
        frame = pd.read_csv(
            bench.data / f"tables/uci/{name}.csv", dtype=str, keep_default_na=False
        )
        largest = frame["class"].mode()[0]
        learnt = frame[frame["class"] == largest][::2]
        learnt.to_csv(bench.scratch / "in.csv", index=False)
        frame.drop(learnt.index).to_csv(bench.scratch / "test.csv", index=False)
        trained = bench.train(
            bench.scratch / "in.csv",
            "--task novelty --false-alarms 0.05",
        )
        test = bench.run("eval", bench.model, bench.scratch / "test.csv")
        rows[name] = {
            "AUC, %": 100 * test["auc"],
            "false alarms %": test["classes"][1]["false_alarm_pct"],
            "bytes": trained["model_bytes"],
        }
    show("--task novelty", rows)


def faces(bench: Bench) -> None:
    """The built-in face detectors."""
    print("\nfaces", flush=True)
    script = [sys.executable, ROOT / "tools/benchmark_faces.py", bench.data / "faces"]
    environment = {**os.environ, "TINYVOTE": str(bench.binary)}
    for model in ("face", "face-fast"):
        subprocess.run([*map(str, script), model], env=environment, check=True)


SECTIONS: dict[str, Callable[[Bench], None]] = {
    section.__name__: section
    for section in [
        error,
        cycles,
        convolutions,
        fit,
        csv,
        scale,
        signals,
        wake,
        numbers,
        novelty,
        faces,
    ]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument("--csv", type=Path, help="a folder of tables, label last")
    parser.add_argument("--binary", type=Path, help="default: build the release")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if given.binary is None:
        build = ["cargo", "build", "--release", "-p", "tinyvote", "--target-dir=target"]
        subprocess.run(build, cwd=ROOT, check=True)
    binary = given.binary or ROOT / "target/release/tinyvote"
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(binary.resolve(), given.data, given.csv, Path(scratch))
        for name in given.sections or SECTIONS:
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
