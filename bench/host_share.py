#!/usr/bin/env python3
"""Measures what jobs still cost the host when the card takes no time. It needs NVRTC, and no card.

The card is the tests' stand-in for CUDA, which `make check` builds, with FAKE_CUDA_IDLE=1. Each job
runs on one thread: with `--device cpu`, and on that card with no kernel cached and with all. `most`
is the first of these times over the last, and so the largest gain over the host's cores that any
card could give. Times are CPU seconds.
"""

import argparse
import os
import resource
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

BUILD = Path(os.environ.get("SHOAL_BUILD", Path(__file__).resolve().parents[1] / "build"))

# Gives the arguments of `shoal train`, from the folder of the data sets and one for new files.
Job = Callable[[Path, Path], str]


def written(path: Path, columns: dict[str, Any]) -> str:
    pa.csv.write_csv(pa.table(columns), path)
    return shlex.quote(str(path))


def public(name: str, options: str) -> Job:
    return lambda data, _: f"{shlex.quote(str(data / name))} {options}"


def tables(ids: int, rows: int) -> Job:
    """A table of eight numbers for each id."""

    def job(_: Path, folder: Path) -> str:
        x = np.random.default_rng(0).integers(-99, 100, (8, ids * rows), dtype=np.int8)
        y = x[0].astype(np.int32) * x[1] // 50 + x[2]
        columns = {"id": np.arange(ids * rows) // rows, **{f"x{i}": x[i] for i in range(8)}, "y": y}
        return f"{written(folder / 'tables.csv', columns)} --by id --target y"

    return job


def sales(ids: int, steps: int, shortest: int | None = None) -> Job:
    """Daily counts with a weekly season. With `shortest`, the series begin on different days."""

    def job(_: Path, folder: Path) -> str:
        random = np.random.default_rng(0)
        days = np.arange(steps)
        week = 1 + 0.3 * np.sin(2 * np.pi * days / 7 + random.uniform(0, 6, (ids, 1)))
        level = random.lognormal(3, 0.5, (ids, 1))
        drift = np.exp(random.normal(0, 0.01, (ids, steps)).cumsum(1))
        kept = days >= steps - random.integers(shortest or steps, steps + 1, (ids, 1))
        id_of, day_of = kept.nonzero()
        columns = {"id": id_of, "day": day_of, "units": random.poisson(level * drift * week)[kept]}
        path = written(folder / "sales.csv", columns)
        return f"{path} --by id --time day --target units --horizon 28"

    return job


AIR = "--time year,month,day,hour --target pm2.5 --ignore No --lags all"
JOBS = {
    "m4": public("fleet/m4_hourly.train.csv.gz", "--by id --time step --target value --horizon 48"),
    "sales-1k": sales(1_000, 730),
    "ragged": sales(1_000, 120, shortest=30),
    "tables-2k": tables(2_000, 500),
    "adult-x32": public("tabular/adult.train.csv.gz", "--target income --ensemble 32"),
    "air-lstm": public("series/beijing_pm25.csv.gz", AIR),
    "air-ga": public(
        "series/beijing_pm25.csv.gz",
        f"{AIR} --net lstm:8 --optimizer ga --population 1000 --epochs 5",
    ),
}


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
    parser.add_argument("data", type=Path, help="the folder that holds fleet, series and tabular")
    parser.add_argument("jobs", nargs="*", metavar="job", help=f"any of {', '.join(JOBS)}")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {min(unknown)}; choose from {', '.join(JOBS)}")

    heads = ["Job", "`--device cpu`", "Idle card, first run", "Kernels cached", "`most`"]
    heads += ["Modules", "Launches", "Kernels", "Waits", "MB up"]
    print(f"| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")
    for name in options.jobs or JOBS:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            arguments = JOBS[name](options.data, folder)
            cpu, _ = train(arguments, "cpu", folder)
            cold, _ = train(arguments, "cuda:0", folder)
            warm, counts = train(arguments, "cuda:0", folder)
        cells = [f"`{name}`", f"{cpu:.2f}", f"{cold:.2f}", f"{warm:.2f}", f"{cpu / warm:.1f}"]
        cells += [f"{counts[count]:,}" for count in ("modules", "launches", "kernels", "waits")]
        print(f"| {' | '.join(cells)} | {counts['bytes_up'] / 1e6:,.1f} |", flush=True)


if __name__ == "__main__":
    main()
