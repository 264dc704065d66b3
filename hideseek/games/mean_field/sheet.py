"""Turning a CSV or JSON file into named columns of text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from hideseek.errors import InputError
from hideseek.games.mean_field.description import read_data
from hideseek.games.mean_field.times import looks_like_date
from hideseek.games.tables import number_reader, read_rows

MAX_ROWS, MAX_COLUMNS = 200_000, 2000
TOTAL = re.compile(r"(grand )?totals?|sum|all", re.IGNORECASE)


class Sheet(NamedTuple):
    columns: dict[str, list[str]]
    """Cells by heading. A missing cell is empty."""
    number: Callable[[str], float | None]


def plain(name: str) -> str:
    """Return a name without the differences that people do not mean."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def read_sheet(path: Path) -> Sheet:
    is_json = path.suffix.lower() == ".json"
    rows = _json_rows(read_data(path), path) if is_json else read_rows(path)
    if len(rows) > MAX_ROWS or max(map(len, rows)) > MAX_COLUMNS:
        raise InputError(
            f"{path} is too large: it may have {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns."
        )
    header, *body = rows if is_json else _without_titles(rows)
    if not body or len(header) < 2:
        raise InputError(f"{path} needs a row of headings, then rows of at least two cells.")
    for row in body:
        if len(row) > len(header):
            raise InputError(
                f"The row that starts {', '.join(row[:3])[:80]!r} has {len(row)} cells, but there "
                f"are {len(header)} headings."
            )
        row += [""] * (len(header) - len(row))
    number = number_reader(chain.from_iterable(body))
    if not is_json and header[0] and (looks_like_date(header[0]) or number(header[0]) is not None):
        raise InputError(f"{path} has no row of headings; add one that names each column.")
    columns = [(name, list(cells)) for name, *cells in zip(header, *body, strict=True)]
    columns = [(name, cells) for name, cells in columns if name or any(cells)]
    for name, count in Counter(plain(name) for name, _ in columns).items():
        if count > 1:
            raise InputError(f"{count} columns are headed {name!r}; give each its own name.")
    return Sheet(dict(columns), number)


def _without_titles(rows: list[list[str]]) -> list[list[str]]:
    """Drop narrower rows above the table, and notes, totals and repeated headings below."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    width = max(widths, key=lambda each: (widths[each], each), default=1)
    header, *body = rows[next(at for at, row in enumerate(rows) if len(row) >= width) :]
    while body and len(body[-1]) == 1 and re.search(r"[^\W\d]{3}", body[-1][0]):
        if looks_like_date(body[-1][0]):
            break
        body.pop()
    return [header, *(row for row in body if row != header and not TOTAL.fullmatch(row[0]))]


def _json_rows(data: Any, path: Path) -> list[list[str]]:
    """Accept a list of records, a list of rows, or a list for each column, perhaps under a key."""
    if isinstance(data, dict):
        lists = {key: value for key, value in data.items() if isinstance(value, list) and value}
        tables = [value for value in lists.values() if isinstance(value[0], dict | list)]
        if len(tables) == 1:
            data = [lists["columns"], *tables[0]] if "columns" in lists else tables[0]
        elif len({len(value) for value in lists.values()}) > 1:
            raise InputError(f"The lists in {path} differ in length.")
        else:
            data = [list(lists), *map(list, zip(*lists.values(), strict=True))]
    if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
        keys = list(dict.fromkeys(chain.from_iterable(data)))
        if len(keys) * len(data) > 20 * MAX_ROWS:
            raise InputError(f"{path} is too large: {len(data):,} records of {len(keys):,} keys.")
        data = [keys, *([row.get(key) for key in keys] for row in data)]
    if not (isinstance(data, list) and data and all(isinstance(row, list) for row in data)):
        raise InputError(f"{path} must hold a list of records, or a list for each column.")
    return [["" if cell is None else str(cell).strip() for cell in row] for row in data]
