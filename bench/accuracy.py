#!/usr/bin/env python3
"""Score default training on public data, and print the accuracy table of docs/performance.md.

DATA holds these files, each with `test` in place of `train` too:

    tabular/penguins.train.csv  tabular/adult.train.csv.gz  tabular/wine_white.train.csv
    images/mnist.train.images.npy  images/mnist.train.labels.npy  speech/train.csv
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from compare import HERE, print_head, print_row, run_json
from peers import seconds_of

# The score, the options of `train`, and the files. In those, {0} is DATA and {1} train or test.
JOBS = {
    "Palmer penguins": ("accuracy", ["--target=species"], ["{0}/tabular/penguins.{1}.csv"]),
    "UCI Adult": ("accuracy", ["--target=income"], ["{0}/tabular/adult.{1}.csv.gz"]),
    "UCI white wine": ("rmse", ["--target=quality"], ["{0}/tabular/wine_white.{1}.csv"]),
    "MNIST": (
        "accuracy",
        [],
        ["{0}/images/mnist.{1}.images.npy", "--labels={0}/images/mnist.{1}.labels.npy"],
    ),
    "Spoken digits": ("token_error_rate", ["--task=ctc", "--target=text"], ["{0}/speech/{1}.csv"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--shoal", type=Path, default=HERE.parent / "build/shoal")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    print_head("Data", "Score", "shoal", "Baseline", "Training, s")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "m.shoal"
        for name, (metric, options, files) in JOBS.items():
            train, test = ([f.format(args.data, part) for f in files] for part in ("train", "test"))
            command = (args.shoal, "train", *train, *options, f"--output={model}", "--json")
            seconds, scores = [], []
            for seed in range(args.seeds):
                seconds.append(seconds_of(partial(run_json, *command, f"--seed={seed}")))
                scores.append(run_json(args.shoal, "eval", model, *test, "--json")["scores"][0])
            ours = [score[metric] for score in scores]
            print_row(
                name,
                f"`{metric}`",
                f"{median(ours):.4f} ({min(ours):.4f}-{max(ours):.4f})",
                f"{median(score['baseline'][metric] for score in scores):.3f}",
                f"{median(seconds):.2g}",
            )


if __name__ == "__main__":
    main()
