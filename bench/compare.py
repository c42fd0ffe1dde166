#!/usr/bin/env python3
"""Measure shoal beside its peers, and print the tables of docs/performance.md.

    compare.py train    `shoal train`, from a CSV file to a model, against JAX and PyTorch
    compare.py kernels  the workloads of `shoal bench` against the faster of the two
    compare.py workers  two MPI ranks against one thread, and jobs in which one worker is slow
    compare.py csv      reading CSV against pyarrow
    compare.py memory   the peak memory of training 100,000 nets
    compare.py steps    the peak memory of an LSTM on ever longer series

The two sides take turns, round by round, so that a busy machine slows both.
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from ctc_peers import CTC_WORKLOADS
from peers import WORKLOADS, Workload, make_data, seconds_of
from recurrent_peers import RECURRENT_WORKLOADS

HERE = Path(__file__).resolve().parent
PEERS = {"jax": "JAX", "torch": "PyTorch"}
TRAINED = [name for name, work in WORKLOADS.items() if not work.particles]
# Each workload of `shoal bench` that a peer can run, with those peers.
KERNELS: Mapping[str, Collection[str]] = {
    **dict.fromkeys(WORKLOADS, PEERS),
    "conv": ["torch"],
    **RECURRENT_WORKLOADS,
    **CTC_WORKLOADS,
}


def run_json(*command: object) -> Any:
    words = [str(word) for word in command]
    return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)


def print_row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def print_head(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def ratio(theirs: Sequence[float], ours: Sequence[float]) -> str:
    ratios = [a / b for a, b in zip(theirs, ours, strict=True)]
    return f"{median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"


def write_csv(path: Path, columns: dict[str, Any], quoting: str = "none") -> Path:
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style=quoting))
    return path


def write_workload(path: Path, work: Workload) -> list[object]:
    """Writes its rows, and returns the arguments that make `shoal train` do the same work."""
    x, y = (a.reshape(work.nets * work.rows, -1) for a in make_data(work))
    inputs = {f"x{i}": column for i, column in enumerate(x.T)}
    targets = {f"y{i}": column for i, column in enumerate(y.T)}
    write_csv(path, {"id": np.repeat(np.arange(work.nets), work.rows), **inputs, **targets})
    options = {
        "by": "id",
        "target": ",".join(targets),
        "net": ",".join(f"{width}:tanh" for width in work.sizes[1:-1]),
        "optimizer": "adam" if work.batch else "rprop",
        "batch": work.batch,
        "epochs": work.epochs,
        "validate": 0,
        "output": path.with_suffix(".shoal"),
    }
    return [path, *(f"--{name}={value}" for name, value in options.items())]


def read_workload(path: Path, work: Workload) -> Any:
    """What a peer must do before it trains: read the file, group its rows, and standardise them."""
    table = pyarrow.csv.read_csv(path)
    order = np.argsort(table["id"].to_numpy(), kind="stable")
    columns = [column.to_numpy() for column in table.drop_columns("id").columns]
    values = np.stack(columns, dtype=np.float32).take(order, axis=1)
    values = values.reshape(len(columns), work.nets, work.rows)
    values -= values.mean(axis=2, keepdims=True)
    values /= values.std(axis=2, keepdims=True)
    return np.ascontiguousarray(values.transpose(1, 2, 0))


def time_peer(args: argparse.Namespace, name: str, peer: str, threads: int) -> float:
    command = (sys.executable, args.peers, name, peer, f"--threads={threads}")
    return float(run_json(*command)["seconds"])


def time_process(*command: object) -> float:
    """From its start to its exit."""
    return seconds_of(partial(subprocess.run, [str(word) for word in command], check=True))


def compare_train(args: argparse.Namespace, folder: Path) -> None:
    pa.set_cpu_count(args.threads)
    path = folder / "rows.csv"
    print_head(
        "Workload", "`shoal train`, s", *(f"{PEERS[peer]}, s" for peer in args.against), "Speed-up"
    )
    for name in args.workloads or TRAINED:
        work = WORKLOADS[name]
        train = [args.shoal, "train", *write_workload(path, work), f"--threads={args.threads}"]
        read = partial(read_workload, path, work)
        read()
        ours, theirs = [], []
        for _ in range(args.rounds):
            ours.append(time_process(*train, "--device=cpu", "--quiet"))
            reading = seconds_of(read)
            theirs.append(
                [reading + time_peer(args, name, peer, args.threads) for peer in args.against]
            )
        by_peer = list(zip(*theirs, strict=True))
        print_row(
            f"`{name}`",
            *(f"{median(times):.3g}" for times in (ours, *by_peer)),
            ratio(min(by_peer, key=median), ours),
        )


def compare_kernels(args: argparse.Namespace, _folder: Path) -> None:
    print_head("Workload", "`shoal bench`, s", "Fastest other tool", "Its time, s", "Speed-up")
    for name in args.workloads or KERNELS:
        # One long series keeps a peer's second thread waiting, which can slow it.
        counts = {args.threads, 1 if name == "series" else args.threads}
        ways = [(peer, count) for peer in args.against if peer in KERNELS[name] for count in counts]
        if not ways:
            continue
        if len(ways) > 1:
            ways.sort(key=lambda way: time_peer(args, name, *way))
        peer, threads = ways[0]
        bench = (args.shoal, "bench", name, f"--threads={args.threads}", "--device=cpu", "--json")
        ours, theirs = [], []
        for _ in range(args.rounds):
            theirs.append(time_peer(args, name, peer, threads))
            ours.append(run_json(*bench)["seconds"])
        print_row(
            f"`{name}`",
            f"{median(ours):.3g}",
            PEERS[peer],
            f"{median(theirs):.3g}",
            ratio(theirs, ours),
        )


def compare_workers(args: argparse.Namespace, folder: Path) -> None:
    ids, rows = 200, 1000
    random = np.random.default_rng(0)
    x = random.standard_normal((10, ids * rows), dtype=np.float32)
    step = np.tile(np.arange(rows), ids)
    names = {"id": np.repeat(np.arange(ids), rows)}
    table = names | {f"x{i}": column for i, column in enumerate(x)} | {"y": x[0] * x[1]}
    series = names | {"step": step, "y": (20 + 5 * np.sin(step * np.pi / 12) + x[0]).round(3)}
    forecast = [write_csv(folder / "series.csv", series), "--time=step", "--horizon=48"]
    jobs: dict[str, Sequence[object]] = {
        "A table": [write_csv(folder / "table.csv", table)],
        "Forecasts with `--loss mae`": [*forecast, "--loss=mae"],
        "The same with `--pooling blend`": [*forecast, "--loss=mae", "--pooling=blend"],
    }
    usual = ["--by=id", "--target=y", "--threads=1", "--device=cpu", "--quiet"]
    mpirun = (HERE.parent / "tests/docs/mpirun-on-loopback", "-np", 2, "--bind-to", "none")
    print_head("Job", "Measure", "Result")
    for name, job in jobs.items():
        train = (args.shoal, "train", *job, *usual, f"--output={folder}/m.shoal")
        one, two = [], []
        for _ in range(args.rounds):
            one.append(time_process(*train))
            two.append(time_process(*mpirun, *train))
        print_row(name, "Speed-up on two ranks", ratio(one, two))
    for name, key, measure in (
        ("fleet-uneven", "over_ideal", "Time, relative to a perfect division of the work"),
        (
            "single-async",
            "async_time_ratio_when_slowed",
            "Time with `--async`, relative to without",
        ),
        ("swarm-async", "share_of_solo_rates", "Speed, relative to the sum of both workers alone"),
    ):
        bench = (args.shoal, "bench", name, "--threads=2", "--json")
        print_row(f"`{name}`", measure, f"{median(run_json(*bench)[key] for _ in range(3)):.2f}")


def compare_csv(args: argparse.Namespace, folder: Path) -> None:
    rows = 2_000_000
    random = np.random.default_rng(0)
    floats = {f"x{i}": random.standard_normal(rows, dtype=np.float32) for i in range(10)}
    wholes = {f"x{i}": random.integers(0, 10**i + 1, rows) for i in range(10)}
    words = np.array([f"word-{i}" for i in range(200)])
    mixed = {f"t{i}": random.choice(words[: 5 + 40 * i], rows) for i in range(5)}
    mixed |= {f"x{i}": floats[f"x{i}"].round(2) for i in range(5)}
    unique: dict[str, Any] = {"note": [f"a note with number {i}" for i in range(rows)]}
    unique |= {name: floats[name] for name in ("x0", "x1")}
    files = {
        "10 floats": write_csv(folder / "floats.csv", floats),
        "10 whole numbers": write_csv(folder / "wholes.csv", wholes),
        "5 texts, 5 short numbers": write_csv(folder / "mixed.csv", mixed),
        "The same, all quoted": write_csv(folder / "quoted.csv", mixed, "all_valid"),
        "The same, gzipped": folder / "mixed.csv.gz",
        "1 unique text, 2 floats": write_csv(folder / "unique.csv", unique),
    }
    with (
        (folder / "mixed.csv").open("rb") as plain,
        gzip.open(folder / "mixed.csv.gz", "wb", 6) as out,
    ):
        shutil.copyfileobj(plain, out)
    os.sync()

    pa.set_cpu_count(args.threads)
    options = ["--target=x1", "--net=none", "--epochs=0", "--output=/dev/null", "--json"]
    print_head("2,000,000 rows of", "MB", "shoal, s", "pyarrow, s", "Speed-up")
    for name, path in files.items():
        ours, theirs = [], []
        read = partial(pyarrow.csv.read_csv, path)
        read()
        for _ in range(args.rounds):
            report = run_json(args.shoal, "train", path, f"--threads={args.threads}", *options)
            ours.append(report["data"]["seconds"])
            theirs.append(seconds_of(read))
        size = f"{path.stat().st_size / 1e6:.0f}"
        print_row(name, size, f"{median(ours):.2f}", f"{median(theirs):.2f}", ratio(theirs, ours))


def peak_of_training(args: argparse.Namespace, path: Path, *options: str) -> tuple[float, float]:
    """The megabytes and seconds of a job whose target is y."""
    # A child of this large process would start with its peak, so GNU time stands between.
    timed = ["/usr/bin/time", "--format=%M %e", str(args.shoal), "train", str(path), "--quiet"]
    usual = ["--target=y", f"--threads={args.threads}", f"--output={path.with_suffix('.shoal')}"]
    done = subprocess.run([*timed, *usual, *options], check=True, capture_output=True)
    kilobytes, seconds = done.stderr.split()[-2:]
    return int(kilobytes) * 1024 / 1e6, float(seconds)


def measure_memory(args: argparse.Namespace, folder: Path) -> None:
    nets, rows, inputs, hidden = 100_000, 200, 8, 16
    x = np.random.default_rng(0).standard_normal((inputs, nets * rows), dtype=np.float32)
    columns = {f"x{i}": column for i, column in enumerate(x)} | {"y": x[0] * x[1]}
    orders = {
        "Grouped": np.repeat(np.arange(nets), rows),
        "Interleaved": np.tile(np.arange(nets), rows),
    }
    print_head("Order of the ids", "Peak, MB", "Whole job, s")
    for name, ids in orders.items():
        path = write_csv(folder / "rows.csv", {"id": ids, **columns})
        megabytes, seconds = peak_of_training(args, path, "--by=id", f"--net={hidden}")
        print_row(name, f"{megabytes:,.0f}", f"{seconds:.0f}")


def measure_series_memory(args: argparse.Namespace, folder: Path) -> None:
    print_head("Steps", "Peak, MB", "Bytes a step")
    for steps in (250_000, 500_000, 1_000_000, 2_000_000):
        x = np.random.default_rng(0).standard_normal((10, steps), dtype=np.float32)
        columns = {f"x{i}": column for i, column in enumerate(x)} | {"y": x[0] * x[1]}
        path = write_csv(folder / "rows.csv", {"step": np.arange(steps), **columns})
        series = ("--time=step", "--horizon=0", "--lags=all", "--net=lstm:32", "--epochs=2")
        megabytes, _ = peak_of_training(args, path, *series)
        print_row(f"{steps:,}", f"{megabytes:.0f}", f"{megabytes * 1e6 / steps:.0f}")


def main() -> None:
    tables = {
        "train": compare_train,
        "kernels": compare_kernels,
        "workers": compare_workers,
        "csv": compare_csv,
        "memory": measure_memory,
        "steps": measure_series_memory,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("--shoal", type=Path, default=HERE.parent / "build/shoal")
    parser.add_argument("--peers", type=Path, default=HERE / "peers.py", help="the peers' script")
    parser.add_argument("--workloads", nargs="+", choices=KERNELS, help="by default, all")
    parser.add_argument("--against", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    if args.table == "train" and not set(args.workloads or ()) <= set(TRAINED):
        parser.error(f"train takes only the workloads {', '.join(TRAINED)}")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    with tempfile.TemporaryDirectory() as folder:
        tables[args.table](args, Path(folder))


if __name__ == "__main__":
    main()
