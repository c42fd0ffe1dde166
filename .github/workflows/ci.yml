name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The sanitizers of clang 14 cannot start with more. It is the host's setting, which is why this
      # job starts its container itself.
      - name: Limit the randomness of addresses
        run: sudo sysctl vm.mmap_rnd_bits=28
      # Debian 12 has the versions of clang-format and clang-tidy that the sources are held to. The
      # tests give mpirun a network of its own, which takes the first two capabilities, and the leak
      # check takes the third.
      - name: Run .ci/run on Debian 12
        run: |
          docker run --rm --init --shm-size 1g \
            --cap-add SYS_ADMIN --cap-add NET_ADMIN --cap-add SYS_PTRACE \
            --volume "$PWD:/shoal" --workdir /shoal debian:12 sh -ec '
              apt-get update -qq
              apt-get install -y -qq --no-install-recommends make git ca-certificates
              git config --system --add safe.directory "*"
              .ci/run'

  # Each system builds from the pinned sources, runs its tests, and tries its own wheel.
  systems:
    if: github.event_name != 'schedule'
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: windows-2022, wheel: win_amd64, jar: win32-x86-64, nuget: win-x64 }
          - { runner: macos-14, wheel: macosx_14_0_arm64, jar: darwin-aarch64, nuget: osx-arm64 }
          - { runner: macos-15-intel, wheel: macosx_14_0_x86_64, jar: darwin-x86-64, nuget: osx-x64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    env:
      MACOSX_DEPLOYMENT_TARGET: "14.0"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Choose MSVC
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $studio = vswhere -latest -property installationPath
          cmd /c "`"$studio\VC\Auxiliary\Build\vcvars64.bat`" >nul && set" |
            Select-String '^(PATH|INCLUDE|LIB|LIBPATH)=' | ForEach-Object Line >> $env:GITHUB_ENV
          'CC=cl', 'CXX=cl' >> $env:GITHUB_ENV
      - name: Build
        run: |
          python -m pip install ninja pytest wheel
          cmake --preset standalone -B build -DSHOAL_BUILD_TESTS=ON
          cmake --build build
      - name: Make the wheel
        run: |
          python -m pip wheel --no-deps --wheel-dir made -C "cmake.define.SHOAL_BUILD=$GITHUB_WORKSPACE/build" .
          python -m wheel tags --remove --platform-tag ${{ matrix.wheel }} made/*.whl
          python -m pip install "$(ls made/*.whl)[audio]" tzdata
      - name: Test
        env:
          SHOAL_PYTHON_COMMAND: '["python"]'
        run: |
          python -m pytest tests/systems
          SHOAL_SNDFILE=$(python -c 'import os, shoal; print(os.environ["SHOAL_SNDFILE"], end="")')
          TZDIR=$(python -c 'import tzdata; print(tzdata.__path__[0], end="/zoneinfo")')
          export SHOAL_SNDFILE TZDIR
          ctest --test-dir build -j 3 --timeout 600 --output-on-failure --no-tests=error -E '/(opencl_[0-9]+|none)$'
      - name: Collect the library
        run: scripts/collect-library build made ${{ matrix.jar }} ${{ matrix.nuget }}
      - uses: actions/upload-artifact@v4
        with:
          name: made-${{ matrix.nuget }}
          path: made

  manylinux:
    if: github.event_name != 'schedule'
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, jar: linux-x86-64, nuget: linux-x64 }
          - { runner: ubuntu-24.04-arm, jar: linux-aarch64, nuget: linux-arm64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: make wheel
      - name: Try the wheel
        env:
          SHOAL_PYTHON_COMMAND: '["${{ github.workspace }}/build/python/bin/python"]'
        run: |
          build/python/bin/pip install "$(ls build/shoal-*.whl)[audio]"
          build/python/bin/python -m pytest tests/systems/test_package.py
      - name: Collect the library
        run: |
          scripts/collect-library build-manylinux made ${{ matrix.jar }} ${{ matrix.nuget }}
          cp build/shoal-*.whl made
      - uses: actions/upload-artifact@v4
        with:
          name: made-${{ matrix.nuget }}
          path: made

  packages:
    needs: [systems, manylinux]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: made-*
          merge-multiple: true
          path: made
      - name: Make the jar and the NuGet package
        run: |
          mvn --batch-mode -f bindings/java package "-Dnative.folder=$PWD/made/jar"
          dotnet pack bindings/csharp -c Release -o made "-p:NativeFolder=$PWD/made/nuget"
          cp bindings/java/target/*.jar made
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: made/*.*

  wine:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends make ca-certificates
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: make plain-tests && scripts/windows-check

  neon:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: scripts/neon-check
