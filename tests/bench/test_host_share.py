"""Holds what small jobs ask of a card, as bench/host_share.py counts it on its idle card."""

import importlib
import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
host_share = importlib.import_module("host_share")
jobs = importlib.import_module("jobs")

# Each job's data, its further options, and the most of each count. Work is cut into launches by the
# clock, so the limits of launches and waits leave room for a slow machine.
JOBS = {
    "lstm": (
        jobs.sales(1, 20_000),
        "--lags all --net lstm:8 --batch 400 --epochs 6",
        {"modules": 5, "launches": 6000, "waits": 200, "bytes_up": 26_000_000},
    ),
    "ragged": (
        jobs.sales(100, 120, shortest=30),
        "",
        {"modules": 3, "kernels": 45_000, "waits": 400, "bytes_up": 7_000_000},
    ),
    "tables": (
        jobs.tables(50, 200),
        "",
        {"modules": 2, "kernels": 1500, "waits": 100, "bytes_up": 3_500_000},
    ),
    "ga": (
        jobs.tables(1, 100),
        "--net 64,64 --ensemble 1 --optimizer ga --population 100 --epochs 20",
        {"modules": 3, "launches": 200, "waits": 50, "bytes_up": 1_000_000},
    ),
    "snes": (
        jobs.tables(1, 100),
        "--net 64,64 --ensemble 1 --optimizer snes --population 100 --epochs 20",
        {"modules": 3, "launches": 200, "waits": 50, "bytes_up": 1_000_000},
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_job_keeps_to_its_counts(name, tmp_path):
    job, options, limits = JOBS[name]
    arguments = f"{job(tmp_path, tmp_path)} {options}"
    # A card's first use also checks its tensor cores.
    host_share.train(arguments, "cuda:0", tmp_path, compiles=False)
    _, counts = host_share.train(arguments, "cuda:0", tmp_path, compiles=False)
    assert all(0 < counts[count] <= most for count, most in limits.items()), str(counts)
