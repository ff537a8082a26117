name: Audit

# Apart from CI, since a new advisory can fail it with no change here.
on:
  push:
    branches: [main]
  pull_request:
    paths: ["**/Cargo.lock"]
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked cargo-audit
      - run: git ls-files '*Cargo.lock' | xargs -n 1 cargo audit --file
