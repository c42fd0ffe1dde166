import subprocess

import pytest


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(program, tmp_path):
    """The lines of the table that shoal reads from a path."""

    def lines(path, *options, **keywords):
        program("convert", path, "read.csv", *options, **keywords)
        return (tmp_path / "read.csv").read_text().splitlines()

    return lines


@pytest.fixture
def refusal(build):
    """Why a path cannot be read, with at most a gigabyte of memory."""

    def message(path, *options):
        command = ["prlimit", f"--data={1 << 30}", build / "shoal", "convert", path, "read.csv"]
        done = subprocess.run([*command, *options], capture_output=True, text=True, check=False)
        assert done.returncode in (1, 2), done.stdout
        return done.stderr

    return message
