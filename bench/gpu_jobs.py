#!/usr/bin/env python3
"""Times whole jobs, from file to model: on all the cores, on a card, and with `--device auto`.

The card runs each job twice, first with no kernel cached. `auto` finds them cached. Times are
seconds from the program's start to its exit.
"""

import argparse
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from jobs import JOBS, parse_with_jobs


def seconds_to_train(shoal: Path, arguments: str, device: str, folder: Path) -> float:
    """Kernels are cached in `folder`."""
    model = folder / "model.shoal"
    command = [str(shoal), "train", *shlex.split(arguments), "--device", device, "-o", str(model)]
    environment = {**os.environ, "SHOAL_CACHE": str(folder / "cache"), "CUDA_CACHE_DISABLE": "1"}
    start = time.perf_counter()
    subprocess.run([*command, "--quiet"], env=environment, check=True)
    seconds = time.perf_counter() - start
    model.unlink()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shoal", type=Path, default=Path(__file__).parents[1] / "build/shoal")
    parser.add_argument("--card", default="cuda:0")
    options = parse_with_jobs(parser)

    heads = ["Job", "`cpu`, s", "Card, first run", "Kernels cached", "Speed-up", "`auto`, s"]
    print(f"| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")
    for name in options.jobs:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            arguments = JOBS[name](options.data, folder)
            cpu, first, cached, auto = (
                seconds_to_train(options.shoal, arguments, device, folder)
                for device in ("cpu", options.card, options.card, "auto")
            )
        cells = f"{cpu:.1f} | {first:.1f} | {cached:.1f} | {cpu / cached:.1f}x | {auto:.1f}"
        print(f"| `{name}` | {cells} |", flush=True)


if __name__ == "__main__":
    main()
