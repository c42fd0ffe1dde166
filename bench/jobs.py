"""Whole jobs of `shoal train`, which gpu_jobs.py and host_share.py measure."""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

# Gives the arguments of `shoal train`, from the folder of the data sets and one for new files.
Job = Callable[[Path, Path], str]


def written(path: Path, columns: dict[str, Any]) -> str:
    pa.csv.write_csv(pa.table(columns), path)
    return shlex.quote(str(path))


def public(name: str, options: str) -> Job:
    """The options may name another file of the data sets as {data}/NAME."""
    return lambda data, _: f"{{data}}/{name} {options}".format(data=shlex.quote(str(data)))


def tables(ids: int, rows: int) -> Job:
    """A table of eight numbers for each id."""

    def job(_: Path, folder: Path) -> str:
        x = np.random.default_rng(0).integers(-99, 100, (8, ids * rows), dtype=np.int8)
        y = x[0].astype(np.int32) * x[1] // 50 + x[2]
        columns = {"id": np.arange(ids * rows) // rows, **{f"x{i}": x[i] for i in range(8)}, "y": y}
        return f"{written(folder / 'tables.csv', columns)} --by id --target y"

    return job


def sales(ids: int, steps: int, shortest: int | None = None, dated: bool = False) -> Job:
    """Daily counts with a weekly season. With `shortest`, the series begin on different days.

    The days are numbers unless it is `dated`.
    """

    def job(_: Path, folder: Path) -> str:
        random = np.random.default_rng(0)
        days = np.arange(steps)
        week = 1 + 0.3 * np.sin(2 * np.pi * days / 7 + random.uniform(0, 6, (ids, 1)))
        level = random.lognormal(3, 0.5, (ids, 1))
        drift = np.exp(random.normal(0, 0.01, (ids, steps)).cumsum(1))
        kept = days >= steps - random.integers(shortest or steps, steps + 1, (ids, 1))
        id_of, day_of = kept.nonzero()
        times = np.datetime64("2022-01-01") + day_of if dated else day_of
        columns = {"id": id_of, "day": times, "units": random.poisson(level * drift * week)[kept]}
        path = written(folder / "sales.csv", columns)
        return f"{path} --by id --time day --target units --horizon 28"

    return job


ADULT = "tabular/adult.train.csv.gz"
AIR = "--time year,month,day,hour --target pm2.5 --ignore No --lags all"
JOBS = {
    "m4": public("fleet/m4_hourly.train.csv.gz", "--by id --time step --target value --horizon 48"),
    "sales-1k": sales(1_000, 730),
    "dated-1k": sales(1_000, 730, dated=True),
    "sales-10k": sales(10_000, 730),
    "ragged": sales(1_000, 120, shortest=30),
    "tables-2k": tables(2_000, 500),
    "tables-20k": tables(20_000, 500),
    "adult": public(ADULT, "--target income"),
    "adult-x32": public(ADULT, "--target income --ensemble 32"),
    "adult-x256": public(ADULT, "--target income --ensemble 256"),
    "mnist": public(
        "images/mnist.train.images.npy", "--labels {data}/images/mnist.train.labels.npy"
    ),
    "speech": public("speech/train.csv", "--task ctc --features path --target text"),
    "air-lstm": public("series/beijing_pm25.csv.gz", AIR),
    "air-ga": public(
        "series/beijing_pm25.csv.gz",
        f"{AIR} --net lstm:8 --optimizer ga --population 1000 --epochs 5",
    ),
}


def parse_with_jobs(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Reads the command line, which also gives `data` and `jobs`."""
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("jobs", nargs="+", choices=JOBS, metavar="job", help=", ".join(JOBS))
    return parser.parse_args()
