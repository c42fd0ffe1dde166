"""What the program needs of its system: names in any script, pipes, Ctrl-C and others' models.

SHOAL_PROGRAM is the command to try, such as `scripts/wine build-windows/shoal.exe`, as words in
JSON. The build in SHOAL_BUILD is the other side of each comparison.
"""

import csv
import gzip
import io
import json
import math
import os
import random
import signal
import subprocess
import sys
import time
import zipfile

import pytest

FOLDER = "année 2024 数据"
SERIES = ["--by", "ville", "--time", "jour", "--target", "销量", "--horizon", "3", "--epochs", "2"]
JOBS = {
    "forecaster": (SERIES, "forecast"),
    "lstm": ([*SERIES, "--net", "lstm:4"], "forecast"),
    "table": (["--target", "销量", "--ignore", "jour", "--epochs", "2", "--net", "8"], "predict"),
}


def sales():
    noise = random.Random(1)
    lines = ["ville,jour,prix,销量"]
    for city in ("Orléans", "北京"):
        for day in range(1, 61):
            price = noise.uniform(1, 2)
            lines.append(f"{city},{day},{price:.2f},{50 + 9 * math.sin(day) - 9 * price:.1f}")
    return "\n".join([*lines, ""])


@pytest.fixture(scope="module")
def reference(build):
    return [str(build / "shoal")]


@pytest.fixture(scope="module")
def tried(reference):
    return json.loads(os.environ.get("SHOAL_PROGRAM", "null")) or reference


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / FOLDER).mkdir()
    (tmp_path / FOLDER / "ventes 销售.csv").write_bytes(sales().encode())
    return tmp_path / FOLDER


def run(command, *words, status=0, given=b""):
    done = subprocess.run([*command, *words], input=given, capture_output=True, check=False)
    assert done.returncode == status, done.stderr.decode()
    return (done.stderr if status else done.stdout).decode()


def predictions(text):
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) >= 6
    return [float(row["prediction"]) for row in rows]


@pytest.mark.parametrize("job", JOBS)
def test_each_sides_model_gives_the_other_its_predictions(tried, reference, folder, job):
    options, command = JOBS[job]
    data, model = f"{FOLDER}/ventes 销售.csv", f"{FOLDER}/modèle 模型.shoal"
    for trainer in (tried, reference):
        run(trainer, "train", data, *options, "-o", model)
        found, expected = (run(side, command, model, data) for side in (tried, reference))
        assert predictions(found) == pytest.approx(predictions(expected), rel=1e-6)
        assert "\r" not in found
    assert sorted(path.name for path in folder.iterdir()) == [
        "modèle 模型.shoal",
        "ventes 销售.csv",
    ]


def test_a_folder_an_archive_a_pipe_and_a_code_page_give_the_same_table(tried, folder):
    def table(source, *options, given=b""):
        run(tried, "convert", source, "résultat 结果.tsv", *options, given=given)
        return (folder.parent / "résultat 结果.tsv").read_bytes()

    expected = table(f"{FOLDER}/ventes 销售.csv")
    assert "北京\t60".encode() in expected
    assert table(FOLDER) == expected
    assert table("-", given=gzip.compress(sales().encode())) == expected
    assert table("-", "--encoding", "gbk", given=sales().encode("gbk")) == expected
    assert table("-", given=sales().replace("\n", "\r\n").encode("utf-16")) == expected
    with zipfile.ZipFile("压缩.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("表.csv", sales())
    assert table("压缩.zip") == expected


def test_messages_keep_names_and_no_input_is_overwritten(tried, folder):
    assert "cannot read où 哪.csv: No such file" in run(tried, "info", "où 哪.csv", status=1)
    data = f"{FOLDER}/ventes 销售.csv"
    same = f"./{FOLDER}/../{data}"
    assert "overwrite" in run(tried, "convert", data, same, status=2)
    assert (folder / "ventes 销售.csv").read_bytes() == sales().encode()


def test_windows_has_wildcards_and_no_letter_case(tried, folder):
    if sys.platform != "win32" and not tried[-1].endswith(".exe"):
        pytest.skip("It needs Windows")
    data = f"{FOLDER}/ventes 销售.csv"
    for name in ("MORE.CSV", "more.csv.old", "~$more.csv"):
        (folder / name).write_bytes(sales().encode())
    job = ["--target", "销量", "--epochs", "1", "--net", "2", "-o", "Sales"]
    assert "Read 240 rows" in run(tried, "train", f"{FOLDER}\\*.csv", *job)
    assert "no file matches" in run(tried, "train", f"{FOLDER}\\*.tsv", *job, status=1)
    assert "twice" in run(tried, "train", data, data.upper(), *job, status=2)
    assert "overwrite" in run(tried, "train", data, *job[:-1], "É", "--report", "é", status=2)


def test_ctrl_c_keeps_the_best_weights_and_the_job_resumes(tried, folder):
    job = [
        "train",
        f"{FOLDER}/ventes 销售.csv",
        "--target",
        "销量",
        "--net",
        "8",
        "--patience",
        "0",
    ]
    job += ["--epochs", "100000000", "--checkpoint-every", "0.05", "-o", f"{FOLDER}/模型.shoal"]
    on_windows = sys.platform == "win32"
    flags = subprocess.CREATE_NEW_PROCESS_GROUP if on_windows else 0
    checkpoint = folder / "模型.shoal.checkpoint"
    for more in ([], ["--resume"]):
        before = checkpoint.read_bytes() if more else b""
        with subprocess.Popen(
            [*tried, *job, *more, "--json"], stdout=subprocess.PIPE, creationflags=flags
        ) as child:
            while child.poll() is None and not (
                checkpoint.exists() and checkpoint.stat().st_size != len(before)
            ):
                time.sleep(0.02)
            child.send_signal(signal.CTRL_BREAK_EVENT if on_windows else signal.SIGINT)
            report = child.communicate(timeout=60)[0].decode()
        assert child.returncode == 130
        assert "began anew" not in report
        assert "销量" in run(tried, "info", f"{FOLDER}/模型.interrupted.shoal")
