"""Reading a column of times, and cutting a series of them into episodes."""

import calendar
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from hideseek.errors import InputError

DateOrder = Literal["day-first", "month-first"]
DAY = timedelta(days=1)
_DAY_ZERO = datetime(1899, 12, 30)
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CLOCK = re.compile(
    r"(?:^|t|\s)(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?\s*(?:z|utc|gmt|[+-]\d\d:?\d\d)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_PLAIN = ("%Y %m %d", "%Y %m", "%m %Y")
_NAMED = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %Y", "%Y %b", "%b %y", "%b")
_ORDERED = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}


def parse_date(cell: str, order: str = "month-first") -> datetime | None:
    """Read a date, a month, a quarter or a time of day, by the clock as it is written."""
    text, clock = cell.lower(), timedelta()
    if len(text) > 60:
        return None
    if found := _CLOCK.search(text):
        hour = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
        clock = timedelta(hours=hour, minutes=int(found[2]), seconds=float(found[3] or 0))
        if not (text := text[: found.start()]):
            return datetime.min + clock
    if len(text) >= 8:
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(text.upper()).replace(tzinfo=None) + clock
    text = re.sub(r"q([1-4])", lambda found: f" {3 * int(found[1]) - 2} ", text)
    text = re.sub(rf"({_MONTHS})[a-z]*", r" \1 ", _WEEKDAY.sub("", text))
    text = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th|m)|[-/.,']", " ", text).split())
    for form in _NAMED if re.search(_MONTHS, text) else _PLAIN + _ORDERED[order]:
        with suppress(ValueError, OverflowError):
            return datetime.strptime(text, form) + clock
    return None


def looks_like_date(cell: str) -> bool:
    # 2000.5 is a number, not May 2000.
    number = re.fullmatch(r"-?\d*[.,]?\d*", cell)
    return not number and any(parse_date(cell, order) for order in _ORDERED)


def read_times(
    cells: Iterable[str],
    column: str,
    number: Callable[[str], float | None],
    order: DateOrder | None,
) -> dict[str, Any]:
    """Return what each spelling means: all numbers, or all datetimes."""
    spellings = list(dict.fromkeys(cells))
    compact = all(re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?", each) for each in spellings)
    if not compact and not any(map(looks_like_date, spellings[:5])):
        # "Day 3" and "Q3" count as 3.
        numbers = {cell: number(re.sub(r"^[A-Za-z]+[ _]?(?=\d+$)", "", cell)) for cell in spellings}
        days = [name.lower()[:3] for name in calendar.day_abbr]
        if all(cell.lower()[:3] in days for cell in spellings):
            return {cell: days.index(cell.lower()[:3]) for cell in spellings}
        for cell in (cell for cell in spellings if numbers[cell] is None):
            raise _unreadable(cell, column)
        if "date" in column.lower() and all(
            10_000 < (each or 0) < 80_000 for each in numbers.values()
        ):
            # A spreadsheet's count of days.
            return {cell: _DAY_ZERO + (each or 0) * DAY for cell, each in numbers.items()}
        return numbers
    readings: list[dict[str, Any]] = []
    failed = []
    for each in [order] if order else list(_ORDERED):
        dates: dict[str, Any] = {}
        for cell in spellings:
            text = f"{cell[:4]} {cell[4:6]} {cell[6:]}" if compact else cell
            if (date := parse_date(text, each)) is None:
                failed.append((len(dates), cell))
                break
            dates[cell] = date
        else:
            readings.append(dates)
    if not readings:
        raise _unreadable(max(failed)[1], column)
    if readings[0] == readings[-1]:
        return readings[0]
    # Monthly data is all 01/02/2000 and the like, but only one reading of it is evenly spaced.
    even = [dates for dates in readings if first_gap(sorted(set(dates.values()))) is None]
    if len(even) == 1:
        return even[0]
    doubt = next(cell for cell in spellings if readings[0][cell] != readings[1][cell])
    raise InputError(
        f"The date {doubt!r} in the column {column!r} can be read two ways; add --dates day-first "
        "or --dates month-first."
    )


def _unreadable(cell: str, column: str) -> InputError:
    return InputError(
        f"The column {column!r} holds {cell[:60]!r}, which cannot be read as a time like the "
        "others; use numbers, or dates such as 2024-01-31."
    )


def first_gap(times: Sequence[Any]) -> int | None:
    """Return the index of the first of some sorted times that follows a gap."""
    spans = [later - earlier for earlier, later in pairwise(times)]
    longest = 1.6 * min(spans, default=0)  # Months differ in length, and clocks change.
    return next((at for at, span in enumerate(spans, 1) if span > longest), None)


def calendar_episodes(times: Sequence[Any]) -> tuple[str, list[str]] | None:
    """Return the natural cycle of some sorted dates, and the name of each one's."""
    if len(times) < 2 or not isinstance(times[0], datetime):
        return None
    spacing = np.sort(np.diff(np.array(times, object)))[(len(times) - 1) // 2] / DAY
    for low, high, cycle, form in (
        (1 / 500, 0.5, "day", "%Y-%m-%d"),
        (0.9, 1.1, "week", "%G-W%V"),
        (27, 190, "year", "%Y"),
    ):
        if low <= spacing <= high:
            return cycle, [time.strftime(form) for time in times]
    return None
