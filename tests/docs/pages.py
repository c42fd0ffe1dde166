"""Reads the manual: its pages, their fenced blocks, and the examples of `shoal COMMAND --help`."""

import re
import subprocess
import textwrap
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "examples/README.md",
    *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md")),
]
FENCED = re.compile(r"^ *(```+|~~~+)(.*)\n((?:.*\n)*?) *\1$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    line: int  # Of its first line of code.
    language: str
    code: str
    marks: tuple[str, ...] = ()  # The words after the language.

    @property
    def file(self):
        return next((mark[5:] for mark in self.marks if mark.startswith("file=")), None)

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks(page):
    text = (ROOT / page).read_text()
    found = []
    for match in FENCED.finditer(text):
        language, *marks = match[2].split() or [""]
        line = text.count("\n", 0, match.start()) + 2
        found.append(Block(page, line, language, textwrap.dedent(match[3]), tuple(marks)))
    return found


def rewrite(codes):
    """Gives each of these blocks its new code, in its page."""
    for block in sorted(codes, key=lambda block: -block.line):
        lines = (ROOT / block.page).read_text().splitlines(keepends=True)
        lines[block.line - 1 : block.line - 1 + block.code.count("\n")] = [codes[block]]
        (ROOT / block.page).write_text("".join(lines))


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text())


def inline_code(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


@cache
def help_pages(program):
    """Each command's help, by its name."""

    def output(*words):
        return subprocess.run([program, *words], capture_output=True, text=True, check=True).stdout

    names = re.findall(r"^  ([a-z]+) ", output("--help"), re.MULTILINE)
    return {name: output(name, "--help") for name in names}


def help_examples(program):
    return [
        Block(f"shoal {name} --help", 1, "sh", textwrap.dedent(text.split("\nFor example\n")[1]))
        for name, text in help_pages(program).items()
    ]
