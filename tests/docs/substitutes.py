"""Every command of the manual that is not run as it is written, and what stands for it.

A pattern is matched against each line of a sample, after lines that end in a backslash are joined.
"""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Reduced:
    """What the pattern matches is replaced, and the line is run."""

    pattern: str
    replacement: str


@dataclass(frozen=True)
class Elsewhere:
    """The line is left to the check in `file`, which holds the words `proof`."""

    pattern: str
    file: str
    proof: str


@dataclass(frozen=True)
class Unrun:
    """Nothing runs the line."""

    pattern: str
    reason: str


MPIRUN = "$SOURCE/tests/docs/mpirun-on-loopback"
ARCHIVE = "tests/install/dist.sh"

SUBSTITUTES = [
    # The build is the one under test. So the demo's own lines run, and other targets are looked up.
    Reduced(r"^make demo", "make -f $SOURCE/Makefile --assume-old=all demo"),
    Reduced(r"^make(?! -f)\b", "make -n -C $SOURCE"),
    Reduced(r"sudo cmake --install build", "cmake --install build --prefix prefix"),
    Elsewhere(r"pip install (\.|build/shoal-)", "tests/install/test_wheel.py", '"install"'),
    # PoCL has two devices.
    Reduced(r"cuda:(\d)", r"opencl:\1"),
    # Two ranks on this machine.
    Reduced(r"^mpirun -np \d+", f"{MPIRUN} -np 2"),
    Reduced(r"^mpirun --hostfile", f"{MPIRUN} --hostfile"),
    Reduced(r"slots=1\\n' alder birch cedar", r"slots=2\\n' localhost"),
    Reduced(r"192\.168\.1\.0/24", "lo"),
    Reduced(r"^srun --mpi=pmix --cpus-per-task=32", f"{MPIRUN} -np 2"),
    # Less of a long job.
    Reduced(r"--population \d{4}", r"\g<0> --epochs 2"),
    Reduced(r"^shoal bench fleet\b", "shoal bench fleet-tiny"),
    # Measurements of many minutes only have their arguments read.
    Reduced(r"^bench/\w+\.py[^#]*", r"\g<0> --help "),
    Elsewhere(r"^c\+\+ .* bench/matrix\.cpp", "scripts/lint", "scripts/tidy.py"),
    Unrun(r"taskset .* build/bench-matrix", "It is minutes of timing."),
    Reduced(r" && (~/peers/bin/)?pip install (torch|-r bench/).*", ""),
    Reduced(r"^python3 -m venv ~/peers", "python3 -m venv --without-pip peers"),
    Reduced(r"^\. ~/peers/", ". peers/"),
    # The archive on another machine.
    Unrun(r"^(scp|ssh) .*user@host", "There is no other machine."),
    Elsewhere(r"^tar -xzf shoal-", ARCHIVE, "tar -xzf"),
    Elsewhere(r"scripts/gpu-check", ARCHIVE, "scripts/gpu-check opencl:0"),
]

# These would change the machine or leave it, so they need an entry.
FORBIDDEN = re.compile(
    r"^[^#]*(?<![\w.-])(sudo|apt|apt-get|pip3? install|git clone|curl|wget|ssh|scp|mvn|dotnet"
    r"|mpirun|srun|sbatch)\s"
)


def lines(block):
    return block.code.replace("\\\n", "").splitlines()


def substitute(block):
    """The block's code as it is run."""
    code = ""
    for written in lines(block):
        line = written
        for entry in SUBSTITUTES:
            if isinstance(entry, Reduced):
                line = re.sub(entry.pattern, entry.replacement, line)
            elif re.search(entry.pattern, line):
                line = ""
        assert block.language != "sh" or not FORBIDDEN.search(line), (
            f"{block}: give '{written}' an entry in tests/docs/substitutes.py"
        )
        code += line + "\n"
    return code
