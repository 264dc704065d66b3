"""Reading a game's payoffs from CSV files, with or without labels."""

import re
from collections.abc import Callable
from itertools import chain, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hideseek.errors import InputError
from hideseek.games.matrix import as_pair
from hideseek.games.tables import number_reader, read_rows

Labels = Literal["auto", "none", "rows", "columns", "both"]
LEAGUE = "league.csv"
MOST_ACTIONS = 1000

_BROKEN_NUMBER = re.compile(
    r"[+-]?(nan|inf|infinity)|n/?a|null|#.*[!?]|#n/a|[\W\d]*", re.IGNORECASE
)
_MAYBE_A_PAIR = re.compile(r"\(?(0|-?[1-9]\d*),(0|[1-9]\d?)\)?")
_SUMMARY = re.compile(r"(grand )?totals?|sum|average", re.IGNORECASE)


class Game(NamedTuple):
    row_payoffs: NDArray
    """[row, column]."""
    column_payoffs: NDArray
    """[row, column]."""
    row_labels: list[str]
    column_labels: list[str]


class Table(NamedTuple):
    payoffs: NDArray
    row_labels: list[str] | None
    column_labels: list[str] | None


def read_game(
    path: Path | str, column_path: Path | str | None = None, labels: Labels = "auto"
) -> Game:
    """Read a zero-sum game from one file, or each player's payoffs from their own.

    In both files a row is an action of the row player. Where both have labels, they are matched.
    """
    first = read_table(Path(path), labels, alone=column_path is None)
    second = None if column_path is None else read_table(Path(column_path), labels)
    other = None if second is None else second.payoffs
    names = []
    for axis, own in enumerate(first[1:]):
        theirs = None if second is None else second[1:][axis]
        if other is not None and own and theirs and own != theirs:
            if sorted(own) != sorted(theirs) or len(set(own)) < len(own):
                raise InputError(
                    f"The {('row', 'column')[axis]} labels differ: {path} has {own[:8]} and "
                    f"{column_path} has {theirs[:8]}. In both, rows are the row player's actions."
                )
            other = other.take([theirs.index(name) for name in own], axis)
        names.append(own or theirs or [str(at) for at in range(first.payoffs.shape[axis])])
    return Game(*as_pair(first.payoffs, other), *names)


def read_table(path: Path, labels: Labels = "auto", alone: bool = False) -> Table:
    """Read one matrix, or a run folder's league matrix.

    Args:
        alone: no second file is given, so its writer may have put both payoffs in each cell.
    """
    if path.is_dir():
        if not (path / LEAGUE).is_file():
            raise InputError(f"{path} has no {LEAGUE}; run `hideseek league {path}` first.")
        path = path / LEAGUE
    rows = read_rows(path)
    try:
        return _table(rows, labels, alone)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _table(rows: list[list[str]], labels: Labels, alone: bool) -> Table:
    rows = _without_margin([row for row in rows if not _is_comment(row)])
    if len(rows) > MOST_ACTIONS + 20 or max(map(len, rows), default=0) > MOST_ACTIONS + 1:
        raise InputError(f"The game is too large: the limit is {MOST_ACTIONS:,} actions a player.")
    number = _with_fractions(number_reader(chain.from_iterable(rows)))

    def is_word(cell: str) -> bool:
        return number(cell) is None and not _BROKEN_NUMBER.fullmatch(cell)

    start = next(
        (at for at, row in enumerate(rows) if not all(map(is_word, filter(None, row)))), len(rows)
    )
    above, body = rows[:start], rows[start:]
    if not body:
        raise InputError("It has no numbers. Each cell must hold one payoff, such as -1.5.")
    header = _header(above, max(map(len, body[:2])))
    if labels == "auto":
        labels = _find_labels(header, body, number, is_word)
    if labels in ("columns", "both") and header is None:
        header, *body = body
    named = labels in ("rows", "both")
    width = max(map(len, body), default=0) - named
    if width < 1:
        raise InputError("It has labels but no payoffs.")
    payoffs = np.array([_numbers(row, at, named, width, number) for at, row in enumerate(body)])
    if header is not None and len(header) not in (width, width + named):
        raise InputError(
            f"The header has {len(header)} cells, but the rows have {width + named}; look for a "
            "missing column, or for decimal commas that are not in quotes."
        )
    if alone and all(_MAYBE_A_PAIR.fullmatch(cell) for row in body for cell in row[named:]):
        raise InputError(
            f"Every cell, such as {body[0][named]!r}, could be one payoff or a pair; write "
            "decimals with a point, or give each player's payoffs in a file of their own."
        )
    table = Table(payoffs, [row[0] for row in body] if named else None, header and header[-width:])
    for names in table[1:]:
        if names and _SUMMARY.fullmatch(names[-1]):
            raise InputError(f"{names[-1]!r} looks like a summary, not an action; remove it.")
    return table


