"""Compiles the C# binding and its example with Mono, and holds them to contract.py."""

import pytest
from contract import Contract, run


@pytest.fixture(scope="module")
def launch(root, tmp_path_factory):
    out = tmp_path_factory.mktemp("assemblies")
    mcs = ("mcs", "-warn:4", "-warnaserror", "-codepage:utf8")
    sources = root.glob("bindings/csharp/*.cs")
    run(*mcs, "-target:library", f"-out:{out}/Shoal.dll", f"-doc:{out}/Shoal.xml", *sources)
    for source in (root / "examples/csharp/TrainEncog.cs", root / "tests/bindings/Checks.cs"):
        run(*mcs, f"-r:{out}/Shoal.dll", f"-out:{out}/{source.stem}.exe", source)
    # A small nursery is full, and so resident, before memory is first measured.
    return lambda main: ["mono", "--gc-params=nursery-size=256k", out / f"{main}.exe"]


class TestCSharp(Contract):
    calls = 32_000
    setter = "Set"
    project = "bindings/csharp/Shoal.csproj"
