import json
import subprocess
import sys

import pytest
from PIL import Image

from hideseek import runs
from hideseek.cli.main import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / runs.LEAGUE_MATRIX).write_text(",update 0,$x^$\nupdate 0,3,-1\nupdate 120,-2,1\n")
    (tmp_path / "row.csv").write_text("0;7\n2;6\n")
    (tmp_path / "column.csv").write_text("0,2\n7,6\n")


def answer(capsys, line):
    main(["game", *line.split(), "--json"])
    return json.loads(capsys.readouterr().out)


def test_a_run_folder_is_solved_as_zero_sum(capsys):
    result = answer(capsys, "solve . --plot a.png")
    found = [*result["row"], *result["column"], result["value"]]
    assert found == pytest.approx([3 / 7, 4 / 7, 2 / 7, 5 / 7, 1 / 7])
    assert result["row_labels"] == ["update 0", "update 120"]
    with Image.open("a.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 100


def test_two_files_give_every_equilibrium(capsys):
    result = answer(capsys, "solve row.csv column.csv")
    dares = [each[seat][0] for each in result["equilibria"] for seat in ("row", "column")]
    assert dares == pytest.approx([1, 0, 0, 1, 1 / 3, 1 / 3])
    assert result["correlated"]["payoffs"] == pytest.approx([5.25, 5.25])


def test_fictitious_play_finds_the_equilibrium(capsys, tmp_path):
    result = answer(capsys, "learn league.csv --row-prior 1 0 --prior-weight 3 --plot b.svg")
    assert result["row"] == pytest.approx([3 / 7, 4 / 7], abs=0.02)
    assert "Joint play" in (tmp_path / "b.svg").read_text()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("solve league.csv", "worth 0.142857"),
        ("solve row.csv column.csv", "paying 5.25 and 5.25"),
        ("learn row.csv column.csv --learner calibrated --rounds 50", "row_brier_score"),
        ("learn row.csv column.csv --learner rational --rounds 20", "believed of the row player"),
    ],
)
def test_results_are_shown_in_words(capsys, line, expected):
    main(["game", *line.split()])
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("slove row.csv", "did you mean 'solve'"),
        ("solve none.csv", "no file none.csv"),
        ("solve ..", "has no league.csv"),
        ("solve row.csv --plot a.txt", "must end in"),
        ("learn row.csv --rounds 0", "rounds must be"),
        ("learn row.csv --seed -1", "seed must be"),
    ],
)
def test_a_failure_is_one_sentence_and_no_json(capsys, line, cause):
    with pytest.raises(SystemExit, match=cause):
        answer(capsys, line)
    assert not capsys.readouterr().out


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "hideseek", "game", "learn", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert "--learner" in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "tyro" in loaded
    assert not loaded & {"torch", "scipy", "numba"}
