"""The zone's part in the times of a result. A table keeps offsets but no zone, so the library
writes the times ahead with the latest offset that it saw."""

import datetime
import re
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from ._columns import Times

_OFFSET = re.compile(r"(?<=\d)(?:Z|([+-])(\d\d):(\d\d))$")
_WEEK = np.timedelta64(7, "D")


def local_times(texts: list[str]) -> NDArray[Any]:
    """What the clocks showed, whatever their offset."""
    return np.array([_OFFSET.sub("", text) or "NaT" for text in texts], "M8[us]")


def _places_in_the_week(times: NDArray[Any]) -> int:
    return len(np.unique((times - np.datetime64(0, "D")) % _WEEK))


def _follows_the_clock(local: NDArray[Any], utc: NDArray[Any]) -> bool:
    """Whether the steps stay at their times of day when the clocks change, as those of days and of
    opening hours do. Others stay equally far apart."""
    on_the_clock, in_utc = _places_in_the_week(local), _places_in_the_week(utc)
    steps = np.diff(np.unique(utc))
    if on_the_clock != in_utc or not steps.size:
        return on_the_clock < in_utc
    is_often_closed = on_the_clock * steps.min() < 0.9 * min(steps.sum(), _WEEK)
    return bool(steps.min() >= np.timedelta64(23, "h") or is_often_closed)


def utc_times(texts: list[str], source: Times, zone: Any) -> NDArray[Any]:
    """`zone` is a name, or else a tzinfo."""
    local = local_times(texts)
    found = [_OFFSET.search(text) for text in texts]
    ahead = [int(f"{m[1]}1") * (60 * int(m[2]) + int(m[3])) if m and m[1] else 0 for m in found]
    utc: NDArray[Any] = local - np.array(ahead, "m8[m]")
    assert source.utc is not None
    is_known = ~np.isnat(source.local)
    known_local, known_utc = (
        times[is_known].astype("M8[us]") for times in (source.local, source.utc)
    )
    has_rules = not isinstance(zone, str) or zone[0] not in "+-"
    if not has_rules or not _follows_the_clock(known_local, known_utc):
        return utc
    zone = ZoneInfo(zone) if isinstance(zone, str) else zone
    for i in np.flatnonzero(~np.isnat(local)):
        time: datetime.datetime = local[i].item()
        # A time that the clocks skip becomes the one after the skip. pytz has its own way.
        aware = zone.localize(time) if hasattr(zone, "localize") else time.replace(tzinfo=zone)
        utc[i] = local[i] - np.timedelta64(aware.utcoffset())
    return utc
