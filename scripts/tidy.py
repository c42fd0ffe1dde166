"""Runs clang-tidy on the .cpp files named, many at a time.

Most of clang-tidy's time goes on system headers, so files that share them are joined into a unit.
They are pasted rather than included, because some checks and warnings look only at the main file.
The commonest headers are precompiled, and tidy_scope.cpp keeps the checks out of all of them.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PLUGIN = ROOT / "scripts" / "tidy_scope.cpp"
LLVM = Path(shutil.which("clang-tidy") or sys.exit("clang-tidy is missing.")).resolve().parents[1]
PLUGIN_FLAGS = ("-std=c++17", "-fPIC", "-fno-rtti", "-isystem", str(LLVM / "include"))
MINGW = Path("/usr/lib/gcc/x86_64-w64-mingw32")
# The build's own flags would not serve, since clang's precompiled header is for this machine.
WINDOWS_FLAGS = (
    *("--target=x86_64-w64-mingw32", "-std=c++20", "-Wall", "-Wextra", "-DSHOAL_EXPORTS"),
    *(f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}", "-idirafter", "/usr/include"),
    *(f"-isystem{path}" for path in MINGW.glob("*-posix/include/c++")),
    *(f"-isystem{path}" for path in MINGW.glob(f"*-posix/include/c++/{MINGW.name}")),
)
TESTS_PER_UNIT = 24
UNITS_TO_PRECOMPILE = 4  # Fewer do not repay the time that it takes.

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
    flags: dict[Path, Flags] = {}
    for entry in json.loads(database.read_text()):
        if "cmake_pch" in entry["file"]:
            continue
        words = shlex.split(entry["command"])
        words = words[1 : words.index("-o")]
        file = Path(entry["file"])
        names = [str(file)]
        if file.parent.name == "Unity":
            names = re.findall(r'#include "(.*)"', file.read_text())
        shared = tuple(word for word in words if word not in ("-O1", "-O3"))
        flags |= {Path(name).resolve(): shared for name in names}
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
        flags = WINDOWS_FLAGS if source.parent.name == "windows" else known[nearest]
        text = source.read_text()
        if source == PLUGIN:
            units.append(Unit([source], PLUGIN_FLAGS))
        elif source.parent.name == "macos":
            continue  # There are no headers of that system here.
        elif (
            "#define HWY_TARGET_INCLUDE" in text
            or source.is_relative_to(ROOT / "examples")
            or source.name == "absent.cpp"
        ):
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


def build_plugin() -> Flags:
    """The options that load the plugin, or none where it cannot be built."""
    if not (LLVM / "include/clang/AST").exists() or not (LLVM / "include/llvm").exists():
        print("Without the headers of clang and LLVM, clang-tidy takes longer.", flush=True)
        return ()
    library = BUILD / f"tidy-scope-{LLVM.name}.so"
    if not library.exists() or library.stat().st_mtime < PLUGIN.stat().st_mtime:
        subprocess.run(["c++", *PLUGIN_FLAGS, "-shared", PLUGIN, "-o", library], check=True)
    return (f"--load={library}",)


def precompile(flags: Flags, units: int, output: Path) -> Flags:
    """The flags with clang's own form of the header that the build precompiled, or without it."""
    if "-Winvalid-pch" not in flags:
        return flags
    at = flags.index("-Winvalid-pch")
    header, rest = flags[at + 2], flags[:at] + flags[at + 3 :]
    compiler = LLVM / "bin/clang++"
    if units < UNITS_TO_PRECOMPILE or not compiler.exists():
        return rest
    command = [str(compiler), *rest, "-w", "-fpch-instantiate-templates", "-xc++-header", header]
    subprocess.run([*command, "-o", str(output)], check=True)
    return (*rest, "-include-pch", str(output))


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
    with (
        tempfile.TemporaryDirectory(prefix="tidy-", dir=BUILD) as scratch,
        ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool,
    ):
        plugin = pool.submit(build_plugin)
        ready = {
            flags: pool.submit(precompile, flags, count, Path(scratch) / f"{number}.pch")
            for number, (flags, count) in enumerate(Counter(unit.flags for unit in units).items())
        }
        units = [
            replace(unit, flags=ready[unit.flags].result(), options=unit.options + plugin.result())
            for unit in units
        ]
        passed = list(pool.map(check, units))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
