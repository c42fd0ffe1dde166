"""Compares what a sample printed with what its page shows."""

import math
import re
import textwrap

# Times, speeds, the instruction set and the number of threads.
OF_THE_MACHINE = re.compile(r"[\d.]+ (s|GFLOP/s|threads?)\b|(?<=cpu )\(\w+\)")
# Rounding can tip a net's early stopping, and a blend's choice among members that are about equal.
OF_ROUNDING = re.compile(r"\d+(?= (completed|stopped-early))|\d+(?=% +(\d+ nets|a linear))")
NUMBER = re.compile(r"(\d+(?:\.\d+)?)")
SIGNED = re.compile(r"(-?\d+\.\d+)")
# Instruction sets round differently, and training magnifies that to about 1%.
TOLERANCE = 0.05


def pieces(text):
    """Text and numbers in turn. Spaces are evened out, since they align columns of numbers."""
    return NUMBER.split(re.sub(" +", " ", OF_ROUNDING.sub("", OF_THE_MACHINE.sub("", text))))


def are_same_parts(shown, real):
    """The parts of a sum are only as exact as its largest number."""
    shown, real = SIGNED.split(shown), SIGNED.split(real)
    most = TOLERANCE * max(abs(float(number)) for number in shown[1::2])
    return shown[::2] == real[::2] and all(
        abs(float(a) - float(b)) <= most for a, b in zip(shown[1::2], real[1::2], strict=True)
    )


def matches(block, printed):
    printed = textwrap.dedent(printed)  # As the block is.
    if "parts" in block.marks:
        return are_same_parts(block.code, printed)
    if "rounded" not in block.marks:
        return printed == block.code
    shown, real = pieces(block.code), pieces(printed)
    return shown[::2] == real[::2] and all(
        math.isclose(float(a), float(b), rel_tol=TOLERANCE)
        for a, b in zip(shown[1::2], real[1::2], strict=True)
    )
