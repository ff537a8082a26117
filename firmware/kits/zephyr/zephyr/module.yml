name: tinyvote
build:
  cmake: .
  kconfig: Kconfig
samples:
  - samples
