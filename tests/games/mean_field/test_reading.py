import json
from datetime import datetime, timedelta

import numpy as np
import pytest

from hideseek.errors import InputError
from hideseek.games.mean_field import Columns, read_population

MONTHS = [datetime(year, month, 1) for year in (2020, 2021, 2022) for month in range(1, 13)]
STATES = ("Farming", "Retail", "Transport")
COUNTS = np.arange(108).reshape(36, 3) % 17 + 0.25
SHARES = (COUNTS / COUNTS.sum(1, keepdims=True)).reshape(3, 12, 3)


def wide(form="%Y-%m-%d"):
    rows = [[date.strftime(form), *map(str, row)] for date, row in zip(MONTHS, COUNTS, strict=True)]
    return [["date", *STATES], *rows]


def long():
    rows = [[date, *pair] for date, *row in wide()[1:] for pair in zip(STATES, row, strict=True)]
    return [["date", "industry", "count"], *rows]


def text(rows, separator=","):
    return "\n".join(map(separator.join, rows)) + "\n"


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


@pytest.fixture
def read(tmp_path):
    def read(content, **columns):
        path = tmp_path / ("a.csv" if isinstance(content, str) else "a.json")
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return read_population(path, Columns(**columns))

    return read


FORMS = {
    "wide": text(wide()),
    "long": text(long()),
    "transposed": text(zip(*wide(), strict=True)),
    "wide with decimal commas": text(wide(), ";").replace(".", ","),
    "long with decimal commas": text(long(), ";").replace(".", ","),
    "title, gaps and source": "\ufeffJobless\n\n"
    + text(long()).replace("\n", "\n,,\n")
    + "Source: us",
    "letter case": text(long()).replace("Retail", "RETAIL", 2).replace("count", "Count"),
    "unsorted": text([long()[0], *long()[:0:-1]]),
    "total and row numbers": text(
        [["", *wide()[0], "Total"], *([str(at), *row, "99"] for at, row in enumerate(wide()[1:]))]
    ),
    "year and month": text(wide("%Y,%B")).replace("date", "Year,Month"),
    "records": records(long()),
    "wrapped records": {"title": "Jobless", "data": records(wide())},
    "columns": {name: cells for name, *cells in zip(*wide(), strict=True)},
    "serial dates": text(
        [wide()[0]]
        + [
            [str((date - datetime(1899, 12, 30)).days), *row[1:]]
            for date, row in zip(MONTHS, wide()[1:], strict=True)
        ]
    ),
} | {
    form: text(wide(form))
    for form in (
        *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b-%y", "%B %Y", '"%b %d, %Y"', "%Y%m", "%YM%m"),
        "%Y-%m-%dT08:00:00.000Z",
    )
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_a_population_reads_the_same(read, form):
    population = read(FORMS[form])
    assert (population.states, population.episodes) == (STATES, ("2020", "2021", "2022"))
    np.testing.assert_allclose(population.shares, SHARES)


def test_an_incomplete_episode_is_left_out_with_a_note(read):
    population = read(text(wide()[:15] + wide()[16:]))
    assert population.episodes == ("2020", "2022")
    assert "Left out 2021" in population.notes[-1]


def test_hours_make_days_and_numbers_make_periods(read):
    hours = [datetime(2024, 3, 1) + timedelta(hours=6 * at) for at in range(12)]
    assert read("time,a,b\n" + "".join(f"{hour},1,2\n" for hour in hours)).shares.shape == (3, 4, 2)
    counted = read("step,a,b\n" + "".join(f"{at},{at},1\n" for at in range(12)), period=6)
    assert counted.shares[1, 4, 0] == pytest.approx(10 / 11)


def test_numbered_episodes_and_states_sort_as_numbers(read):
    rows = [
        f"{day},{hour},{zone},{zone}\n" for day in (10, 9) for hour in (0, 1) for zone in (10, 2)
    ]
    population = read("day,hour,zone,people\n" + "".join(rows))
    assert (population.episodes, population.states) == (("9", "10"), ("2", "10"))


def test_flags_settle_what_the_file_does_not(read):
    content = text([["date", "industry", "men", "women"], *([*row, "1"] for row in long()[1:])])
    with pytest.raises(InputError, match=r"\['men', 'women'\].*--value"):
        read(content)
    np.testing.assert_allclose(read(content, value="MEN").shares, SHARES)
    content = "date,a,b\n01/02/2024,1,3\n02/01/2024,1,1\n"
    with pytest.raises(InputError, match="two ways"):
        read(content, period=2)
    assert read(content, period=2, dates="day-first").shares[0, 0, 0] == 0.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text(wide()).replace(",3.25", "", 1), "'Transport' at 2020-02-01 is missing"),
        (text(wide()).replace("3.25", "3.25,7", 1), "5 cells, but there are 4 headings"),
        (text(wide()).replace("3.25", "NaN", 1), "'Farming' at 2020-02-01 is 'NaN'"),
        (text(long()).replace("3.25", "-3.25", 1), "is '-3.25'; it must be a number of at least 0"),
        (text(long()).replace("Retail", "Retial", 1), "'Retial' has a value at 1 of 36 times"),
        (text(wide() + wide()[-1:]), "appears twice at 2022-12-01"),
        (text(wide()[1:]), "no row of headings"),
        (text(wide()).replace("2020-03-01", "2020-13-41"), "'2020-13-41'"),
        ("t,a,b\n1,1,1\n2,0,0\n", "Every value at 2 is 0"),
        ("t,a,b\n1,1,1\n2,1,1\n5,1,1\n", "jump from 2 to 5"),
        ("a,b\n1,1\n", "--time"),
        ("t,a,b\n" + "1,1,1\n" * 200_001, "too large"),
        (text([["t", *(f"s{at}" for at in range(101))], ["1"] * 102]), "2 to 100 states"),
        ({"t": [1, 2], "a": [1]}, "differ in length"),
        ([1, 2], "list of records"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
