#!/usr/bin/env python3
"""Score shoal against default CatBoost on some tables, for the table in docs/performance.md.

DATA holds NAME.csv.gz for each table, and index.csv with the columns name, target and task. The
loss is the log loss or the RMSE, over the first two of five shuffled folds. Each run has one
thread, and its time is the CPU time of training and predicting.
"""

import argparse
import resource
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

import numpy as np
import pandas as pd
from compare import HERE, print_head, print_row
from sklearn.model_selection import KFold, StratifiedKFold

LEARNERS = ("CatBoost", "low", "normal", "high")


def cpu_seconds() -> float:
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return sum(sum(resource.getrusage(one)[:2]) for one in whose)


def run_shoal(
    program: Path, effort: str, train: pd.DataFrame, test: pd.DataFrame, target: str
) -> tuple[pd.DataFrame, float]:
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(f"{folder}/train.csv", index=False)
        test.to_csv(f"{folder}/test.csv", index=False)
        start = cpu_seconds()
        for command in (
            ["train", "train.csv", f"--target={target}", f"--effort={effort}", "-o", "m.shoal"],
            ["predict", "m.shoal", "test.csv", "-o", "out.csv"],
        ):
            subprocess.run(
                [program, *command, "--threads=1"], cwd=folder, check=True, capture_output=True
            )
        seconds = cpu_seconds() - start
        return pd.read_csv(f"{folder}/out.csv"), seconds


def run_catboost(
    has_classes: bool, train: pd.DataFrame, test: pd.DataFrame, target: str
) -> tuple[pd.DataFrame, float]:
    import catboost

    text = list(test.select_dtypes(exclude="number"))
    blanks = dict.fromkeys(text, "")
    kind = catboost.CatBoostClassifier if has_classes else catboost.CatBoostRegressor
    model = kind(cat_features=text, thread_count=1, verbose=False, allow_writing_files=False)
    start = cpu_seconds()
    model.fit(train.drop(columns=target).fillna(blanks), train[target])
    if has_classes:
        found = pd.DataFrame(model.predict_proba(test.fillna(blanks)), columns=model.classes_)
        return found.add_prefix("p_"), cpu_seconds() - start
    return pd.DataFrame({"prediction": model.predict(test.fillna(blanks))}), cpu_seconds() - start


def score(args: argparse.Namespace, name: str, learner: str) -> tuple[float, float]:
    """Returns the loss and the seconds."""
    about = pd.read_csv(args.data / "index.csv", index_col="name").loc[name]
    rows, target = pd.read_csv(args.data / f"{name}.csv.gz"), about["target"]
    has_classes = about["task"] == "classification"
    if has_classes:
        rows[target] = "c" + rows[target].astype("category").cat.codes.astype(str)
    run = (
        partial(run_catboost, has_classes)
        if learner == "CatBoost"
        else partial(run_shoal, args.shoal.resolve(), learner)
    )
    folds = (StratifiedKFold if has_classes else KFold)(5, shuffle=True, random_state=0)
    losses, times = [], []
    for own, others in list(folds.split(rows, rows[target]))[:2]:
        truth = rows[target].iloc[others]
        found, seconds = run(rows.iloc[own], rows.iloc[others].drop(columns=target), target)
        if has_classes:
            given = found.to_numpy()[np.arange(len(truth)), found.columns.get_indexer("p_" + truth)]
            losses.append(-np.log(given.astype(float).clip(1e-15)).mean())
        else:
            losses.append(np.sqrt(np.mean((found["prediction"].to_numpy() - truth) ** 2)))
        times.append(seconds)
    return float(np.mean(losses)), mean(times)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--shoal", type=Path, default=HERE.parent / "build/shoal")
    args = parser.parse_args()
    names = list(pd.read_csv(args.data / "index.csv")["name"])
    with ProcessPoolExecutor() as pool:
        runs = {one: [pool.submit(score, args, name, one) for name in names] for one in LEARNERS}
    losses = {one: np.array([run.result()[0] for run in runs[one]]) for one in LEARNERS}
    print_head("Learner", "Loss over CatBoost's", "Tables won", "CPU seconds")
    for one in LEARNERS:
        ratios = losses[one] / losses["CatBoost"]
        print_row(
            one if one == "CatBoost" else f"`--effort {one}`",
            f"{geometric_mean(ratios):.3f}",
            "" if one == "CatBoost" else f"{(ratios < 1).sum()} of {len(names)}",
            f"{sum(run.result()[1] for run in runs[one]):.0f}",
        )


if __name__ == "__main__":
    main()
