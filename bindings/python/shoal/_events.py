"""Events from a table in memory or from the `holidays` package, as files for the library."""

import csv
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ._columns import Texts
from ._errors import UsageError
from ._inputs import Input
from ._results import read_columns

_YEARS = range(1970, 2071)
_OBSERVED = "Observed holiday"


def _holiday_rows(places: str | Sequence[str]) -> Iterator[Sequence[object]]:
    try:
        import holidays
    except ImportError:
        raise UsageError("holidays= needs another package; run: pip install holidays") from None
    yield "date", "name"
    if isinstance(places, holidays.HolidayBase):
        places = f"{places.country}-{places.subdiv or ''}"
    for place in [places] if isinstance(places, str) else places:
        country, _, part = str(place).partition("-")
        try:
            # Without a language, the names would follow the locale, and so differ between jobs.
            usual = holidays.country_holidays(country).default_language
            proper, kept = (
                holidays.country_holidays(
                    country, part or None, _YEARS, observed=observed, language=usual
                )
                for observed in (False, True)
            )
        except NotImplementedError:
            raise UsageError(
                f"the holidays package has no place {place!r}; give a code such as 'US' or 'DE-BY'"
            ) from None
        # Each holiday falls on a weekend so seldom that its day off could not be learned alone.
        for day in sorted(kept):
            yield from ((day, name) for name in proper.get_list(day) or [_OBSERVED])


def _table_rows(table: Any) -> Iterator[Sequence[object]]:
    source = Input(table.compute() if hasattr(table, "__dask_graph__") else table, ["date"])
    columns = read_columns(source.handle)
    yield list(columns)
    cells = (
        [own.texts[code] for code in own.codes]
        if isinstance(own, Texts)
        else ["" if value != value else f"{value:.15g}" for value in own]
        for own in columns.values()
    )
    yield from zip(*cells, strict=True)


class EventFiles:
    """The paths for the option `events`. The files that it writes last as long as it does."""

    def __init__(self, events: Any, holidays: str | Sequence[str] | None) -> None:
        self.paths: list[str] = []
        given = events if isinstance(events, list | tuple) else [] if events is None else [events]
        for one in given:
            if isinstance(one, str | os.PathLike):
                self.paths.append(os.fspath(one))
            else:
                self._write("events.csv", _table_rows(one))
        if holidays is not None:
            self._write("holidays.csv", _holiday_rows(holidays))

    def _write(self, name: str, rows: Iterable[Sequence[object]]) -> None:
        folder = tempfile.mkdtemp(prefix="shoal-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(folder, name)
        # The byte-order mark holds against the option `encoding`.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
        self.paths.append(str(path))
