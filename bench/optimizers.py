#!/usr/bin/env python3
"""Measure how long each optimizer takes to reach a loss, on six jobs.

A cell is the median over the seeds, or a dash if most seeds miss the loss within --limit seconds.
"""

import argparse
import math
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeAlias

import numpy as np
from compare import HERE, print_head, print_row, run_json, write_csv
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

Array: TypeAlias = NDArray[np.float64]

SCHEDULED = ("adam", "sgd")
WITH_GRADIENT = (*SCHEDULED, "rprop", "lbfgs", "lm")
WITHOUT = ("pgpe", "snes", "cmaes", "ga", "pso", "pso, ring", "nelder-mead")
PEER = "scikit-learn's L-BFGS"


def waves(x: Array) -> Array:
    return np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] ** 2 / 2


def friedman(x: Array) -> Array:
    """Friedman's (1991) first function, moved to inputs in [-1, 1]."""
    a, b, c, d, e = (x[:, :5].T + 1) / 2
    return np.asarray(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


def ball(x: Array) -> Array:
    return np.asarray((x**2).sum(axis=1) < x.shape[1] / 3, dtype=float)


@dataclass(frozen=True)
class Job:
    title: str
    target: Callable[[Array], Array]
    rows: int
    inputs: int
    hidden: tuple[int, ...]
    loss: str
    goal: float
    noise: float = 0  # In deviations of the target.

    def data(self) -> tuple[Array, Array]:
        random = np.random.default_rng(0)
        x = random.uniform(-1, 1, (self.rows, self.inputs))
        y = self.target(x)
        return x, y + self.noise * y.std() * random.standard_normal(self.rows)

    def suits(self, optimizer: str) -> bool:
        if self.loss == "error-rate":
            return optimizer in WITHOUT
        return self.loss == "mse" or optimizer not in ("lm", PEER)


JOBS = (
    Job("Rough", waves, 2000, 4, (16,), "mse", 0.02),
    Job("Exact", waves, 2000, 4, (16,), "mse", 1e-5),
    Job("Wide", friedman, 2000, 10, (32, 32), "mse", 0.01),
    Job("Noisy", friedman, 100_000, 10, (32, 32), "mse", 0.085, noise=0.3),
    Job("Classes", ball, 2000, 4, (16,), "cross-entropy", 0.05),
    Job("Errors", ball, 2000, 4, (16,), "error-rate", 0.1),
)


def shortest_run(run: Callable[[int], tuple[float, bool]], limit: float) -> float:
    """The seconds of the first run to succeed, with ever more epochs."""
    epochs = 1
    while True:
        seconds, reached = run(epochs)
        if seconds >= limit:
            return math.inf
        if reached:
            return seconds
        epochs *= 2


def time_shoal(args: argparse.Namespace, job: Job, path: Path, optimizer: str, seed: int) -> float:
    name, _, topology = optimizer.partition(", ")
    options = {
        "target": "y",
        "task": "regression" if job.loss == "mse" else "classification",
        "net": ",".join(f"{width}:tanh" for width in job.hidden),
        "loss": job.loss,
        "optimizer": name,
        "validate": 0,
        "weight-decay": 0 if name == "adam" else None,
        "set": f"topology={topology}" if topology else None,
        "stop-at": job.goal,
        "max-time": args.limit,
        "seed": seed,
        "threads": args.threads,
        "output": path.with_suffix(".shoal"),
    }
    flags = [f"--{key}={value}" for key, value in options.items() if value is not None]

    def run(epochs: int) -> tuple[float, bool]:
        report = run_json(args.shoal, "train", path, *flags, f"--epochs={epochs}", "--json")
        return report["seconds"], report["ids"][0]["members"][0]["status"] == "reached-target"

    if name in SCHEDULED:  # Their rate falls to 0 over the epochs, so the count matters.
        return shortest_run(run, args.limit)
    seconds, reached = run(10**9)
    return seconds if reached else math.inf


def time_peer(args: argparse.Namespace, job: Job, seed: int) -> float:
    x, y = ((values - values.mean(axis=0)) / values.std(axis=0) for values in job.data())

    def run(epochs: int) -> tuple[float, bool]:
        net = MLPRegressor(hidden_layer_sizes=job.hidden, activation="tanh", solver="lbfgs")
        net.set_params(alpha=0, tol=0, max_iter=epochs, max_fun=10 * epochs, random_state=seed)
        start = time.perf_counter()
        net.fit(x, y)
        seconds = time.perf_counter() - start
        reached = np.mean((net.predict(x) - y) ** 2) <= job.goal
        return (seconds if reached or net.n_iter_ == epochs else math.inf), reached

    return shortest_run(run, args.limit)


def cell(seconds_for: Callable[[int], float], seeds: int) -> str:
    times: list[float] = []
    for seed in range(seeds):
        times.append(seconds_for(seed))
        if times.count(math.inf) > seeds // 2:
            return "-"
    return f"{float(f'{1000 * median(times):.2g}'):,g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shoal", type=Path, default=HERE.parent / "build/shoal")
    parser.add_argument("--optimizers", nargs="+", default=[*WITH_GRADIENT, *WITHOUT, PEER])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--limit", type=float, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_head("Milliseconds", *(job.title for job in JOBS))
    with tempfile.TemporaryDirectory() as folder:
        paths = {job: Path(folder) / f"{job.title}.csv" for job in JOBS}
        for job, path in paths.items():
            x, y = job.data()
            write_csv(path, {**{f"x{i}": column for i, column in enumerate(x.T)}, "y": y})
        for optimizer in args.optimizers:
            cells = []
            for job, path in paths.items():
                ours = partial(time_shoal, args, job, path, optimizer)
                seconds_for = partial(time_peer, args, job) if optimizer == PEER else ours
                cells.append(cell(seconds_for, args.seeds) if job.suits(optimizer) else "")
            print_row(optimizer, *cells)


if __name__ == "__main__":
    main()
