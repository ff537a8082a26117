#!/usr/bin/env python3
"""Builds the C library for each core, and packs it as the C, Arduino, Zephyr and ESP-IDF kits."""

import argparse
import os
import re
import subprocess
import tempfile
import tomllib
import zipfile
from pathlib import Path

KITS = Path(__file__).resolve().parent
ROOT = KITS.parents[1]
BOARDS = ROOT / "firmware/boards"
HEADER = (ROOT / "firmware/c-api/include/tinyvote.h").read_text()
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"][
    "version"
]

# The name of each library, and its Rust target. `c/tinyvote.cmake` says which cores each suits.
TARGETS = {
    "m0": "thumbv6m-none-eabi",
    "m4": "thumbv7em-none-eabi",
    "m4f": "thumbv7em-none-eabihf",
    "m55": "thumbv8m.main-none-eabihf",
    "rv32": "riscv32imc-unknown-none-elf",
    "rv32f": "riscv32imafc-unknown-none-elf",
}

# These need Espressif's toolchain, from `espup install`, and its `export-esp.sh`.
XTENSA = {chip: f"xtensa-{chip}-none-elf" for chip in ["esp32", "esp32s3"]}

# The values of Arduino's `build.mcu` that each library serves.
ARDUINO = {
    "m0": ["cortex-m0", "cortex-m0plus", "cortex-m3", "cortex-m23"],
    "m4": ["cortex-m4", "cortex-m7", "cortex-m33", "imxrt1062"],
    "rv32": [
        "esp32c2",
        "esp32c3",
        "esp32c5",
        "esp32c6",
        "esp32c61",
        "esp32h2",
        "rv32imac",
    ],
    "rv32f": ["esp32p4"],
    "esp32": ["esp32"],
    "esp32s3": ["esp32s3"],
}

# What the Arduino kit takes from the one for ESP-IDF, and where it goes.
FROM_ESP_IDF = {
    "include/tinyvote_esp.h": "src",
    "include/tinyvote_esp_camera.h": "src",
    "src/tinyvote_esp_flash.c": "src",
    "examples/camera/main/camera.h": "examples/Esp32Camera",
    "examples/camera/partitions.csv": "examples/Esp32Camera",
}

SOFT_FLOATS = """\
#ifdef __ARM_PCS_VFP
// The library takes floats in integer registers, whatever the board does.
#define TV_SOFT_FLOATS __attribute__((pcs("aapcs")))
#else
#define TV_SOFT_FLOATS
#endif
"""

Files = dict[str, bytes]


