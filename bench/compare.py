#!/usr/bin/env python3
"""Measure shoal beside its peers, and print the tables of docs/performance.md.

    compare.py speed    `shoal bench` and `shoal train` against JAX, PyTorch and scikit-learn
    compare.py swarm    scoring a swarm against JAX, and a swarm with one slow worker
    compare.py conv     an epoch of a convolutional net against PyTorch
    compare.py series   LSTMs on one long series, as a fleet and as a swarm, against both
    compare.py ctc      the CTC loss and gradient against both, on the CPU or with --device
    compare.py speech   the error rate and time of five seeds on the manifests in --data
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
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from ctc_peers import CTC_WORKLOADS
from peers import CONV_BATCH, CONV_NET, PEERS, WORKLOADS, Workload, conv_data, make_data, seconds_of
from recurrent_peers import RECURRENT_WORKLOADS

HERE = Path(__file__).resolve().parent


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


def compare_speed(args: argparse.Namespace, folder: Path) -> None:
    threads = f"--threads={args.threads}"
    print_head(
        *("Workload", "Peers, s", "`bench`, s", "GFLOP/s", "Of peak"),
        *("`bench` ratio", "`train` ratio", "Long `train` ratio"),
    )
    for name in args.workloads:
        work = WORKLOADS[name]
        train = [args.shoal, "train", *write_workload(folder / "rows.csv", work), threads, "--json"]
        time_peer = partial(run_json, sys.executable, args.peers, name, threads)
        peers = [peer for peer in args.against if work.batch or peer != "sklearn"]
        once = {peer: time_peer(peer, "--runs=1")["seconds"] for peer in peers}
        fastest = min(once, key=once.__getitem__)
        theirs, benches, trains, long_trains = [], [], [], []
        for _ in range(args.rounds):
            theirs.append(time_peer(fastest)["seconds"])
            benches.append(run_json(args.shoal, "bench", name, threads, "--json"))
            trains.append(median(run_json(*train)["seconds"] for _ in range(3)))
            long_trains.append(run_json(*train, f"--epochs={10 * work.epochs}")["seconds"] / 10)
        once[fastest] = median(theirs)
        seconds = [bench["seconds"] for bench in benches]
        print_row(
            f"`{name}`",
            ", ".join(f"{peer} {value:.3g}" for peer, value in once.items()),
            f"{median(seconds):.3f}",
            f"{median(bench['gflops'] for bench in benches):.0f}",
            f"{median(bench['gflops'] / bench['peak_gflops'] for bench in benches):.0%}",
            *(ratio(theirs, ours) for ours in (seconds, trains, long_trains)),
        )


def compare_swarm(args: argparse.Namespace, _folder: Path) -> None:
    threads = f"--threads={args.threads}"
    theirs, ours = [], []
    for _ in range(args.rounds):
        theirs.append(run_json(sys.executable, args.peers, "swarm", "jax", threads)["seconds"])
        ours.append(run_json(args.shoal, "bench", "swarm", threads, "--json"))
    seconds = [bench["seconds"] for bench in ours]
    print_head("JAX, s", "`bench`, s", "GFLOP/s", "Ratio", "A generation costs more by")
    print_row(
        f"{median(theirs):.3f}",
        f"{median(seconds):.4f}",
        f"{median(bench['gflops'] for bench in ours):.0f}",
        ratio(theirs, seconds),
        f"{median(bench['generation_seconds'] / bench['seconds'] - 1 for bench in ours):.1%}",
    )
    uneven = run_json(args.shoal, "bench", "swarm-async", "--threads=2", "--json")
    print()
    print_head("Of the summed solo rates", "Loss", "Loss in generations")
    losses = (f"{uneven[key]:.4g}" for key in ("loss", "synchronous_loss"))
    print_row(f"{uneven['share_of_solo_rates']:.1%}", *losses)


def compare_conv(args: argparse.Namespace, folder: Path) -> None:
    threads = f"--threads={args.threads}"
    for name, array in zip(("images", "labels"), conv_data(), strict=True):
        np.save(folder / name, array)
    train = [
        *(args.shoal, "train", folder / "images.npy", f"--labels={folder}/labels.npy", threads),
        *(f"--net={CONV_NET}", f"--batch={CONV_BATCH}", "--epochs=5", "--validate=0"),
        *(f"--output={folder}/m.shoal", "--json"),
    ]
    theirs, benches, trains = [], [], []
    for _ in range(args.rounds):
        theirs.append(run_json(sys.executable, args.peers, "conv", "torch", threads)["seconds"])
        benches.append(run_json(args.shoal, "bench", "conv", threads, "--json"))
        trains.append(run_json(*train)["seconds"] / 5)
    seconds = [bench["seconds"] for bench in benches]
    print_head("PyTorch, s", "`bench`, s", "GFLOP/s", "Of peak", "`bench` ratio", "`train` ratio")
    print_row(
        f"{median(theirs):.3f}",
        f"{median(seconds):.3f}",
        f"{median(bench['gflops'] for bench in benches):.0f}",
        f"{median(bench['gflops'] / bench['peak_gflops'] for bench in benches):.0%}",
        *(ratio(theirs, ours) for ours in (seconds, trains)),
    )


def compare_series(args: argparse.Namespace, _folder: Path) -> None:
    print_head("Workload", "Fastest peer, s", "`bench`, s", "GFLOP/s", "Of peak", "Ratio")
    benches: dict[str, list[Any]] = {}
    for name, peers in RECURRENT_WORKLOADS.items():
        time_peer = partial(run_json, sys.executable, args.peers, name, "--runs=1")
        # One long series keeps a peer's second thread waiting, which can slow it.
        counts = {args.threads, 1 if name == "series" else args.threads}
        ways = [(peer, f"--threads={count}") for peer in peers for count in counts]
        if len(ways) > 1:
            ways = sorted(ways, key=lambda way: time_peer(*way, "--runs=3")["seconds"])
        theirs, ours = [], benches.setdefault(name, [])
        for _ in range(args.rounds):
            theirs.append(time_peer(*ways[0], f"--runs={3 if len(ways) > 1 else 1}")["seconds"])
            ours.append(run_json(args.shoal, "bench", name, f"--threads={args.threads}", "--json"))
        seconds = [bench["seconds"] for bench in ours]
        print_row(
            f"`{name}`",
            f"{' '.join(ways[0])} {median(theirs):.3g}",
            f"{median(seconds):.3g}",
            f"{median(bench['gflops'] for bench in ours):.0f}",
            f"{median(bench['gflops'] / bench['peak_gflops'] for bench in ours):.0%}",
            ratio(theirs, seconds),
        )
    chunked, serial, chaotic = (
        [bench[key] for bench in benches["series"]]
        for key in ("seconds", "serial_seconds", "chaotic_seconds")
    )
    print()
    print_head("In order on one thread, s", "Chunks are faster by", "A chaotic net costs")
    print_row(f"{median(serial):.3g}", ratio(serial, chunked), ratio(chaotic, serial))


def compare_ctc(args: argparse.Namespace, _folder: Path) -> None:
    where = f"--threads={args.threads}", f"--device={args.device}"
    peers = ("jax", "torch") if args.device == "cpu" else ("torch", "cudnn")
    print_head("Workload", *(f"{peer}, ms" for peer in peers), "`bench`, ms", "Ratio")
    for name in CTC_WORKLOADS:
        commands = [(sys.executable, args.peers, name, peer, "--runs=7") for peer in peers]
        commands.append((args.shoal, "bench", name, "--json", "--quiet"))
        rounds = [
            [run_json(*command, *where)["seconds"] for command in commands]
            for _ in range(args.rounds)
        ]
        times = [f"{1000 * median(column):.3g}" for column in zip(*rounds, strict=True)]
        theirs, ours = [min(own[:-1]) for own in rounds], [own[-1] for own in rounds]
        print_row(f"`{name}`", *times, ratio(theirs, ours))


def measure_speech(args: argparse.Namespace, folder: Path) -> None:
    model = folder / "speech.shoal"
    train = [args.shoal, "train", args.data / "train.csv", "--task=ctc", "--features=path"]
    train += ["--target=text", f"--device={args.device}", f"--output={model}", "--json"]
    print_head("Seed", "Files to model, s", "Token error rate")
    for seed in range(5):
        seconds = seconds_of(partial(run_json, *train, f"--seed={seed}"))
        report = run_json(args.shoal, "eval", model, args.data / "test.csv", "--json")
        print_row(seed, f"{seconds:.1f}", f"{report['scores'][0]['token_error_rate']:.2%}")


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
        "the same, all quoted": write_csv(folder / "quoted.csv", mixed, "all_valid"),
        "the same, gzipped": folder / "mixed.csv.gz",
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
    print_head("2,000,000 rows of", "MB", "shoal, s", "pyarrow, s", "Ratio")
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
    floats = nets * (rows * (inputs + 1) + (inputs + 2) * hidden + 1)
    orders = {
        "grouped": np.repeat(np.arange(nets), rows),
        "interleaved": np.tile(np.arange(nets), rows),
    }
    print_head("Ids", "Peak, MB", "Float32 data and weights, MB", "Whole job, s")
    for name, ids in orders.items():
        path = write_csv(folder / "rows.csv", {"id": ids, **columns})
        megabytes, seconds = peak_of_training(args, path, "--by=id", f"--net={hidden}")
        print_row(name, f"{megabytes:.0f}", f"{floats * 4 / 1e6:.0f}", seconds)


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
        "speed": compare_speed,
        "swarm": compare_swarm,
        "conv": compare_conv,
        "series": compare_series,
        "ctc": compare_ctc,
        "speech": measure_speech,
        "csv": compare_csv,
        "memory": measure_memory,
        "steps": measure_series_memory,
    }
    trained = [name for name, work in WORKLOADS.items() if not work.particles]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument("--shoal", type=Path, default=HERE.parent / "build/shoal")
    parser.add_argument("--peers", type=Path, default=HERE / "peers.py", help="the peers' script")
    parser.add_argument("--workloads", nargs="+", choices=trained, default=trained)
    parser.add_argument("--against", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--device", default="cpu", help="for ctc and speech")
    parser.add_argument("--data", type=Path, default=Path(), help="has train.csv and test.csv")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    with tempfile.TemporaryDirectory() as folder:
        tables[args.table](args, Path(folder))


if __name__ == "__main__":
    main()
