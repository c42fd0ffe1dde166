"""What the tests in Python share. They use the build in SHOAL_BUILD, or else in build/."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SHOAL_BUILD", ROOT / "build"))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def program():
    """Runs the program, checks its exit status, and returns the finished process."""

    def run(*words, status=0, **keywords):
        command = [BUILD / "shoal", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **keywords)
        assert done.returncode == status, done.stderr
        return done

    return run
