"""Reads the installed manual page through man."""

import os
import re
import subprocess

import pytest


@pytest.fixture(scope="module")
def page(prefix):
    # man looks beside each folder of the PATH.
    shown = subprocess.run(
        ["man", "--warnings=w", "shoal"],
        env={"PATH": f"{prefix}/bin:{os.environ['PATH']}", "LANG": "C.UTF-8", "MANWIDTH": "80"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert shown.stderr == ""
    return shown.stdout


def squeezed(text):
    return "".join(text.replace("\\\n", "").split())


def test_it_fits_a_terminal(page):
    assert max(map(len, page.splitlines())) <= 80


def test_it_has_all_the_help_in_characters_that_can_be_pasted(page, program):
    whole = squeezed(page)
    for command in re.findall(r"^  ([a-z]+) ", program("--help").stdout, re.MULTILINE):
        usage, about, *groups, examples = program(command, "--help").stdout.split("\n\n")
        assert squeezed(usage.removeprefix("Usage:") + about + examples.partition("\n")[2]) in whole
        for entry in re.split(
            r"\n  (?=-)", "\n".join(group.partition("\n")[2] for group in groups)
        ):
            meaning = re.sub(r"\[([^[]*)\]$", r".Default:\1", squeezed(entry))
            assert meaning in whole


def test_whatis_can_read_its_name(prefix):
    found = subprocess.check_output(["lexgrog", prefix / "share/man/man1/shoal.1"], text=True)
    assert '"shoal - trains small neural networks' in found
