"""Checks what the manual's sentences and tables name: links, files, commands and options."""

import re
import shlex
import subprocess
from itertools import pairwise

import pytest
from pages import PAGES, ROOT, help_pages, inline_code, prose

# These look like options or commands, but are in no command's list: mpirun's and docker's flags, a
# path of CTC, and the first line of a file.
NOT_LISTED = re.compile(r"--(mca|gpus|help|version|b)\b|shoal checkpoint 1")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_or_the_index_links_to_every_page():
    links = prose("README.md") + prose("docs/index.md").replace("](", "](docs/")
    assert [page for page in PAGES[1:] if not re.search(rf"\]\({page}[)#]", links)] == []


@pytest.mark.parametrize("page", PAGES)
def test_the_files_that_are_named_exist(page):
    """The site cannot link to the repository, so pages name its files as code."""
    ours = re.compile(r"(bench|bindings|cli|examples|include|src|tests)/[\w./-]+")
    paths = filter(ours.fullmatch, inline_code(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def flags_of(text):
    rows = re.findall(r"^  (-[\w,-]+)", text, re.MULTILINE)
    return {flag for row in rows for flag in row.split(",")}


def check_options(program, words, commands, folder):
    """Some command takes all the flags, and the values that are no placeholders."""
    helps = help_pages(program)
    flags = {word for word in words if re.match(r"--?[a-z]", word)}
    command = next((name for name in commands if flags <= flags_of(helps[name])), None)
    assert command, f"none of {commands} takes {words}"
    operands = re.search(r"Usage: shoal \w+([^[\n]*)", helps[command])[1].split()
    for flag, value in pairwise(words):
        if flag == "--set":  # A sentence may name the constant alone.
            assert value.partition("=")[0] in re.findall(r"[\w-]+", helps[command]), words
        elif flag in flags and value not in flags and not re.search(r"[A-Z]|\.\.\.", value):
            done = subprocess.run(
                [program, command, *operands, flag, value],
                cwd=folder,
                capture_output=True,
                text=True,
                check=False,
            )
            assert f"error: {flag}:" not in done.stderr, words
            assert f"{command} takes" not in done.stderr, words


@pytest.mark.parametrize("page", PAGES)
def test_inline_commands_and_options_are_accepted(page, build, tmp_path):
    program = build / "shoal"
    helps = help_pages(program)
    for span in inline_code(page):
        if NOT_LISTED.match(span):
            continue
        if re.match(r"--[a-z]", span):
            check_options(program, shlex.split(span), list(helps), tmp_path)
        elif re.match(r"(build/)?shoal [a-z]", span):
            _, command, *words = shlex.split(span)
            assert command in helps, span
            check_options(program, words, [command], tmp_path)
            if words and re.fullmatch(r"[a-z][\w-]*", words[0]):  # A workload or the like.
                assert words[0] in re.findall(r"[\w-]+", helps[command]), span