def output(*command: str | Path, folder: Path = BOARDS) -> str:
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def library(core: str, without: list[str]) -> bytes:
    """The library as one object that shows only `tv_` names, without these sections.

    Its own `memcpy` and division then clash with no SDK's, and with no other Rust library's.
    """
    target = (TARGETS | XTENSA)[core]
    if core in XTENSA:
        # Nobody ships `core` for Xtensa, and only GNU's tools know its relocations.
        cargo = ["rustup", "run", "esp", "cargo", "build", "-Zbuild-std=core"]
        linker, objcopy = [f"xtensa-{core}-elf-ld"], f"xtensa-{core}-elf-objcopy"
    else:
        tools = Path(output("rustc", "--print", "target-libdir")).parent / "bin"
        cargo = ["cargo", "build"]
        linker, objcopy = (
            [f"{tools}/rust-lld", "-flavor", "gnu"],
            f"{tools}/rust-objcopy",
        )
    cargo += ["--release", "--locked", "-p", "tinyvote-c", "--target-dir", "target"]
    output(*cargo, "--target", target, "--features", "conv,signal,signed,helium")
    wanted = [f"--undefined={name}" for name in re.findall(r"\b(tv_\w+)\(", HEADER)]
    removed = [
        f"--remove-section={name}"
        for name in [".llvmbc", ".llvmcmd", ".note.GNU-stack", *without]
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole = BOARDS / "target" / target / "release/libtinyvote.a"
        link = ["-r", "--gc-sections", "--unique", "-o", "tinyvote.o"]
        output(*linker, *link, *wanted, whole, folder=folder)
        hide = ["--wildcard", "--keep-global-symbol=tv_*", "--strip-debug"]
        output(objcopy, *hide, *removed, "tinyvote.o", folder=folder)
        output("ar", "rcsD", "libtinyvote.a", "tinyvote.o", folder=folder)
        return (folder / "libtinyvote.a").read_bytes()


def sources(kit: str) -> Files:
    """A kit's own files, and the licences."""
    paths = [path for path in (KITS / kit).rglob("*") if path.is_file()]
    own = {path.relative_to(KITS / kit).as_posix(): path.read_bytes() for path in paths}
    return own | {path.name: path.read_bytes() for path in ROOT.glob("LICENSE-*")}


def with_cmake(kit: str, libraries: Files) -> Files:
    shared = {"include/tinyvote.h": HEADER.encode(), **sources("c")}
    built = {f"lib/{core}/libtinyvote.a": file for core, file in libraries.items()}
    return shared | built | sources(kit)


def for_arduino(cores: list[str]) -> Files:
    """PlatformIO picks a library by the core alone, so one must serve both float ABIs.

    Without its attributes the linker takes the soft one for either, and the header tells the
    compiler how the two functions that pass a float want it.
    """
    passes_floats = r"^(float tv_\w+\(.*\)|.* tv_\w+\(float \w+\));"
    header = re.sub(passes_floats, r"\1 TV_SOFT_FLOATS;", HEADER, flags=re.MULTILINE)
    # Not `tinyvote.h`, which is `Tinyvote.h` to Windows and macOS.
    files = {"src/tinyvote_c.h": (SOFT_FLOATS + header).encode()}
    for name, folder in FROM_ESP_IDF.items():
        text = (KITS / "esp-idf" / name).read_bytes()
        files[f"{folder}/{Path(name).name}"] = text.replace(
            b"<tinyvote.h>", b"<tinyvote_c.h>"
        )
    for core in ARDUINO.keys() & cores:
        file = library(core, [".ARM.attributes", ".riscv.attributes"])
        files |= {f"src/{mcu}/libtinyvote.a": file for mcu in ARDUINO[core]}
    return files | sources("arduino")


def pack(path: Path, folder: str, files: Files) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{folder}/{name}")
            entry.external_attr = 0o100644 << 16
            content = content.replace(b"@VERSION@", VERSION.encode())
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    print(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "target/kits")
    parser.add_argument("--cores", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument(
        "--xtensa", action="store_true", help="also " + " and ".join(XTENSA)
    )
    arguments = parser.parse_args()
    arguments.cores += list(XTENSA) * arguments.xtensa
    # rust-objcopy finds LLVM only if it is told where, as rustup tells the compiler.
    for name in ["LD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"]:
        os.environ[name] = output("rustc", "--print", "sysroot") + "/lib"
    # Older linkers reject the names that LLVM gives RISC-V's extensions.
    libraries = {core: library(core, [".riscv.attributes"]) for core in arguments.cores}
    esp = {core: file for core, file in libraries.items() if not core.startswith("m")}
    arguments.output.mkdir(parents=True, exist_ok=True)
    for kit, folder, files in [
        ("c", "tinyvote", with_cmake("c", libraries)),
        ("host", "tinyvote-host", sources("host")),
        ("arduino", "Tinyvote", for_arduino(arguments.cores)),
        ("zephyr", "tinyvote", with_cmake("zephyr", libraries)),
        ("esp-idf", "tinyvote", with_cmake("esp-idf", esp)),
    ]:
        pack(arguments.output / f"tinyvote-{kit}.zip", folder, files)


if __name__ == "__main__":
    main()
