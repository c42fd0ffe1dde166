import subprocess

import pytest


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """An installation of the build."""
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    return prefix
