"""Reading counts or shares over time from a CSV or JSON file, long or wide."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hideseek.errors import InputError, unknown
from hideseek.games.mean_field.population import MAX_STATES, MAX_STEPS, Population
from hideseek.games.mean_field.sheet import TOTAL, Sheet, plain, read_sheet
from hideseek.games.mean_field.times import (
    DateOrder,
    calendar_episodes,
    first_gap,
    looks_like_date,
    parse_date,
    read_times,
)
from hideseek.settings import require_range

EPISODE_NAMES = ("episode", "run", "trial", "trajectory")
TIME_NAMES = (
    *("year", "quarter", "month", "week", "date", "day", "weekday", "hour", "minute"),
    *("datetime", "timestamp", "period", "time", "timestep", "time step", "step", "t"),
)
"""From coarse to fine."""
STATE_NAMES = ("state", "series", "zone", "node", "category", "topic", "group", "name")
VALUE_NAMES = ("count", "counts", "share", "shares", "value", "population", "people", "n")
MAX_TIMES = 50_000

Time = tuple[Any, ...]
"""A number or a datetime for each time column. All but the last name the episode."""


@dataclass(frozen=True, kw_only=True)
class Columns:
    """How to read a population file. Whatever is left out is found from the file."""

    time: str | None = None
    """The column of times."""
    episode: str | None = None
    """The column that says which episode, such as which day, a row belongs to."""
    state: str | None = None
    """In a long file, the column that names the state."""
    value: str | None = None
    """In a long file, the column of counts or shares."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out."""
    period: int | None = None
    """Times in an episode. By default, dates are cut into years, weeks or days."""
    dates: DateOrder | None = None
    """How to read 01/02/2024."""

    def __post_init__(self) -> None:
        require_range(self, 2, MAX_STEPS + 1, "period")


def read_population(path: Path | str, columns: Columns | None = None) -> Population:
    """Read a table with a column for each state, or a row for each state and time."""
    columns, sheet = columns or Columns(), read_sheet(Path(path))
    for name in columns.ignore:
        del sheet.columns[_find(sheet, name)]
    sheet = _upright(sheet, columns)
    clocks, times, labels = _take_times(sheet, columns)
    notes = [f"Times are from {' and '.join(map(repr, clocks))}."]
    if columns.state or columns.value or _is_long(sheet, times):
        cells = _long_cells(sheet, columns, times, notes)
    else:
        cells = _wide_cells(sheet, times, notes)
    ordered = sorted(labels)
    states, counts = _tabulate(cells, sheet, {time: labels[time] for time in ordered}, notes)
    episodes = _episodes(ordered, labels, columns.period, notes)
    return Population(counts[list(episodes.values())], None, states, tuple(episodes), tuple(notes))


def _find(sheet: Sheet, name: str) -> str:
    for heading in sheet.columns:
        if plain(heading) == plain(name):
            return heading
    raise unknown("column", name, sheet.columns)


def _named(sheet: Sheet, names: tuple[str, ...]) -> list[str]:
    """Return the headings that are among `names`, in their order. A unit in brackets is ignored."""
    bare = {heading: plain(re.sub(r"[(\[].*", "", heading)) for heading in sheet.columns}
    return [heading for name in names for heading in bare if bare[heading] == name]


