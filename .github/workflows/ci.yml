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
