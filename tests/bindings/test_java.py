"""Compiles the Java binding and its example, and holds them to contract.py."""

import os

import pytest
from contract import Contract, run

JNA = os.environ.get("JNA_JAR", "/usr/share/java/jna.jar")
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
# Nothing of the JVM's own grows.
FIXED = ["-Xms16m", "-Xmx16m", "-XX:+AlwaysPreTouch", "-XX:-UseDynamicNumberOfCompilerThreads"]
FOREIGN = ["-Dfile.encoding=ISO-8859-1", "-Duser.language=de"]


@pytest.fixture(scope="module")
def launch(root, tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    run(
        "javac",
        *(f"-J{flag}" for flag in QUICK),
        *("--release", "11", "-encoding", "UTF-8", "-cp", JNA, "-d", classes),
        *("-Xlint:all", "-Xdoclint:all,-missing", "-Werror"),
        *root.glob("bindings/java/src/main/java/shoal/*.java"),
        root / "examples/java/TrainEncog.java",
        root / "tests/bindings/Checks.java",
    )
    java = ["java", *QUICK, *FIXED, *FOREIGN, "-cp", f"{JNA}:{classes}"]
    return lambda *words: [*java, *words]


class TestJava(Contract):
    calls = 100_000
    setter = "set"
    project = "bindings/java/pom.xml"

    def test_jna_library_path_leads_to_the_library(self, launch, build):
        command = launch(f"-Djna.library.path={build}", "TrainEncog")
        assert "An Encog network" in run(*command, "net.eg", "trained.eg", "data.egb").stdout