def _mostly(cells: list[str], test: Any) -> bool:
    sample = [cell for cell in cells[:: len(cells) // 20 + 1] if cell]
    return 2 * sum(map(test, sample)) > len(sample)


def _numeric(sheet: Sheet) -> list[str]:
    """Return the columns that have a number in them."""
    return [
        name
        for name, cells in sheet.columns.items()
        if any(sheet.number(cell) is not None for cell in cells)
    ]


def _upright(sheet: Sheet, columns: Columns) -> Sheet:
    """Turn a table whose headings are times, as statistical offices publish them."""
    if len(sheet.columns) < 3 or columns.time:
        return sheet
    first, *headings = sheet.columns
    if not all(looks_like_date(name) or re.fullmatch(r"(19|20)\d\d", name) for name in headings):
        return sheet
    states = sheet.columns[first]
    if len(set(states)) < len(states):
        raise InputError(f"The headings are times, so {first!r} must name each state once.")
    rows = zip(states, *(sheet.columns[name] for name in headings), strict=True)
    return Sheet({"time": headings} | {name: cells for name, *cells in rows}, sheet.number)


def _take_times(sheet: Sheet, columns: Columns) -> tuple[list[str], list[Time], dict[Time, str]]:
    """Remove all columns about time. Return those used, each row's time, and each time's label."""
    table = sheet.columns
    dated = [name for name, cells in table.items() if _mostly(cells, looks_like_date)]
    named = _named(sheet, TIME_NAMES)
    found = [name for name in dated if name not in named] + named
    episode = [_find(sheet, columns.episode)] if columns.episode else _named(sheet, EPISODE_NAMES)
    found = [name for name in found if name not in episode]

    def distinct(*names: str) -> int:
        return len(set(zip(*(map(plain, table[name]) for name in names), strict=True)))

    if columns.time:
        clocks = [_find(sheet, columns.time)]
    elif not found:
        raise InputError(f"No column looks like a time; name one of {list(table)} with --time.")
    else:
        # Prefer one column that tells all times apart, and dates to numbers.
        every = distinct(*episode, *found)
        alone = [name for name in found if distinct(*episode, name) == every]
        clocks = sorted(alone, key=lambda name: name not in dated)[:1] or found
    clocks = list(dict.fromkeys(episode + clocks))
    readings = []
    for name in clocks:
        if distinct(name) > MAX_TIMES:
            raise InputError(f"The column {name!r} has more than {MAX_TIMES:,} different times.")
        try:
            readings.append(read_times(table[name], name, sheet.number, columns.dates))
        except InputError:
            if name not in episode or name in dated or not all(table[name]):
                raise
            readings.append({cell: plain(cell) for cell in table[name]})  # Any names will do.
    spelled = list(zip(*(table[name] for name in clocks), strict=True))
    meaning = {row: tuple(map(dict.__getitem__, readings, row)) for row in dict.fromkeys(spelled)}
    if [plain(name) for name in clocks[:3]] == ["year", "month", "day"]:
        for row, time in meaning.items():
            if (date := parse_date(" ".join(row[:3]))) is None:
                raise InputError(f"{' '.join(row[:3])!r} is not a year, month and day.")
            meaning[row] = (date, *time[3:])
    for name in {*found, *clocks}:
        del table[name]
    labels = {time: " ".join(row) for row, time in meaning.items()}
    return clocks, [meaning[row] for row in spelled], labels


def _is_long(sheet: Sheet, times: list[Time]) -> bool:
    """Times repeat in a long file. A wide one with a row entered twice is still wide."""
    named = _named(sheet, STATE_NAMES) or len(_numeric(sheet)) < len(sheet.columns)
    return len(times) > 1.5 * len(set(times)) and bool(named or len(sheet.columns) == 2)


def _choose(
    sheet: Sheet, flag: str, given: str | None, fitting: list[str], usual: list[str]
) -> str:
    if given:
        return _find(sheet, given)
    for candidates in (usual, fitting):
        if len(candidates) == 1:
            return candidates[0]
    options = usual or fitting or list(sheet.columns)
    raise InputError(f"It is unclear which of {options} holds the {flag}; choose with --{flag}.")


def _long_cells(
    sheet: Sheet, columns: Columns, times: list[Time], notes: list[str]
) -> list[tuple[Time, str, str]]:
    table = sheet.columns
    numeric = [
        name for name in table if _mostly(table[name], lambda cell: sheet.number(cell) is not None)
    ]
    varied = [name for name in table if len(set(table[name]) - {""}) > 1]
    texts = [name for name in varied if name not in numeric]
    usual = [name for name in _named(sheet, STATE_NAMES) if name in varied]
    state = _choose(sheet, "state", columns.state, texts, usual)
    numeric = [name for name in numeric if name not in (state, "")]
    value = _choose(sheet, "value", columns.value, numeric, _named(sheet, VALUE_NAMES))
    notes.append(f"States are from {state!r}, and their sizes from {value!r}.")
    return list(zip(times, table[state], table[value], strict=True))


def _wide_cells(sheet: Sheet, times: list[Time], notes: list[str]) -> list[tuple[Time, str, str]]:
    # A column with no heading is the row number that pandas and R add.
    states = [name for name in _numeric(sheet) if name]
    notes.append(f"Each of {len(states)} columns is a state.")
    if unused := [name for name in sheet.columns if name not in states]:
        notes.append(f"Left out the columns {unused}.")
    return [
        (time, state, cell)
        for state in states
        for time, cell in zip(times, sheet.columns[state], strict=True)
    ]


def _tabulate(
    cells: list[tuple[Time, str, str]], sheet: Sheet, labels: dict[Time, str], notes: list[str]
) -> tuple[tuple[str, ...], NDArray]:
    """Return the states, sorted so that the file's order cannot matter, and [time, state]."""
    spellings = Counter(state for _, state, _ in cells)
    names = {plain(state): state for state, _ in reversed(spellings.most_common())}
    for total in [name for name in names if TOTAL.fullmatch(name)]:
        notes.append(f"Left out {names.pop(total)!r}, as a total.")
    if not 2 <= len(names) <= MAX_STATES:
        raise InputError(
            f"A population needs 2 to {MAX_STATES} states, but the file has {len(names):,}; "
            "check --state, or merge states."
        )
    if "" in names:
        raise InputError("A row has no state; every row needs one.")
    order = sorted(names, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))
    places = {state: order.index(plain(state)) for state in spellings if plain(state) in names}
    rows = {time: at for at, time in enumerate(labels)}
    counts = np.full((len(rows), len(order)), np.nan)
    for time, state, cell in cells:
        if state not in places:
            continue
        if (value := sheet.number(cell)) is None or value < 0:
            problem = f"is {cell[:40]!r}" if cell else "is missing"
            raise InputError(
                f"The value for {state!r} at {labels[time]} {problem}; it must be a number of at "
                "least 0. Does that row have all its cells?"
            )
        if not np.isnan(counts[rows[time], places[state]]):
            raise InputError(
                f"{state!r} appears twice at {labels[time]}. Remove one, or name the column that "
                "tells them apart with --episode, --time or --state."
            )
        counts[rows[time], places[state]] = value
    when = list(labels.values())
    if (missing := np.isnan(counts)).any():
        rarest = missing.sum(0).argmax()  # If a name was mistyped, it is this one.
        raise InputError(
            f"{names[order[rarest]]!r} has a value at {(~missing[:, rarest]).sum():,} of "
            f"{len(when):,} times, and none at {when[missing[:, rarest].argmax()]}. Check its "
            "spelling, or add the value, as 0 if nobody was there."
        )
    for row in np.flatnonzero(~counts.any(1))[:1]:
        raise InputError(f"Every value at {when[row]} is 0, so there are no shares.")
    return tuple(names[name] for name in order), counts


def _episodes(
    times: list[Time], labels: dict[Time, str], period: int | None, notes: list[str]
) -> dict[str, list[int]]:
    """Return each whole episode's indices into the sorted `times`, by its name."""
    series = [time[-1] for time in times]
    if len(times[0]) > 1 and not period:
        names = [" ".join(map(_name, time[:-1])) for time in times]
    elif not period and (cycles := calendar_episodes(series)):
        notes.append(f"Each {cycles[0]} is an episode; --period changes that.")
        names = cycles[1]
    else:
        if len(times[0]) == 1 and (gap := first_gap(series)):
            raise InputError(
                f"The times jump from {labels[times[gap - 1]]} to {labels[times[gap]]}. Fill the "
                "gap, or name a column of episodes with --episode."
            )
        period = period or min(max(len(times) // 4, 2), 12)
        notes.append(f"Every {period} times are an episode; --period changes that.")
        names = [" ".join(map(_name, times[at - at % period])) for at in range(len(times))]
    episodes = defaultdict(list)
    for at, name in enumerate(names):
        episodes[name].append(at)
    lengths = Counter(map(len, episodes.values()))
    usual = max(lengths, key=lambda length: (length * lengths[length], length))
    if odd := [name for name, rows in episodes.items() if len(rows) != usual]:
        listed = ", ".join(odd[:8]) + (f" and {len(odd) - 8:,} more" if odd[8:] else "")
        notes.append(f"Left out {listed}, for not having {usual} times like the rest.")
    return {name: rows for name, rows in episodes.items() if len(rows) == usual}


def _name(part: Any) -> str:
    if isinstance(part, datetime):
        return part.isoformat(" ").removesuffix(" 00:00:00")
    return f"{part:.15g}" if isinstance(part, float) else str(part)
