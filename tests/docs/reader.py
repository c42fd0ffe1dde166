"""A reader of the manual, who has a folder and tries a page's samples in it."""

import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from outputs import matches
from pages import ROOT
from substitutes import substitute

LIMIT_SECONDS = 300
REFRESH = "SHOAL_REFRESH_DOCS=1"


class Reader:
    def __init__(self, folder, build):
        self.folder = folder
        self.build = build
        self.interpreter = None
        for name in ("examples", "include", "bench", "bindings"):
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(build)
        self.environment = {
            # The other tests' caches, since a kernel's first build takes seconds.
            "POCL_CACHE_DIR": str(build / "tests/cache/pocl"),
            "SHOAL_CACHE": str(build / "tests/cache/shoal"),
            **os.environ,
            "PATH": f"{build}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "POCL_DEVICES": "pthread pthread",
            "SOURCE": str(ROOT),
        }

    def run(self, where, *command):
        """Returns the standard output of a command that must succeed."""
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=LIMIT_SECONDS,
            check=False,
        )
        if done.returncode != 0:
            report = f"{done.stdout[-2000:]}{done.stderr[-4000:]}"
            pytest.fail(f"{where} ended with status {done.returncode}:\n{report}", pytrace=False)
        return done.stdout

    def follow(self, blocks, refresh=False):
        """With `refresh` an output may be out of date. Returns the new text for each that is."""
        for block in blocks:
            if block.file:
                users = [other for other in blocks if other.language == "sh"]
                assert any(block.file in user.code for user in users), f"{block}: nothing runs it"
                (self.folder / block.file).write_text(block.code)
        printed, stale = None, {}
        try:
            for block in blocks:
                if block.language == "text":
                    if "output" in block.marks and not matches(block, printed):
                        assert refresh, f"{block} should be this ({REFRESH} updates it):\n{printed}"
                        stale[block] = printed
                elif not block.file:
                    assert block.language in RUNNERS, f"{block}: no runner for '{block.language}'"
                    kin = [b for b in blocks if b.language == block.language and not b.file]
                    printed = RUNNERS[block.language](self, block, kin)
        finally:
            if self.interpreter:
                self.interpreter.communicate(timeout=LIMIT_SECONDS)
        return stale


def run_sh(reader, block, _kin):
    # Before `&&` a failure would not end the script.
    script = re.sub(r"^(.* && .*)$", r"{ \1\n} || exit", substitute(block), flags=re.MULTILINE)
    return reader.run(block, "bash", "-euxo", "pipefail", "-c", script)


def joined(fragments):
    """One program, in which each fragment sees the names of those before it."""
    includes, body = "", ""
    for block in fragments:
        code = substitute(block)
        includes += "".join(re.findall(r"^#include.*\n", code, re.MULTILINE))
        code = re.sub(r"^#include.*", "", code, flags=re.MULTILINE)
        body += f'{{\n#line {block.line} "{block.page}"\n{code}'
    return f"{includes}int main(void) {{\n{body}{'}' * len(fragments)}\n}}\n"


def compiled(variable, compiler, suffix, standard):
    def run(reader, block, kin):
        fragments = [other for other in kin if not re.search(r"^int main\(", other.code, re.M)]
        if block in fragments[:-1]:
            return None
        name = f"sample{block.line}"
        whole = f'#line {block.line} "{block.page}"\n{substitute(block)}'
        (reader.folder / (name + suffix)).write_text(
            joined(fragments) if block in fragments else whole
        )
        reader.run(
            block,
            *(os.environ.get(variable, compiler), name + suffix, "-o", name, standard, "-O0"),
            *("-Wall", "-Werror", "-Wno-unused", "-I.", "-Iinclude", "-Lbuild", "-lshoal", "-lm"),
            f"-Wl,-rpath,{reader.build}",
        )
        return reader.run(block, f"./{name}")

    return run


def run_cmake(reader, block, _kin):
    """The block follows the lines that make a program `app`."""
    project = reader.folder / f"project{block.line}"
    project.mkdir()
    (project / "app.cpp").write_text("#include <shoal/version.h>\nint main() { shoal::version(); }")
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\nadd_executable(app app.cpp)\n"
        + block.code
    )
    prefix = reader.folder / "prefix"
    reader.run(block, "cmake", "--install", reader.build, "--prefix", prefix)
    reader.run(block, "cmake", "-S", project, "-B", project, f"-DCMAKE_PREFIX_PATH={prefix}")
    reader.run(block, "cmake", "--build", project)
    return reader.run(block, project / "app")


# It takes a block on each line, and answers when that has run. An exception ends it.
INTERPRETER = """
import contextlib, io, json, os, sys
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
page = sys.modules["__main__"] = type(sys)("__main__")
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(*json.loads(line), "exec"), vars(page))
    print(json.dumps(printed.getvalue()), file=answers, flush=True)
"""


def interpreter_for(blocks):
    """The distribution's is the one that has PyTorch. It borrows the packages that it lacks."""
    if not any(re.search(r"^import torch$", block.code, re.MULTILINE) for block in blocks):
        return [sys.executable, "-c", INTERPRETER]
    finds = "import importlib.util as u; exit(not u.find_spec('torch'))"
    if subprocess.run(["/usr/bin/python3", "-c", finds], check=False).returncode != 0:
        pytest.skip("the distribution has no PyTorch")
    borrows = f"import sys; sys.path.append({sysconfig.get_path('purelib')!r})"
    return ["/usr/bin/python3", "-c", borrows + INTERPRETER]


def run_python(reader, block, kin):
    if not reader.interpreter:
        reader.interpreter = subprocess.Popen(
            interpreter_for(kin),
            cwd=reader.folder,
            env=reader.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
    code = "\n" * (block.line - 1) + substitute(block)
    print(json.dumps([code, str(ROOT / block.page)]), file=reader.interpreter.stdin, flush=True)
    answer = reader.interpreter.stdout.readline()
    assert answer, f"{block} failed; its traceback is in the captured stderr"
    return json.loads(answer)


def read_json(_reader, block, _kin):
    json.loads(block.code)


# A runner takes the reader, a block, and all the page's blocks that it will be given. It returns
# what the block printed. Add a language here.
RUNNERS = {
    "sh": run_sh,
    "c": compiled("CC", "cc", ".c", "-std=c11"),
    "cpp": compiled("CXX", "c++", ".cpp", "-std=c++20"),
    "cmake": run_cmake,
    "python": run_python,
    "json": read_json,
}
