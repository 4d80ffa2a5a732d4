name: Windows

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  installer:
    runs-on: windows-2022
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        edition: [clinical, full]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: choco install nsis --no-progress --yes
      - name: Build with DirectML, and run the self-test
        run: python -m installer --edition ${{ matrix.edition }} --gpu
      - name: Install silently, upgrade over a store, and uninstall
        shell: cmd
        run: for %%S in (dist\*-setup.exe) do call installer\windows\proof.cmd %%S
      - uses: actions/upload-artifact@v4
        with:
          name: oncodesk-${{ matrix.edition }}-windows
          path: dist/
          compression-level: 0
