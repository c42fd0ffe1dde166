"""Runs clang-tidy on the .cpp files named, many at a time.

Most of clang-tidy's time goes on system headers, so files that share them are joined into a unit.
They are pasted rather than included, because some checks and warnings look only at the main file.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TESTS_PER_UNIT = 24

# A file that keeps all it declares in one unnamed namespace, as tests do.
SELF_CONTAINED = re.compile(
    r"(?P<head>(?:(?:#include .*|//.*|namespace [\w:]+ \{)?\n)*)"
    r"namespace \{\n(?P<body>(?:(?!\}  // namespace\n).*\n)*)\}  // namespace\n"
    r"(?P<tail>(?:(?:\}  // namespace .*)?\n)*)"
)
USING_DECLARATION = re.compile(r"^\s*using (?!namespace |enum )[^=;]+;", re.MULTILINE)

Flags = tuple[str, ...]


@dataclass
class Unit:
    sources: list[Path]
    flags: Flags
    options: Flags = ()


def read_flags() -> dict[Path, Flags]:
    """Each source's compiler flags, whether or not it was built as part of a unity file."""
    database = BUILD / "compile_commands.json"
    if not database.exists():
        sys.exit(f"{database} is missing. Run `make test` first.")
    flags = {}
    for entry in json.loads(database.read_text()):
        if "cmake_pch" in entry["file"]:
            continue
        words = shlex.split(entry["command"])
        words = words[1 : words.index("-o")]
        if "-Winvalid-pch" in words:  # clang cannot read the headers that g++ precompiled.
            at = words.index("-Winvalid-pch")
            del words[at : at + 3]
        file = Path(entry["file"])
        names = [str(file)]
        if file.parent.name == "Unity":
            names = re.findall(r'#include "(.*)"', file.read_text())
        for name in names:
            flags[Path(name).resolve()] = tuple(word for word in words if word != "-O3")
    return flags


def plan(sources: list[Path]) -> list[Unit]:
    known = read_flags()
    units = []
    groups: dict[tuple[Path, Flags], list[Path]] = defaultdict(list)
    tests: dict[Flags, list[Path]] = defaultdict(list)
    # In the reverse of the build's order, so that a file leaning on a neighbour fails one of them.
    for source in sorted(sources, reverse=True):
        # An example, or a file newer than the build, borrows the flags of the nearest source.
        nearest = max(known, key=lambda other: len(os.path.commonpath([source, other])))
        flags = known[nearest]
        text = source.read_text()
        if "#define HWY_TARGET_INCLUDE" in text or source.is_relative_to(ROOT / "examples"):
            units.append(Unit([source], flags))
        elif source.is_relative_to(ROOT / "tests") and SELF_CONTAINED.fullmatch(text):
            tests[flags].append(source)
        else:
            groups[source.parent, flags].append(source)
    units += [Unit(files, flags) for (_, flags), files in groups.items()]
    for flags, files in tests.items():
        count = -(-len(files) // TESTS_PER_UNIT)
        units += [Unit(files[first::count], flags) for first in range(count)]
    units.sort(key=lambda unit: -sum(source.stat().st_size for source in unit.sources))

    # In a unit, a use in any file would count for this check.
    return units + [
        Unit([source], unit.flags, ("--checks=-*,misc-unused-using-decls",))
        for unit in units
        for source in unit.sources
        if len(unit.sources) > 1 and USING_DECLARATION.search(source.read_text())
    ]


def join(sources: list[Path]) -> tuple[str, list[str]]:
    """The text of a unit, and the file:line that each of its lines came from."""
    lines: list[str] = []
    origins: list[str] = []
    for number, source in enumerate(sources):
        text = source.read_text()
        # A namespace of its own lets a test share a unit with those of other folders.
        if parts := SELF_CONTAINED.fullmatch(text):
            body = f"namespace file{number} {{ namespace {{\n{parts['body']}}}}}\n"
            text = parts["head"] + body + parts["tail"]
        # readability-duplicate-include forgets the includes that it has seen at each #undef.
        own = [*text.split("\n"), "#undef SHOAL_END_OF_FILE"]
        lines += own
        origins += [f"{source}:{line + 1}" for line in range(len(own))]
    return "\n".join(lines) + "\n", origins


def check(unit: Unit) -> bool:
    with tempfile.TemporaryDirectory(prefix="tidy-", dir=BUILD) as scratch:
        file = unit.sources[0]
        origins: list[str] = []
        if len(unit.sources) > 1:
            file = Path(scratch) / "unit.cpp"
            text, origins = join(unit.sources)
            file.write_text(text)
        folders = sorted({f"-iquote{source.parent}" for source in unit.sources})
        command = ["clang-tidy", "--quiet", *unit.options, str(file), "--", *unit.flags, *folders]
        command += ["-Wno-unknown-warning-option", "-fno-caret-diagnostics"]
        result = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
        )
    report = result.stdout
    if origins:
        report = re.sub(rf"{re.escape(str(file))}:(\d+)", lambda m: origins[int(m[1]) - 1], report)
    if result.returncode != 0:
        report += f"clang-tidy failed on {' '.join(os.path.relpath(s) for s in unit.sources)}\n"
    print(report, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    units = plan([Path(name).resolve() for name in sys.argv[1:]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(check, units))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
