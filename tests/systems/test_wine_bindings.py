"""The Java and C# examples under Wine, with the DLL in each place that a user may put it.

SHOAL_WINDOWS_RUNTIMES is a conda environment for Windows with Java and .NET. Debian's JNA has no
part for Windows, so Java is tried only where JNA_JAR names JNA's own jar.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

RUNTIMES = Path(os.environ.get("SHOAL_WINDOWS_RUNTIMES", ""))
pytestmark = pytest.mark.skipif(not RUNTIMES.name, reason="SHOAL_WINDOWS_RUNTIMES is not set")


def run(*command, **variables):
    environment = os.environ | {"SHOAL_LIBRARY": ""} | variables
    # Wine's own programs, which Java starts, would keep a pipe open.
    with Path("log").open("w") as log:
        done = subprocess.run(
            command, env=environment, input=b"", stdout=log, stderr=log, timeout=300, check=False
        )
    assert done.returncode == 0, Path("log").read_text()


def csharp(root, _place):
    sources = [*root.glob("bindings/csharp/*.cs"), root / "examples/csharp/TrainEncog.cs"]
    run("mcs", "-codepage:utf8", "-out:app/TrainEncog.exe", *sources)
    framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
    settings = {
        "framework": framework,
        "configProperties": {"System.Globalization.Invariant": True},
    }
    Path("app/TrainEncog.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": settings}))
    return [RUNTIMES / "dotnet/dotnet.exe", "app/TrainEncog.exe"]


def java(root, place):
    if "JNA_JAR" not in os.environ:
        pytest.skip("JNA_JAR is not set")
    shutil.copy(os.environ["JNA_JAR"], "jna.jar")
    sources = [*root.glob("bindings/java/**/*.java"), root / "examples/java/TrainEncog.java"]
    run("javac", "--release", "11", "-encoding", "UTF-8", "-cp", "jna.jar", "-d", "app", *sources)
    path = ["-Djna.library.path=app"] if place == "app" else []
    return [RUNTIMES / "Library/lib/jvm/bin/java.exe", *path, "-cp", "jna.jar;app", "TrainEncog"]


@pytest.mark.parametrize(
    ("language", "place"),
    [
        *((language, place) for language in (csharp, java) for place in ("app", "bibliothèque 库")),
        (java, "app/win32-x86-64"),  # Where the jar has it.
    ],
)
def test_the_example_finds_the_dll_and_learns_xor(
    root, program, tmp_path, monkeypatch, language, place
):
    monkeypatch.chdir(tmp_path)
    for folder in ("app", place):
        Path(folder).mkdir(exist_ok=True)
    library = shutil.copy(root / "build-windows/libshoal.dll", place)
    program("encog", "create", "xor.eg", "basic", "2:B->TANH->6:B->LINEAR->1")
    named = "" if place.startswith("app") else f"Z:{tmp_path / library}"
    run(root / "scripts/wine", *language(root, place), "xor.eg", "out.eg", SHOAL_LIBRARY=named)

    Path("xor.csv").write_text("x0,x1\n0,0\n1,0\n0,1\n1,1\n")
    answers = program("predict", "out.eg", "xor.csv").stdout.split()[1:]
    assert list(map(float, answers)) == pytest.approx([0, 1, 1, 0], abs=0.01)
