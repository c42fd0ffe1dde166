#!/usr/bin/env python3
"""Times the Python package against the program, and its CTC loss against PyTorch's.

Run it where the package is installed. The two sides take turns, and a ratio is the median of the
rounds, with their range.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import shoal
from shoal._files import program

Job = Callable[[], object]


def seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def compare(name: str, ours: Job, theirs: Job, rounds: int) -> None:
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(rounds + 1)][1:]
    ratios = sorted(own / other for own, other in pairs)
    own, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    spread = f"{statistics.median(ratios):.2f} ({ratios[0]:.2f}-{ratios[-1]:.2f})"
    print(f"| {name} | {own:.3g} | {other:.3g} | {spread} |", flush=True)


def compare_training(
    name: str, data: object, file: Path, options: dict[str, Any], rounds: int
) -> None:
    flags = [word for key, value in options.items() for word in (f"--{key}", str(value))]
    output = file.with_suffix(".shoal")
    command = [str(program()), "train", str(file), *flags, "-o", str(output), "--quiet"]
    compare(
        name,
        lambda: shoal.train(data, output=output, **options),
        lambda: subprocess.run(command, check=True),
        rounds,
    )


def training(folder: Path, rounds: int) -> None:
    print("| Data | Python, s | The program on its file, s | Ratio |")
    random = np.random.default_rng(0)
    values = random.standard_normal((500 * 2048, 25), np.float32)
    values[:, -1] = np.tanh(values[:, 0] * values[:, 1])
    fixed = {"net": "32:tanh,32:tanh", "batch": 64, "validate": 0, "target": "x24"}

    frame = pd.DataFrame(values.round(4)).add_prefix("x")
    frame["id"] = [f"shop {row // 2048}" for row in range(len(frame))]
    frame.to_csv(file := folder / "fleet.csv", index=False)
    fleet = fixed | {"by": "id", "epochs": 20}
    compare_training("A fleet, from the same CSV file", file, file, fleet, rounds)
    compare_training("A fleet, from pandas", frame, file, fleet, rounds)

    np.save(file := folder / "single.npy", values[:200_000])
    single = fixed | {"epochs": 40}
    compare_training("One net, from NumPy", values[:200_000], file, single, rounds)


def ctc(rounds: int) -> None:
    import torch

    from shoal.torch import ctc_loss

    print("| Classes | shoal.torch, s | PyTorch, s | Ratio |")
    for classes, labels in ((28, 40), (5000, 20)):
        scores = torch.randn(150, 64, classes).log_softmax(2).requires_grad_()
        rest = (torch.randint(1, classes, (64, labels)), [150] * 64, [labels] * 64)

        def step(loss: Any, scores: Any = scores, rest: Any = rest) -> Job:
            return lambda: torch.autograd.grad(loss(scores, *rest), scores)

        compare(str(classes), step(ctc_loss), step(torch.nn.functional.ctc_loss), rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["training", "ctc"])
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.work == "ctc":
        return ctc(arguments.rounds)
    with tempfile.TemporaryDirectory() as folder:
        training(Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
