"""A wheel of this build, in a new environment outside the checkout, runs the README's forecast."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
import xlsxwriter

ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "SHOAL_LIBRARY")}


def run(*command, **keywords):
    keywords.setdefault("env", ENVIRONMENT)
    done = subprocess.run(command, capture_output=True, text=True, check=False, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(root, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(root / "scripts/wheel", build, folder)
    (path,) = folder.glob("shoal-*-py3-none-linux_*.whl")
    return path


@pytest.fixture(scope="module")
def home(wheel, root, tmp_path_factory):
    """A folder with the examples, and an environment with the wheel and most of what it needs."""
    folder = tmp_path_factory.mktemp("a new user")
    shutil.copytree(root / "examples", folder / "examples")
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    (packages,) = folder.glob("venv/lib/*/site-packages")
    pip = Path(find_spec("pip").origin).parent
    run(folder / "venv/bin/python", pip, "install", "--no-deps", "--no-index", wheel)
    for name in ("numpy", "narwhals", "pyarrow", "python_calamine", "tqdm"):
        for path in Path(find_spec(name).origin).parents[1].glob(f"{name}*"):
            (packages / path.name).symlink_to(path)
    return folder


def test_it_holds_its_types_and_licences(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert "shoal/py.typed" in names
    assert "shoal/bundle/share/doc/shoal/licences/libsndfile1" in names
    assert sum("libshoal.so" in name for name in names) == 1


def test_its_libraries_are_its_own(home):
    (bundle,) = home.glob("venv/lib/*/site-packages/shoal/bundle")
    loaded = run("ldd", bundle / "bin/shoal", *bundle.glob("lib/libs[no]*"))
    places = re.findall(r"(\S+)\.so\S* => (.*)", loaded)
    foreign = {name for name, place in places if not place.startswith(str(bundle))}
    assert len(places) > 10
    assert foreign <= {"libc", "libm", "libdl", "librt", "libpthread", "libstdc++", "libgcc_s"}


def test_its_program_reads_each_format_with_no_python_on_the_path(home, wheel):
    assert not any("shoal-python" in name for name in zipfile.ZipFile(wheel).namelist())
    with xlsxwriter.Workbook(home / "book.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["y", 1.5])
    for names in (["book.xlsx", "book.parquet"], ["book.parquet", "book.csv"]):
        run(home / "venv/bin/shoal", "convert", *names, cwd=home, env={"PATH": str(home)})
    assert (home / "book.csv").read_text() == "y\n1.5\n"


def test_the_readmes_forecast_runs_from_python_and_the_command_line(home, root):
    readme = (root / "README.md").read_text()
    commands = re.findall(r"^shoal (?:train|forecast) (?:.*\\\n)*.*", readme, re.MULTILINE)
    path = {"PATH": f"{home}/venv/bin:/usr/bin:/bin"}
    printed = run("bash", "-ec", "\n".join(commands), cwd=home, env=ENVIRONMENT | path)
    first = re.search(r"^city,year,month,prediction,q0.1,q0.9\n(.*)", printed, re.MULTILINE)[1]

    sample = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    shown = run(home / "venv/bin/python", "-c", sample, cwd=home).splitlines()[1].split()
    assert shown[:3] == first.split(",")[:3]
    assert list(map(float, shown[3:])) == pytest.approx(
        list(map(float, first.split(",")[3:])), 1e-5
    )
