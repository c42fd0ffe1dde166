#!/usr/bin/env python3
"""Measures what jobs still cost the host when the card takes no time. It needs NVRTC, and no card.

The card is the tests' stand-in for CUDA, which `make check` builds, with FAKE_CUDA_IDLE=1. Each job
runs on one thread: with `--device cpu`, and on that card with no kernel cached and with all. `most`
is the first of these times over the last, and so the largest gain over the host's cores that any
card could give. Times are CPU seconds. A busy machine only adds to them, so each is the least of
its rounds.
"""

import argparse
import math
import os
import resource
import shlex
import subprocess
import tempfile
from pathlib import Path

from jobs import JOBS, parse_with_jobs

BUILD = Path(os.environ.get("SHOAL_BUILD", Path(__file__).resolve().parents[1] / "build"))


def train(
    arguments: str, device: str, folder: Path, compiles: bool = True
) -> tuple[float, dict[str, int]]:
    """Returns the CPU seconds, and what the idle card counted. Kernels are cached in `folder`.

    Unless it `compiles`, NVRTC has a stand-in too.
    """
    stand_ins = BUILD / "tests/fake_cuda"
    driver = folder / "libcuda.so.1"  # Away from the stand-in for NVRTC.
    if not driver.exists():
        driver.symlink_to((stand_ins / driver.name).resolve(strict=True))
    libraries = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    environment = {
        **os.environ,
        "FAKE_CUDA_IDLE": "1",
        "LD_LIBRARY_PATH": os.pathsep.join(libraries),
        "SHOAL_CACHE": str(folder / "cache"),
        "CUDA_CACHE_DISABLE": "1",
    }
    if not compiles:
        environment |= {"SHOAL_NVRTC": str(stand_ins / "libnvrtc.so"), "FAKE_CUDA_CAPABILITY": "90"}
    # Every loss on the idle card is 0, so only jobs that do not stop early are comparable.
    command = [str(BUILD / "shoal"), "train", *shlex.split(arguments), "--patience", "0"]
    command += ["--device", device, "--threads", "1", "-o", str(folder / "model.shoal")]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(command)} gave {done.returncode}: {done.stderr}")
    lines = [line.split()[1:] for line in done.stderr.splitlines() if line.startswith("IDLE ")]
    counts = (word.split("=") for line in lines for word in line)
    return seconds, {name: int(value) for name, value in counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="the first run has only one")
    options = parse_with_jobs(parser)

    heads = ["Job", "`--device cpu`", "Idle card, first run", "Kernels cached", "`most`"]
    heads += ["Modules", "Launches", "Kernels", "Waits", "MB up"]
    print(f"| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")
    for name in options.jobs:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            arguments = JOBS[name](options.data, folder)
            cold, counts = train(arguments, "cuda:0", folder)
            cpu = warm = math.inf
            for _ in range(options.rounds):
                cpu = min(cpu, train(arguments, "cpu", folder)[0])
                seconds, counts = train(arguments, "cuda:0", folder)
                warm = min(warm, seconds)
        cells = [f"`{name}`", f"{cpu:.2f}", f"{cold:.2f}", f"{warm:.2f}", f"{cpu / warm:.1f}"]
        cells += [f"{counts[count]:,}" for count in ("modules", "launches", "kernels", "waits")]
        print(f"| {' | '.join(cells)} | {counts['bytes_up'] / 1e6:,.1f} |", flush=True)


if __name__ == "__main__":
    main()
