import csv
import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import toys

import hideseek
from hideseek import runs
from hideseek.cli.main import main
from hideseek.errors import InputError
from hideseek.training.league import best_response

MOVES = [[9.0, 0, 0], [0, 9.0, 0], [0, 0, 9.0], [0, 0, 9.0]]
"""The logits of four checkpoints: rock, paper, and scissors twice."""


def staged_run(folder, logits):
    learner = toys.learner("rock_paper_scissors", worlds=8)
    (folder / runs.CHECKPOINTS).mkdir(parents=True)
    for number, bias in enumerate(logits):
        learner.model.policies[0].head.bias.data = 3 * torch.tensor(bias)
        learner.checkpoint().save(runs.path_of(folder, runs.CHECKPOINTS, number))
    return folder


def test_the_matrix_mixture_and_cycles_of_a_known_game(tmp_path, capsys):
    main(["league", str(staged_run(tmp_path, MOVES)), "--episodes", "16", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert result["matrix"] == [[0, -1, 1, 1], [1, 0, -1, -1], [-1, 1, 0, 0], [-1, 1, 0, 0]]
    for mixture in result["nash"]["mixtures"].values():
        assert mixture == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=1e-4)
    assert result["cycles"] == [["update 0", f"update {at}", "update 1"] for at in (2, 3)]
    elo = result["ratings"]["elo"]["row"]
    assert elo[0] > elo[2] == pytest.approx(elo[3])
    main(["game", "solve", str(tmp_path / runs.LEAGUE_MATRIX), "--json"])
    solved = json.loads(capsys.readouterr().out)
    assert solved["row"] == pytest.approx(result["nash"]["mixtures"]["row"])


def test_error_bars_match_the_noise(tmp_path):
    result = hideseek.league(staged_run(tmp_path, [[0.0, 0, 0]]), "random", episodes=600)
    np.testing.assert_allclose(result["standard_errors"], (2 / 3 / 600) ** 0.5, rtol=0.1)
    assert result["cycles"] == []


def test_a_best_response_finds_what_the_pool_cannot_see(tmp_path, monkeypatch):
    """A pool of rocks is in equilibrium with itself, and loses every game to paper."""

    def briefly(*arguments, minutes, **settings):
        return hideseek.train(*arguments, episodes=1500, **settings | toys.SMALL | {"worlds": 64})

    monkeypatch.setattr(best_response, "train", briefly)
    result = hideseek.league(staged_run(tmp_path, MOVES[:1] * 2), best_response_minutes=1)
    assert result["nash"]["value"] == pytest.approx(0, abs=1e-6)
    assert result["best_response"]["gains"] == pytest.approx({"row": 1, "column": 1}, abs=0.1)
    assert result["best_response"]["nash_conv_at_least"] == pytest.approx(2, abs=0.2)


def test_an_unknown_player_is_identified_from_its_play(tmp_path):
    run = staged_run(tmp_path / "run", [[0.5, 0, 0], [0, 0.5, 0], [0, 0, 0.5]])
    similar = staged_run(tmp_path / "other", [[0.1, 0.4, 0]])
    for evidence in hideseek.identify(run, similar, episodes=50).values():
        assert evidence["posterior"]["update 1"] > 0.99
    # One move is weak evidence: by Bayes' rule, the posterior is the policy's own probabilities.
    rock = staged_run(tmp_path / "rock", MOVES[:1])
    belief = list(hideseek.identify(run, rock, episodes=1)["row"]["posterior"].values())
    assert belief == pytest.approx(torch.tensor([1.5, 0, 0]).softmax(0).tolist(), abs=0.02)


def test_a_league_joins_the_report_and_no_label_is_a_formula(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(run, "run")
    shutil.copy(runs.latest_checkpoint(run), "=1+1")
    main(["league", "run", "=1+1", "--checkpoints", "3", "--episodes", "4", "--plot", "a.png"])
    assert "hiders: Elo" in capsys.readouterr().out
    header, *rows = csv.reader((tmp_path / "run" / runs.LEAGUE_MATRIX).open())
    assert (
        header[1:]
        == [row[0] for row in rows]
        == ["update 0", "update 2", "update 3", "player =1+1"]
    )
    assert rows[2][1:] == rows[3][1:]  # The same policy, on the same layouts.
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    shutil.rmtree(tmp_path / "run" / runs.REPLAYS)
    main(["report", "run"])
    assert "Cross-play matrix" in (tmp_path / "run" / runs.REPORT).read_text()


def test_a_league_needs_two_teams(tmp_path):
    hideseek.train("CartPole-v1", tmp_path, minutes=0, **toys.SMALL)
    with pytest.raises(InputError, match="needs two teams"):
        hideseek.league(tmp_path)


def test_mixtures_of_past_selves_are_far_less_exploitable_than_the_newest_self():
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "rock_paper_scissors.py"))
    flags = SimpleNamespace(updates=250, rock_payoff=2.0, keep_weights=False)
    plain, *pooled = (example["measure"](method, 0, flags) for method in example["METHODS"])
    assert max(pooled) < plain / 2
