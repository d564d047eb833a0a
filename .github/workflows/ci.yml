name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # Debian, as .ci/run expects. Ubuntu has Chromium only as a snap.
    container: python:3.14.8-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: echo SESSIONLENS_WHISPER=tiny >.env
      - run: make up
      - run: make status
      - run: docker builder prune --all --force # the test environment needs the room
      - run: make smoke-compose
      - if: failure()
        run: docker compose logs --tail 100
