name: Release

# Started by hand, it builds and tests everything, and drafts nothing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  kits:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: >
          rustup target add thumbv6m-none-eabi thumbv7em-none-eabi thumbv7em-none-eabihf
          thumbv8m.main-none-eabihf riscv32imc-unknown-none-elf riscv32imafc-unknown-none-elf
      - name: Install Espressif's toolchain
        run: cargo install --locked espup && espup install --targets esp32,esp32s3
        env:
          # It asks GitHub for the latest version, which limits callers without a token.
          GITHUB_TOKEN: ${{ github.token }}
      - run: |
          # shellcheck source=/dev/null
          . ~/export-esp.sh
          firmware/kits/build.py --xtensa -o dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist-kits
          path: dist

  # What every wheel and archive holds beside the command.
  programs:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup default 1.95.0
      - run: >
          rustup target add thumbv6m-none-eabi thumbv7em-none-eabihf thumbv8m.main-none-eabihf
          riscv32imc-unknown-none-elf
      - run: firmware/boards/build.py -o shared/tinyvote/programs
      - run: mkdir shared/licences && tools/notices.py -o shared/licences/THIRD-PARTY.txt
      - uses: actions/upload-artifact@v4
        with:
          name: programs
          path: shared

  command:
    needs: programs
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64 }
          - { os: ubuntu-22.04-arm, name: linux-aarch64 }
          - { os: macos-15, name: macos-aarch64 }
          - { os: windows-2022, name: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    steps:
      # On Windows, git would change the samples' line ends and write the licences' links as text.
      - run: git config --global core.autocrlf false && git config --global core.symlinks true
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: programs
          path: host-trainer/python
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y --no-install-recommends qemu-system-arm qemu-system-misc
      - run: rustup default 1.95.0
      - run: cargo build --release --locked -p tinyvote
      - run: target/release/tinyvote demo
      - run: tools/make-archive target/release/tinyvote dist/tinyvote-${{ matrix.name }}.tar.gz
      - run: pip install maturin pandas pillow pytest
      - run: maturin build --release --locked -m host-trainer/python/Cargo.toml -o dist
      - run: pip install dist/*.whl
      # The tests of Ctrl-C send Unix signals, and only Linux has QEMU here.
      - run: pytest host-trainer/python/tests -k "$ONLY"
        env:
          ONLY: ${{ runner.os != 'Linux' && 'not ctrl_c and not qemu' || '' }}
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.name }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [kits, command]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          path: dist
          merge-multiple: true
      - run: cd dist && sha256sum -- * >../SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
