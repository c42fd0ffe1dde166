#!/usr/bin/env python3
"""Measures --totals for docs/performance.md.

    bench/totals.py accuracy DATA   # DATA holds NAME.csv for some of the sets below
    bench/totals.py scale

`txhousing` is in examples/. `tourism` is of the R package tsibble and the others of tsibbledata,
each saved as CSV with its ids, its times as dates, and its target.
"""

import argparse
import json
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from compare import print_head, print_row

SHOAL = Path(__file__).resolve().parent.parent / "build" / "shoal"
MONTHLY = "--time Month --horizon 12 --step 5"
SETS = {
    "tourism": "--by State,Region,Purpose --target Trips --time Quarter --horizon 8 --step 2 "
    "--refit 8 --folds 16",
    "aus_retail": f"--by State,Industry --target Turnover {MONTHLY} --refit 60 --folds 24",
    "aus_livestock": f"--by Animal,State --target Count {MONTHLY} --refit 60 --folds 24",
    "PBS": f"--by ATC1,ATC2,Concession,Type --target Scripts {MONTHLY} --refit 30 --folds 12",
    "txhousing": "--by city --target sales --features sales --time year,month --horizon 6 --step 2 "
    "--refit 36 --folds 36",
}


def run(*words: object) -> tuple[float, str]:
    """Runs shoal. Returns its seconds of CPU time and its output."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = used()
    done = subprocess.run([SHOAL, *map(str, words)], check=True, capture_output=True, text=True)
    return used() - before, done.stdout


def accuracy(data: Path) -> None:
    print_head("Set", "Level", "Series", "RMSE / bottom-up's", "% in the 80% interval")
    for name, options in SETS.items():
        if not (source := data / f"{name}.csv").exists():
            continue
        _, output = run("backtest", source, *options.split(), "--totals", "--json")
        for level in json.loads(output)["levels"]:
            own = level["scores"][0]
            ratio = f"{own['rmse'] / own['bottom_up']['rmse']:.3f}"
            print_row(name, level["level"], level["series"], ratio, f"{100 * own['coverage']:.0f}")


def scale(work: Path) -> None:
    """30,000 daily series: 10 regions of 30 stores of 100 items."""
    series, days, random = 30_000, 120, np.random.default_rng(0)
    number, day = np.repeat(np.arange(series), days), np.tile(np.arange(days), series)
    rate = random.lognormal(1, 1, series)[number] * (1 + 0.4 * (day % 7 > 4))
    table: dict[str, Any] = {"region": number // 3000, "store": number // 100, "item": number % 100}
    table |= {"day": np.datetime64("2024-01-01") + day, "units": random.poisson(rate)}
    rows, model, result = work / "rows.csv", work / "model.shoal", work / "next.csv"
    pd.DataFrame(table).to_csv(rows, index=False)
    roles = ["--by", "region,store,item", "--time", "day", "--target", "units", "--horizon", 28]
    run("train", rows, *roles, "--pooling", "none", "--validate", 0, "-o", model)
    for option in (["--point", "mean"], ["--totals"]):
        seconds, _ = run("forecast", model, rows, "--quantiles", "0.1,0.9", *option, "-o", result)
        print(f"forecast {' '.join(option)}: {seconds:.1f} s of CPU time")
    found = pd.read_csv(result, dtype={"region": str, "store": str, "item": str})
    items = found[found["item"] != "*"]
    for ids in (["region", "store"], ["region"], []):
        sums = items.groupby([*ids, "day"]).prediction.sum().reset_index()
        both = sums.assign(**{name: "*" for name in table if name not in sums and name != "units"})
        both = both.merge(found, on=["region", "store", "item", "day"])
        gap = (both.prediction_x / both.prediction_y - 1).abs().max()
        print(f"{len(both)} sums by {[*ids, 'day']}: a relative gap of at most {gap:.1e}")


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
            accuracy(arguments.data)


if __name__ == "__main__":
    main()