def _is_comment(row: list[str]) -> bool:
    """Where spaces separate cells, a comment arrives as words. A lone # may also be a corner."""
    if row[0] == "#":
        return not any(character.isdigit() for character in "".join(row))
    return len(row) == 1 and row[0].startswith("# ")


def _without_margin(rows: list[list[str]]) -> list[list[str]]:
    """Drop the empty columns left of the table. A title may stand further left."""
    indents = [(next(at for at, cell in enumerate(row) if cell), row) for row in rows]
    margin = min((indent for indent, row in indents if len(row) > indent + 1), default=MOST_ACTIONS)
    return [row[min(indent, margin) :] for indent, row in indents]


def _header(above: list[list[str]], width: int) -> list[str] | None:
    """Tell column labels from titles, among the rows of words that come before any number."""
    wide = [row for row in above if len(row) > 1]
    if above and len(above[-1]) == 1 and wide and len(wide[-1]) == width:
        raise InputError(f"The row {above[-1][0]!r} has no payoffs.")
    return above[-1] if above and (len(above[-1]) > 1 or width == 1) else None


def _find_labels(
    header: list[str] | None,
    body: list[list[str]],
    number: Callable[[str], float | None],
    is_word: Callable[[str], bool],
) -> Labels:
    """Decide which edges hold labels. Labels may be numbers, so this can be ambiguous."""

    def could_be_labels(cells: list[str]) -> bool:
        values = [number(cell) for cell in cells]
        whole = [value for value in values if value is not None and value >= 0 and value % 1 == 0]
        return len(whole) == len(values) > 1 and all(a < b for a, b in pairwise(whole))

    def is_corner(cell: str) -> bool:
        return not cell or (is_word(cell) and bool(re.search(r"[\\/]", cell)))

    def counts(cells: list[str]) -> bool:
        return any(cells == [str(at + base) for at in range(len(cells))] for base in (0, 1))

    top, side = body[0], [row[0] for row in body]
    height, width = len(body), len(top)
    if header is not None:
        if all(map(is_word, side)) or is_corner(header[0]) or len(header) == width - 1 > 0:
            # Unquoted decimal commas also make rows longer than their header.
            if len(header) == width or all(map(is_word, side)) or counts(side):
                return "both"
        elif could_be_labels(side) and (height == width - 1 or (height > 2 and counts(side))):
            raise _ambiguous("first column", "both", "columns")
        return "columns"
    if height > 1 and all(map(is_word, side[1:])):
        if is_corner(top[0]):
            return "both"
        if is_word(top[0]) and could_be_labels(top[1:]) and height == width:
            raise _ambiguous("first row", "both", "rows")
        return "rows" if is_word(top[0]) else "none"
    if is_corner(top[0]) and height > 1 and any(map(is_word, top[1:])):
        return "both"
    if is_word(top[0]) or not top[0]:
        if could_be_labels(top[1:]) and could_be_labels(side[1:]):
            if top[0] or top[1:] == side[1:] or (counts(top[1:]) and counts(side[1:])):
                return "both"
            raise _ambiguous("first row and column", "both", "none")
        return "rows" if height == 1 and top[0] else "none"
    if counts(top) and height == width + 1 > 2:
        raise _ambiguous("first row", "columns", "none")
    if counts(side) and width == height + 1 > 3:
        raise _ambiguous("first column", "rows", "none")
    return "none"


def _ambiguous(edge: str, if_labels: Labels, if_payoffs: Labels) -> InputError:
    return InputError(
        f"The {edge} could hold labels or payoffs; pass --labels {if_labels} if labels, or "
        f"--labels {if_payoffs} if payoffs."
    )


def _with_fractions(number: Callable[[str], float | None]) -> Callable[[str], float | None]:
    def read(cell: str) -> float | None:
        if "/" not in cell:
            return number(cell)
        parts = re.fullmatch(r"([+-]?\d{1,15}) ?/ ?([1-9]\d{0,14})", cell)
        return int(parts[1]) / int(parts[2]) if parts else None

    return read


def _numbers(
    row: list[str], at: int, named: bool, width: int, number: Callable[[str], float | None]
) -> list[float]:
    where = f"Row {at + 1} of the payoffs" + (f" ({row[0]!r})" if named else "")
    values = []
    for column, cell in enumerate(row[named:], 1):
        if (value := number(cell)) is None:
            pair = re.fullmatch(r"\(?-?[\d.]+ ?[,;] ?-?[\d.]+\)?", cell)
            hint = "; give each player's payoffs in a file of their own" if pair else ""
            what = f"{cell[:40]!r}, which is not a finite number," if cell else "an empty cell"
            raise InputError(f"{where} has {what} in column {column}{hint}.")
        values.append(value)
    if not values:
        raise InputError(f"{where} has no numbers; remove any note below the table.")
    if len(values) != width:
        raise InputError(
            f"{where} has {len(values)} where the longest has {width}; all rows must have the same "
            "length."
        )
    return values
