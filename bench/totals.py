#!/usr/bin/env python3
"""Measures --totals for docs/performance.md.

    bench/totals.py accuracy DATA   # DATA holds NAME.csv for some of the sets below
    bench/totals.py scale

The sets are `tourism` of the R package tsibble, and the others of tsibbledata, each saved as CSV
with its times as dates. Scores are computed here, from the program's CSV output.
"""

import argparse
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from compare import print_head, print_row

SHOAL = Path(__file__).resolve().parent.parent / "build" / "shoal"
# The ids from the widest, the time, the target and the horizon.
SETS = {
    "tourism": ("State,Region,Purpose", "Quarter", "Trips", 8),
    "aus_retail": ("State,Industry", "Month", "Turnover", 12),
    "aus_livestock": ("Animal,State", "Month", "Count", 12),
    "PBS": ("ATC1,ATC2,Concession,Type", "Month", "Scripts", 12),
}


def run(*words: object) -> float:
    """Runs shoal, and returns its seconds of CPU time."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    subprocess.run([SHOAL, *map(str, words)], check=True, capture_output=True)
    return used() - before


def level_errors(table: Any, ids: list[str], time: str, target: str) -> list[float]:
    """The RMSE of the sums of the lowest level's rows, for each level from the whole down."""
    lowest = table[table[ids[-1]] != "*"].dropna(subset=target)
    errors = lowest.assign(error=lowest.prediction - lowest[target])
    return [
        float(np.sqrt((errors.groupby([*ids[:kept], "cutoff", time]).error.sum() ** 2).mean()))
        for kept in range(len(ids) + 1)
    ]


def accuracy(data: Path, work: Path) -> None:
    print_head("Set", "Level", "RMSE, summed", "RMSE, reconciled", "Ratio")
    for name, (by, time, target, horizon) in SETS.items():
        if not (source := data / f"{name}.csv").exists():
            continue
        job = ["backtest", source, "--by", by, "--time", time, "--target", target]
        job += ["--features", target, "--horizon", horizon, "-o", work / "tried.csv"]
        ids, errors = by.split(","), []
        for option in (["--point", "mean"], ["--totals"]):
            run(*job, *option)
            errors.append(level_errors(pd.read_csv(work / "tried.csv"), ids, time, target))
        for level, summed, reconciled in zip(["the whole", *ids], *errors, strict=True):
            print_row(name, level, f"{summed:.5g}", f"{reconciled:.5g}", f"{reconciled / summed:.3f}")


def scale(work: Path) -> None:
    """30,000 daily series: 10 regions of 30 stores of 100 items."""
    series, days, random = 30_000, 120, np.random.default_rng(0)
    number, day = np.repeat(np.arange(series), days), np.tile(np.arange(days), series)
    rate = random.lognormal(1, 1, series)[number] * (1 + 0.4 * (day % 7 > 4))
    table = {"region": number // 3000, "store": number // 100, "item": number % 100}
    table |= {"day": np.datetime64("2024-01-01") + day, "units": random.poisson(rate)}
    rows, model, result = work / "rows.csv", work / "model.shoal", work / "next.csv"
    pd.DataFrame(table).to_csv(rows, index=False)
    roles = ["--by", "region,store,item", "--time", "day", "--target", "units", "--horizon", 28]
    run("train", rows, *roles, "--pooling", "none", "--validate", 0, "-o", model)
    for option in (["--point", "mean"], ["--totals"]):
        seconds = run("forecast", model, rows, "--quantiles", "0.1,0.9", *option, "-o", result)
        print(f"forecast {' '.join(option)}: {seconds:.1f} s of CPU time")
    found = pd.read_csv(result, dtype={"region": str, "store": str, "item": str})
    items = found[found["item"] != "*"]
    for ids in (["region", "store"], ["region"], []):
        sums = items.groupby([*ids, "day"]).prediction.sum().reset_index()
        both = sums.assign(**{name: "*" for name in table if name not in sums and name != "units"})
        both = both.merge(found, on=["region", "store", "item", "day"])
        gap = (both.prediction_x / both.prediction_y - 1).abs().max()
        print(f"{len(both)} totals by {ids or 'day'} are off their sums by at most {gap:.1e} of them")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("what", choices=("accuracy", "scale"))
    parser.add_argument("data", nargs="?", type=Path, default=Path())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "scale":
            scale(Path(folder))
        else:
            accuracy(arguments.data, Path(folder))


if __name__ == "__main__":
    main()
