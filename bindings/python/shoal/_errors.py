"""Exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(ValueError):
    """A job failed. The message names the file, row, column or id, and what would work."""

    __module__ = "shoal"


class UsageError(Error):
    """The request is wrong whatever the data, such as an unknown option or a bad value."""

    __module__ = "shoal"


class DeviceError(Error):
    """A GPU cannot be used: its driver is missing, a kernel does not compile, or memory is full."""

    __module__ = "shoal"


class ShoalWarning(UserWarning):
    """Something to know about a job, such as rows that were left out or a net that failed."""

    __module__ = "shoal"


def warn(messages: Iterable[str]) -> None:
    """Each is blamed on the first line outside this package."""
    for message in messages:
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(message, ShoalWarning, stacklevel=level)
