"""Builds the manual's site, in which any warning is a failure."""

import ast
import re
import subprocess
import sys

from pages import ROOT


def test_the_site_builds_and_describes_every_public_python_name(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

    page = (tmp_path / "reference/python-api.html").read_text()
    package = (ROOT / "bindings/python/shoal/__init__.py").read_text()
    names = set(ast.literal_eval(re.search(r"__all__ = (\[.*?\])", package, re.DOTALL)[1]))
    assert {name for name in names if f'id="shoal.{name}"' not in page} == {"__version__"}
