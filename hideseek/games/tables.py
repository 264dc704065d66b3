"""Reading a table of numbers as people and spreadsheets save it."""

import codecs
import csv
import io
import math
import re
from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path

from hideseek.errors import InputError

MOST_BYTES = 32 * 2**20
SEPARATORS = (",", ";", "\t", "|", " ")
"""The earlier wins a tie, so `1,5` on every line is two columns."""

_CURRENCY = "[$€£¥]"
_SIGNS = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_FORMS = {
    decimal: re.compile(
        rf"(?P<sign>[+-]?)(?:{_CURRENCY} ?(?P<late_sign>-?))?(?={re.escape(decimal)}?\d)"
        rf"(?P<whole>[1-9]\d{{0,2}}(?P<mark>[{thousands} '])\d{{3}}(?:(?P=mark)\d{{3}})*|\d*)"
        rf"(?:{re.escape(decimal)}(?P<part>\d*))?(?P<power>[eE][+-]?\d{{1,4}})?"
        rf"(?: ?(?P<unit>%|{_CURRENCY}))?"
    )
    for decimal, thousands in ((".", ","), (",", "."))
}


def read_rows(path: Path) -> list[list[str]]:
    """Return the stripped cells of each row that is not empty, without trailing empty cells."""
    text = _read_text(path)
    try:
        if hint := re.match(r'"?sep=(.)"?\s*[\r\n]', text):  # Excel's way to name the separator.
            separator, text = hint[1], text[hint.end() :]
        else:
            separator = max(SEPARATORS, key=lambda each: _share_of_numbers(text[:200_000], each))
        rows = list(_split(text, separator))
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as CSV: {error}.") from None
    if not rows:
        raise InputError(f"{path} is empty.")
    if separator in ";\t":
        _refuse_doubtful_points(list(chain.from_iterable(rows)), separator)
    return rows


def number_reader(cells: Iterable[str]) -> Callable[[str], float | None]:
    """Return a function that reads a cell as a finite number, or gives None.

    All the `cells` together decide whether a comma marks decimals or thousands.
    """
    cells = list(cells)
    decimal = "."
    if any("," in cell for cell in cells):
        point, comma, doubtful = _evidence(cells)
        if point and comma:
            raise InputError(
                f"The numbers mix decimal points, as in {point!r}, with decimal commas, as in "
                f"{comma!r}; use one of them throughout."
            )
        if comma:
            decimal = ","
        elif not point and (doubts := [cell for cell in doubtful if "," in cell]):
            raise _ambiguous(doubts[0])
    return lambda cell: _number(cell, decimal)


def _read_text(path: Path) -> str:
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    with path.open("rb") as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise InputError(f"{path} is too large: a table may have up to {MOST_BYTES >> 20} MB.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive; save the sheet as CSV.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # What Excel writes on Western Windows.
    if "\0" in text:
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8 CSV.")
    return text.removesuffix("\x1a")


def _split(text: str, separator: str) -> Iterable[list[str]]:
    for row in csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
    ):
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield cells


def _share_of_numbers(text: str, separator: str) -> float:
    """Score a separator. `csv.Sniffer` is misled by decimal commas and by titles."""
    if separator not in text:
        return -1.0
    try:
        cells = list(islice(filter(None, chain.from_iterable(_split(text, separator))), 5000))
    except csv.Error:
        return -1.0
    numbers = sum(any(_number(cell, decimal) is not None for decimal in ".,") for cell in cells)
    # Another separator left inside a cell tells against this one.
    numbers -= sum(";" in cell or "\t" in cell for cell in cells)
    # Spaces also part the words of labels, so they must win clearly.
    return numbers / max(len(cells), 1) * (0.75 if separator == " " else 1.0)


def _number(cell: str, decimal: str) -> float | None:
    if decimal == "." and "_" not in cell:
        try:
            value = float(cell)
            return value if math.isfinite(value) else None
        except ValueError:
            pass
    cell = cell.strip().translate(_SIGNS)
    owed = cell.startswith("(") and cell.endswith(")")  # An accountant's minus sign.
    found = _FORMS[decimal].fullmatch(cell[1:-1] if owed else cell)
    if not found or (signs := owed + bool(found["sign"]) + bool(found["late_sign"])) > 1:
        return None
    whole = found["whole"].replace(found["mark"] or " ", "")
    value = float(f"{whole or 0}.{found['part'] or 0}{found['power'] or ''}")
    value /= 100 if found["unit"] == "%" else 1
    if not math.isfinite(value):
        return None
    return -value if signs and found["sign"] != "+" else value


def _evidence(cells: list[str]) -> tuple[str | None, str | None, list[str]]:
    """Return a cell that needs a decimal point, one that needs a comma, and those that fit both."""
    point, comma, doubtful = None, None, []
    for cell in dict.fromkeys(cells):
        if "," in cell or "." in cell:
            with_point, with_comma = _number(cell, "."), _number(cell, ",")
            if with_point is not None and with_comma is not None:
                doubtful.append(cell)
            elif with_point is not None:
                point = point or cell
            elif with_comma is not None:
                comma = comma or cell
    return point, comma, doubtful


def _refuse_doubtful_points(cells: list[str], separator: str) -> None:
    """Where spreadsheets separate by semicolons, 1.234 is over a thousand."""
    point, comma, doubtful = _evidence(cells)
    if doubtful and not point and not comma:
        # With tabs, three decimals on every number is a program's format, not a locale's.
        whole = (re.fullmatch(r"-?\d+", cell) for cell in cells)
        if separator == ";" or any(whole):
            raise _ambiguous(doubtful[0])


def _ambiguous(cell: str) -> InputError:
    return InputError(
        f"{cell!r} could mean {_number(cell, '.'):g} or {_number(cell, ','):g}, and no other "
        "number in the file says which; drop the thousands separators, or add a fourth decimal."
    )
