import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hideseek.cli.main import main

PAGE = (Path(__file__).parents[2] / "docs" / "mean-field.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("roads.toml").write_text(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    rows = [f"{day},{hour},{1 + hour},1\n" for day in range(4) for hour in range(3)]
    Path("days.csv").write_text("day,hour,a,b\n" + "".join(rows))


def test_the_documented_game_has_the_documented_answers(capsys):
    main(["crowd", "solve", "roads.toml", "--planner", "exact", "--json", "--plot", "a.png"])
    result = json.loads(capsys.readouterr().out)
    assert result["converged"]
    assert result["shares"][-1] == pytest.approx([0.8, 0.2], abs=1e-4)
    assert result["planner"]["exploitability"] == pytest.approx(0.24, abs=1e-4)
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_the_table_warns_of_no_convergence(capsys):
    main(["crowd", "solve", "roads.toml", "--iterations", "1"])
    assert "did not converge" in capsys.readouterr().out


def test_a_fit_prints_one_object_with_every_baseline(capsys):
    main(["crowd", "fit", "days.csv", "--rounds", "30", "--json"])
    result = json.loads(capsys.readouterr().out)
    errors = {name: each["last_step"] for name, each in result["divergence"].items()}
    assert (result["held_out"], result["moves"]) == (["3"], "imputed")
    assert errors["no_change"] == pytest.approx(0.033822, abs=1e-6)  # (1/2, 1/2) from (3/4, 1/4).
    assert max(errors["mean_field"], errors["var"], errors["rnn"]) < errors["no_change"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("slove roads.toml", "did you mean 'solve'"),
        ("solve days.csv", "not valid JSON"),
        ("solve absent.toml", "no file"),
        ("solve roads.toml --plot a.txt", "must end in"),
        ("fit days.csv --held-out 3", "1 to 2 can be held out"),
        ("fit days.csv --grid 4", "--grid does not apply"),
        ("fit days.csv --time huor", "did you mean 'hour'"),
        ("fit .", "not a run folder"),
    ],
)
def test_a_mistake_gets_a_sentence(words, cause):
    with pytest.raises(SystemExit, match=cause):
        main(["crowd", *words.split()])


def test_help_and_solving_load_neither_torch_nor_scipy():
    script = """
import contextlib, sys
from hideseek.cli.main import main
for words in ("--help", "fit --help", "solve --help", "solve roads.toml"):
    with contextlib.suppress(SystemExit):
        main(["crowd", *words.split()])
assert not {"torch", "scipy"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "mean return" in done.stdout
