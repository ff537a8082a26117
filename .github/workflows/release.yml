name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  kits:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: >
          rustup target add thumbv6m-none-eabi thumbv7em-none-eabi thumbv7em-none-eabihf
          thumbv8m.main-none-eabihf riscv32imc-unknown-none-elf riscv32imafc-unknown-none-elf
      - run: firmware/kits/build.py -o dist
      # For `--join`, so that a board needs no Rust either.
      - name: Build the boards' programs
        working-directory: firmware/boards
        run: |
          m0=thumbv6m-none-eabi m4=thumbv7em-none-eabihf
          cargo build --release --locked --target $m0 -p tinyvote-pico --bin pico-camera
          cargo build --release --locked --target $m0 -p tinyvote-pico --bin pico-sensors --no-default-features --features events
          cargo build --release --locked --target $m4 -p tinyvote-nrf52840-dk
          for program in target/$m0/release/pico-{camera,sensors} target/$m4/release/nrf52840-dk-camera; do
            cp "$program" "../../dist/$(basename "$program").elf"
          done
      - uses: actions/upload-artifact@v4
        with:
          name: kits
          path: dist

  command:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-15, name: macos-aarch64 }
          - { os: windows-2022, name: windows-x86_64, ending: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      PROGRAM: tinyvote${{ matrix.ending }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup default 1.95.0
      - run: cargo build --release --locked -p tinyvote
      - run: target/release/"$PROGRAM" demo
      - run: pip install maturin pandas pillow pytest
      - run: maturin build --release --locked -m host-trainer/python/Cargo.toml -o dist
      # The tests of Ctrl-C send Unix signals, and CI runs them.
      - run: pip install dist/*.whl && pytest host-trainer/python/tests -k "not ctrl_c"
      - run: tar czf dist/tinyvote-${{ matrix.name }}.tar.gz LICENSE-* docs/face-model.md -C target/release "$PROGRAM"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  draft:
    needs: [kits, command]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: cd dist && sha256sum -- * >../SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
