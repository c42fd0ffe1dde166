#!/usr/bin/env python3
"""Measures forecasts for docs/performance.md: accuracy on public data, and how the cost grows.

    bench/forecast.py m4 DATA       # DATA holds m4_hourly.train.csv.gz and m4_hourly.test.csv
    bench/forecast.py sets DATA     # DATA holds index.csv, and NAME.{train,test}.csv.gz for each
    bench/forecast.py stocks DATA   # DATA holds sp500.csv.gz
    bench/forecast.py beijing DATA  # DATA holds beijing_pm25.csv.gz
    bench/forecast.py growth

Scores are computed here, from the program's CSV output, and not taken from its own reports.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from compare import print_head, print_row
from joblib import Parallel, delayed
from sklearn.neural_network import MLPRegressor

SHOAL = Path(__file__).resolve().parent.parent / "build" / "shoal"


def run(*words: object) -> tuple[float, float, str]:
    """Runs shoal. Returns its seconds, its peak memory in MB and its output."""
    with tempfile.NamedTemporaryFile("r") as peak:
        command = ["/usr/bin/time", "-f", "%M", "-o", peak.name, str(SHOAL), *map(str, words)]
        start = time.perf_counter()
        done = subprocess.run(command, check=True, capture_output=True, text=True)
        return time.perf_counter() - start, int(peak.read()) / 1e3, done.stdout


def m4_scores(history: Any, forecasts: Any) -> list[str]:
    """sMAPE, MASE and OWA as the competition defines them."""
    scales = history.groupby("id").value.apply(lambda values: values.diff(24).abs().mean())
    error = (forecasts.value - forecasts.prediction).abs()
    size = forecasts.value.abs() + forecasts.prediction.abs()
    smape = (200 * error / size).groupby(forecasts.id).mean().mean()
    mase = (error.groupby(forecasts.id).mean() / scales).mean()
    return [f"{score:.3f}" for score in (smape, mase, (smape / 18.383 + mase / 2.395) / 2)]


def by_hand(values: Any) -> Any:
    """What a careful person does with scikit-learn: an MLP on the log's seasonal residuals."""
    z = np.log(values)
    level, change = z.std(), (z[24:] - z[:-24]).std()

    def inputs(windows: Any) -> Any:
        return (windows - windows[:, -24:].mean(axis=1, keepdims=True)) / level

    rows = np.lib.stride_tricks.sliding_window_view(z, 168 + 48)
    net = MLPRegressor(
        hidden_layer_sizes=(32,),
        batch_size=64,
        learning_rate_init=3e-3,
        alpha=1,
        max_iter=30,
        random_state=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It is meant to stop before it converges.
        net.fit(inputs(rows[:, :168]), (rows[:, 168:] - np.tile(rows[:, 144:168], 2)) / change)
    return np.exp(np.tile(z[-24:], 2) + change * net.predict(inputs(z[None, -168:]))[0])


def m4(data: Path, work: Path) -> None:
    train, model, out = data / "m4_hourly.train.csv.gz", work / "m.shoal", work / "out.csv"
    history, test = pd.read_csv(train), pd.read_csv(data / "m4_hourly.test.csv")
    options = ["--by", "id", "--time", "step", "--target", "value", "--horizon", "48"]
    print_head("Model", "sMAPE", "MASE", "OWA", "Seconds")
    for pooling in ("auto", "none", "shared", "blend"):
        seconds = run("train", train, *options, "--pooling", pooling, "-o", model)[0]
        seconds += run("forecast", model, train, "-o", out)[0]
        forecasts = test.merge(pd.read_csv(out), on=["id", "step"], validate="1:1")
        print_row(f"`--pooling {pooling}`", *m4_scores(history, forecasts), f"{seconds:.1f}")
    start = time.perf_counter()
    values = history.groupby("id").value
    guesses = Parallel(n_jobs=-1)(
        delayed(by_hand)(values.get_group(name).to_numpy()) for name in test.id.unique()
    )
    seconds = time.perf_counter() - start
    scores = m4_scores(history, test.assign(prediction=np.concatenate(guesses)))
    print_row("scikit-learn", *scores, f"{seconds:.1f}")
    run("backtest", train, *options, "--quantiles", "0.1,0.9", "-o", out)
    folds = pd.read_csv(out)
    print(f"backtest: {folds.value.between(folds['q0.1'], folds['q0.9']).mean():.1%} covered")


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def sets(data: Path, work: Path) -> None:
    """Each set has id, step and value, and its index gives a horizon, a season and known columns.

    The season is only for the scale of MASE. shoal is not told it.
    """
    past, future, model, out = (work / name for name in ("p.csv", "f.csv", "m.shoal", "o.csv"))
    print_head("Set", "Series", "MASE", "sMAPE", "MAPE", "80% interval covers", "CPU seconds")
    for one in pd.read_csv(data / "index.csv", keep_default_na=False).itertuples():
        history, test = (
            pd.read_csv(data / f"{one.name}.{part}.csv.gz", dtype={"id": str})
            for part in ("train", "test")
        )
        history = history[history.id.isin(test.dropna(subset="value").id)]
        history.to_csv(past, index=False)
        test.drop(columns="value").to_csv(future, index=False)
        roles = ["--by", "id", "--time", "step", "--target", "value", "--horizon", one.horizon]
        known, plan = (["--known", one.known], ["--future", future]) if one.known else ([], [])
        before = cpu_seconds()
        run("train", past, *roles, *known, "--threads", 1, "-o", model)
        run("forecast", model, past, *plan, "--quantiles", "0.1,0.9", "--threads", 1, "-o", out)
        seconds = cpu_seconds() - before
        forecasts = pd.read_csv(out, dtype={"id": str})
        rows = test.dropna(subset="value").merge(forecasts, how="left", on=["id", "step"])
        error = (rows.value - rows.prediction).abs()
        scale = history.groupby("id").value.diff(one.season).abs().groupby(history.id).mean()
        mae, smape, mape = (
            values.groupby(rows.id).mean()
            for values in (
                error,
                (200 * error / (rows.value.abs() + rows.prediction.abs())).fillna(0),
                100 * error / rows.value.abs().replace(0, np.nan),
            )
        )
        print_row(
            one.name,
            str(len(mae)),
            f"{(mae / scale[scale > 0]).mean():.3f}",
            f"{smape.mean():.2f}",
            f"{mape.mean():.2f}",
            f"{rows.value.between(rows['q0.1'], rows['q0.9']).mean():.0%}",
            f"{seconds:.1f}",
        )


def stocks(data: Path, work: Path) -> None:
    rows = pd.read_csv(data / "sp500.csv.gz")
    rows["log_volume"] = np.log1p(rows.volume)
    rows = rows[(rows.date < "2017").groupby(rows.ticker).transform("sum") >= 250]
    whole, train, model, out = (work / name for name in ("a.csv", "t.csv", "m.shoal", "p.csv"))
    print_head("Target", "shoal", "Naive", "The summary claims a win")
    for target, title in (("log_volume", "log(1 + volume)"), ("close", "Closing price")):
        table = rows[["ticker", "date", target]].reset_index(drop=True)
        table.to_csv(whole, index=False)
        table[table.date < "2017"].to_csv(train, index=False)
        options = ["--by", "ticker", "--time", "date", "--target", target, "--json"]
        summary = run("train", train, *options, "-o", model)[2]
        run("predict", model, whole, "-o", out)
        guesses = (pd.read_csv(out).prediction, table.groupby("ticker")[target].shift())
        ours, naive = (
            (
                ((guess - table[target])[table.date >= "2017"] ** 2).groupby(table.ticker).mean()
                ** 0.5
            ).mean()
            for guess in guesses
        )
        claim = json.loads(summary)["scores"][0]["beats_baseline"]
        print_row(title, f"{ours:.4f}", f"{naive:.4f}", "Yes" if claim else "No")


def beijing(data: Path, work: Path) -> None:
    whole = data / "beijing_pm25.csv.gz"
    train, model, out = (work / name for name in ("t.csv", "m.shoal", "p.csv"))
    rows = pd.read_csv(whole)
    rows[rows.year < 2014].to_csv(train, index=False)
    truth = rows["pm2.5"][rows.year == 2014].dropna()

    def rmse(guesses: Any) -> float:
        return float(np.sqrt(np.mean((guesses[truth.index] - truth).to_numpy() ** 2)))

    print(f"{len(truth)} hours, naive: RMSE {rmse(rows['pm2.5'].ffill().shift()):.2f}")
    columns = ["--time", "year,month,day,hour", "--target", "pm2.5"]
    for net in ("", "--net gru:32", "--net gru:32 --lags all"):
        for loss in ("--loss mse", ""):
            options = f"{net} {loss}".split()
            scores, seconds = [], []
            for seed in range(5):
                seconds.append(
                    run("train", train, *columns, *options, "--seed", seed, "-o", model)[0]
                )
                run("predict", model, whole, "-o", out)
                scores.append(rmse(pd.read_csv(out).prediction))
            print(
                f"{' '.join(options) or 'defaults'}: RMSE {np.median(scores):.2f} "
                f"({min(scores):.2f} to {max(scores):.2f}), {np.median(seconds):.1f} s",
                flush=True,
            )


def growth(work: Path) -> None:
    def cost(series: int, length: int, *options: object) -> tuple[float, float]:
        step = np.tile(np.arange(length), series)
        noise = np.random.default_rng(0).normal(size=step.size)
        values = (20 + 5 * np.sin(step * np.pi / 12) + noise).round(3)
        table = {"id": np.repeat(np.arange(series), length), "t": step, "y": values}
        pd.DataFrame(table).to_csv(work / "d.csv", index=False)
        words = ["--by", "id", "--time", "t", "--target", "y", "--horizon", 24, *options]
        runs = [run("train", work / "d.csv", *words, "-o", work / "m.shoal") for _ in range(3)]
        return sorted(one[0] for one in runs)[1], runs[0][1]

    for name, small, large in (
        ("series", (100, 500), (1000, 500)),
        ("length", (100, 200), (100, 2000)),
        ("length", (20, 5000), (20, 50000)),
    ):
        (t0, m0), (t1, m1) = cost(*small), cost(*large)
        print(f"{name} {small} to {large}: {t1 / t0:.1f}x the time, {m1 / m0:.1f}x the memory")
    for lags in (24, 2400):
        print(f"1,000,000 steps, --lags {lags}: {cost(1, 1_000_000, '--lags', lags)[1]:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    on_data = {"m4": m4, "sets": sets, "stocks": stocks, "beijing": beijing}
    parser.add_argument("what", choices=(*on_data, "growth"))
    parser.add_argument("data", nargs="?", type=Path, default=Path())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "growth":
            growth(Path(folder))
        else:
            on_data[arguments.what](arguments.data, Path(folder))


if __name__ == "__main__":
    main()
