"""Watching a job: its progress, its early warnings, and Ctrl-C."""

import ctypes
import itertools
import sys
from collections.abc import Callable, Generator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from ._errors import warn

if TYPE_CHECKING:
    from tqdm import tqdm as Tqdm


@dataclass(frozen=True)
class Progress:
    training: bool  # False while the data is being read.
    share: float  # Of this stage, from 0 to 1.
    seconds: float  # In this stage.
    rows: int  # Read, or trained on, in this stage.
    nets_done: int
    nets: int
    epoch: int  # The latest that a net has ended, or 0,
    loss: float  # and its loss then.


Shown: TypeAlias = bool | Callable[[Progress], bool | None] | None
"""Whether to show a bar, by default on a terminal or in a notebook; or a function, whose False
ends training early."""


class _CProgress(ctypes.Structure):
    _fields_ = (
        *(
            (field.name, ctypes.c_double if field.type is float else ctypes.c_int64)
            for field in fields(Progress)
        ),
        ("warnings", ctypes.POINTER(ctypes.c_char_p)),
    )


# The context, which C passes second, is not needed.
_CMonitor = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.POINTER(_CProgress))


class _Bar:
    """A tqdm bar for the current stage, which shows once that has taken half a second."""

    def __init__(self) -> None:
        self._bar: Tqdm[NoReturn] | None = None
        self._training = False

    def __call__(self, now: Progress) -> None:
        if self._bar is None or now.training != self._training:
            # Not at the top: in a notebook with no widgets, importing it gives a warning.
            from tqdm.auto import tqdm

            self.close()
            self._training = now.training
            self._bar = tqdm(
                desc="Training" if now.training else "Reading",
                total=1,
                bar_format="{l_bar}{bar}| [{elapsed}<{remaining}{postfix}]",
                leave=False,
                delay=0.5,
                miniters=0,
                smoothing=0,
            )
        if now.nets > 1:
            self._bar.set_postfix_str(f"{now.nets_done}/{now.nets} nets", refresh=False)
        self._bar.update(min(now.share, 1) - self._bar.n)

    def clear(self) -> None:
        """Makes room for a message. The bar comes back at its next update."""
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class Watcher:
    """Gives a job its `monitor`, and keeps any exception that stopped it in `error`."""

    def __init__(self, progress: Shown) -> None:
        if progress is None:
            progress = "ipykernel" in sys.modules or (
                sys.stderr is not None and sys.stderr.isatty()
            )
        self._bar = _Bar()
        self._show = progress if callable(progress) else self._bar if progress else None
        self.error: BaseException | None = None
        self.warned: list[str] = []

    def __enter__(self) -> Any:
        # A signal that came while the library ran raises as soon as Python runs again. In a plain
        # function that would be before any `try`, and ctypes would drop it. A generator resumes
        # inside one.
        self._calls = self._answer()
        next(self._calls)
        return _CMonitor(self._calls.send)

    def __exit__(self, *_: object) -> None:
        self._calls.close()
        self._bar.close()

    def _answer(self) -> Generator[int, Any, None]:
        goes_on = True
        while True:
            try:
                while True:
                    now = yield int(goes_on)
                    goes_on = goes_on and self._tell(now.contents)
            except GeneratorExit:
                return
            except BaseException as error:
                self.error, goes_on = self.error or error, False

    def _tell(self, now: _CProgress) -> bool:
        for text in itertools.takewhile(bool, (now.warnings[i] for i in itertools.count())):
            if (warning := text.decode(errors="replace")) not in self.warned:
                self.warned.append(warning)
                self._bar.clear()
                warn([warning])
        if self._show is None:
            return True
        values = [getattr(now, field.name) for field in fields(Progress)]
        answer = self._show(Progress(bool(values[0]), *values[1:]))
        return answer is None or bool(answer)
