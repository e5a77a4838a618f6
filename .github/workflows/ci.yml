name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Test on Linux, Node ${{ matrix.node }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The runner has its own Chrome, Docker and Rust. Ubuntu's Chromium is a snap, and its Docker conflicts.
      - name: Install the system packages
        run: |
          sudo apt-get update -q
          { sed 's/#.*//' tests/*/apt-packages.txt; echo libnotify4; } | grep -vxE 'chromium|docker.io|cargo' |
            xargs sudo apt-get install -qy --no-install-recommends
      # The tests start Electron from temporary folders, which no AppArmor profile names.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - name: Download the official Electron
        run: node node_modules/electron/install.js
      - run: npm run lint && npm run types && npm run build
      - run: npx vitest run
      - name: Run the tests that need root, Docker's among them
        run: sudo env "PATH=$PATH" npx vitest run containment file-grants budgets

  macos:
    name: Test on macOS
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          cache: npm
      - name: Add the loopback address that plays an outside host
        run: sudo ifconfig lo0 alias 127.0.0.2
      - run: npm ci
      - name: Run the containment suite on Seatbelt
        run: npx vitest run tests/sandbox/{containment,seatbelt}
      # The runner has Java, Maven and Rust.
      - name: Install what the real projects need
        if: ${{ !cancelled() }}
        run: |
          brew install postgresql@17
          echo "$(brew --prefix postgresql@17)/bin" >> "$GITHUB_PATH"
          python3 -m pip install --break-system-packages setuptools wheel
      - name: Run real projects on Seatbelt
        if: ${{ !cancelled() }}
        run: npx vitest run tests/sandbox/{projects,own-path,environment}
      # The others need Xvfb, /proc, bubblewrap, Debian's packages or GNU tools.
      - name: Run the other tests that do not need Linux
        if: ${{ !cancelled() }}
        run: npx vitest run tests/sandbox/{file-tools,profile,protocol} tests/{goal,log,model,proxy,workspace}/

  package:
    name: Package on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      # npm installs ripgrep for the machine that it runs on, so each package is built on its own kind.
      matrix:
        os: [ubuntu-24.04, macos-15, macos-15-intel, windows-2025]
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npm run package
      - uses: actions/upload-artifact@v7
        with:
          name: nightjar-${{ runner.os }}-${{ runner.arch }}
          path: |
            release/*.deb
            release/*.tar.gz
            release/*.dmg
            release/*.exe
          if-no-files-found: error
      # Here user namespaces stay restricted, so the demo passes only if the deb's AppArmor profile works.
      - name: Install the deb
        if: runner.os == 'Linux'
        run: sudo apt-get update -q && sudo apt-get install -qy ./release/*.deb
      - name: Put the app's CLI on the PATH
        if: runner.os == 'macOS'
        run: echo "$PWD"/release/mac*/Nightjar.app/Contents/Resources/bin >> "$GITHUB_PATH"
      - name: Complete the demo on the official Electron
        if: runner.os != 'Windows'
        run: |
          nightjar demo --json > parked.json || [ $? = 3 ]
          nightjar approve "$(jq -r .runId parked.json)" --resume --json | jq -e '.stop == "complete"'
      # The runner has no Docker for Linux containers.
      - name: Start the CLI
        if: runner.os == 'Windows'
        shell: cmd
        run: release\win-unpacked\resources\bin\nightjar.cmd --version
