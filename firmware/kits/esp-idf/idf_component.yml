version: "@VERSION@"
description: Runs small classifiers and detectors that were trained on a PC
license: MIT OR Apache-2.0
targets:
  - esp32
  - esp32s3
  - esp32c2
  - esp32c3
  - esp32c5
  - esp32c6
  - esp32c61
  - esp32h2
  - esp32p4
dependencies:
  idf: ">=5.3"
