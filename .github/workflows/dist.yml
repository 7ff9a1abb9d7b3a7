name: dist

on:
  push:
    branches: [main]
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  dist:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux, since its C library is the oldest that the result runs on.
        system: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build
        run: scripts/dist spirv-rewrite
      - name: Try the command, the C library and the wheel
        run: |
          export PATH="$PWD/spirv-rewrite/bin:$PATH"
          rewrite apply builtin:opt examples/blur/blur.spvasm -o command.spv
          for shared in OFF ON; do
            cmake -S examples/embedding -B "build-$shared" -DCMAKE_PREFIX_PATH="$PWD/spirv-rewrite" \
              -DBUILD_SHARED_LIBS="$shared" -DCMAKE_BUILD_TYPE=Release -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE="$PWD/$shared"
            cmake --build "build-$shared" --config Release
            "$shared/patch" builtin:opt examples/blur/blur.spvasm "$shared.spv"
            cmp command.spv "$shared.spv"
          done
          python -m pip install spirv-rewrite/wheels/*.whl
          python -m spirv_rewrite apply builtin:opt examples/blur/blur.spvasm -o wheel.spv
          cmp command.spv wheel.spv
          PYTHONUTF8=1 python -m doctest docs/python.md
      # An artifact keeps neither links nor permissions.
      - name: Pack
        run: tar -czf "spirv-rewrite-$RUNNER_OS-$RUNNER_ARCH.tar.gz" spirv-rewrite
      - uses: actions/upload-artifact@v4
        with:
          name: spirv-rewrite-${{ runner.os }}-${{ runner.arch }}
          path: |
            spirv-rewrite-*.tar.gz
            spirv-rewrite/wheels/*.whl

  web:
    runs-on: ubuntu-latest
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target wasm32-unknown-unknown
      - name: Build
        run: |
          scripts/playground build web/playground
          scripts/playground pack web
      - uses: actions/upload-artifact@v4
        with:
          name: spirv-rewrite-web
          path: web
