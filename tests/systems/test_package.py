"""The installed wheel, in the Python that SHOAL_PYTHON_COMMAND names as words in JSON."""

import json
import os
import re
import shutil
import subprocess
import wave

import pytest

PYTHON = json.loads(os.environ.get("SHOAL_PYTHON_COMMAND", "null"))
pytestmark = pytest.mark.skipif(PYTHON is None, reason="SHOAL_PYTHON_COMMAND is not set")


@pytest.fixture
def python(root, tmp_path):
    shutil.copytree(root / "examples", tmp_path / "examples")
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "SHOAL_LIBRARY")}

    def run(*words):
        done = subprocess.run(
            [*PYTHON, "-X", "utf8", *words],
            cwd=tmp_path,
            env=environment,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_readmes_forecast_is_the_same_from_python_and_the_command_line(python, root):
    readme = (root / "README.md").read_text(encoding="utf-8").replace("\\\n", "")
    for words in re.findall(r"^shoal ((?:train|forecast) .*)", readme, re.MULTILINE):
        printed = python("-m", "shoal", *words.split())
    first = printed.splitlines()[1].split(",")
    sample = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    shown = next(line for line in python("-c", sample).splitlines() if first[0] in line)
    assert list(map(float, shown.split()[-3:])) == pytest.approx(list(map(float, first[3:])), 1e-5)


def test_parquet_with_a_time_zone_is_read_under_any_name(python, tmp_path):
    script = """
import pyarrow as pa, pyarrow.parquet as pq, shoal
times = pa.array([0, 200 * 86400], pa.timestamp("s", "Europe/Paris"))
with open("été 夏.parquet", "wb") as file:
    pq.write_table(pa.table({"t": times, "y": [1, 2]}), file)
shoal.convert("été 夏.parquet", "été 夏.csv")
"""
    python("-c", script)
    text = (tmp_path / "été 夏.csv").read_text()
    assert re.findall(r"1970-\S+.01:00\S*\+01:00", text)[1].startswith("1970-07-20")


def test_recordings_of_two_rates_are_read(python, tmp_path):
    lines = ["file,word"]
    for i in range(8):
        with wave.open(str(tmp_path / f"声 {i}.wav"), "wb") as sound:
            sound.setparams((1, 1, 8000 if i < 6 else 16000, 0, "NONE", ""))
            sound.writeframes(bytes((step * (3 + i % 2)) % 256 for step in range(4000)))
        lines.append(f"声 {i}.wav,{'ab'[i % 2]}")
    (tmp_path / "sounds.csv").write_text("\n".join(lines), encoding="utf-8")
    python(
        "-m",
        "shoal",
        "train",
        "sounds.csv",
        "--target",
        "word",
        "--epochs",
        "1",
        "--strict",
        "-o",
        "m.shoal",
    )
    assert len(python("-m", "shoal", "predict", "m.shoal", "sounds.csv").splitlines()) == 9
