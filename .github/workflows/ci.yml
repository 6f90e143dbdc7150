# This has never run on GitHub or on a Mac. It was checked with actionlint only.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install Chromium and libseccomp, if either is missing
        run: |
          if ! command -v chromium || ! ldconfig -p | grep libseccomp; then
            sudo apt-get update -qq
            sudo apt-get install -y -qq chromium-browser libseccomp2
          fi
      # The demo comes first, while no extra is installed.
      - run: make demo
      - run: make lint
      - run: make test-all

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make demo
      # The demo goes on without a sandbox. `grade` does not, so this fails unless the sandbox holds.
      - run: .venv/bin/autograder grade hw2 demo/downloads/hw2 --out "$RUNNER_TEMP/graded"
      - run: make test TESTS="tests/checks tests/sandbox/test_seatbelt.py tests/sandbox/test_wire.py"
