import json
import shlex
from pathlib import Path

import outsiders
import pytest
from toys import SMALL

import hideseek
from hideseek.cli.main import main
from hideseek.envs import registry
from hideseek.errors import InputError

EXAMPLES = Path(__file__).parent.parent / "examples"
WITH_COMMANDS = [
    path for path in sorted(EXAMPLES.glob("*.py")) if "\nhideseek " in path.read_text()
]
HILL = (EXAMPLES / "king_of_the_hill.py").read_text()


@pytest.mark.parametrize("example", WITH_COMMANDS, ids=lambda path: path.stem)
def test_the_commands_in_each_example_work(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    brief = {"train": "--minutes 0 --worlds 8 --no-compile", "watch": "--save a.png"}
    lines = [line for line in example.read_text().splitlines() if line.startswith("hideseek ")]
    for _, command, *words in map(shlex.split, lines):
        main([command, *words, *brief.get(command, "").split()])
    (metrics,) = tmp_path.glob("runs/*/metrics.jsonl")
    assert json.loads(metrics.read_text())["kl"] > 0
    assert (tmp_path / "a.png").exists() or "standard error" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "mistake", "reason"),
    [
        ("    blue_lead = 0", "    blue_lead = game.hil", "hil"),
        ("    blue_lead = 0", "    blue_lead = world.bodies[99].x", "IndexError"),
        ("    arena.add_outer_walls(world)", "    arena.add_outer_wals(world)", "add_outer_wals"),
        (
            "    blue_lead = 0",
            "    blue_lead = len([a for a in range(3)] + [1])",
            "cannot be compiled",
        ),
        ("    blue_lead = 0", "    blue_lead = game.typo if world.info.step > 5 else 0", "typo"),
        ("        steps=60,", "        steps=sixty,", "NameError"),
    ],
    ids=["field", "index", "function", "list", "branch-not-yet-taken", "factory"],
)
def test_a_mistake_in_a_scenario_points_at_its_line(tmp_path, line, mistake, reason):
    path = tmp_path / "game.py"
    path.write_text(HILL.replace(line, mistake))
    with pytest.raises(InputError) as error:
        hideseek.evaluate("random", env=f"{path}:king_of_the_hill", episodes=1)
    message = str(error.value)
    assert f"game.py:{HILL.splitlines().index(line) + 1} (`{mistake.strip()}`)" in message
    assert reason in message
    assert len(message.replace(str(tmp_path), "")) < 450
    assert "\n" not in message


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nowhere.py:game", "There is no file"),
        ("nowhere:game", "No module named 'nowhere'"),
        ("outsiders:Prty", "no attribute 'Prty'"),
        ("outsiders:SCOUT_SEES", "must be a function or class"),
        ("os:getcwd", "must return a Scenario"),
    ],
)
def test_a_bad_reference_is_named(name, message):
    with pytest.raises(InputError, match=message):
        hideseek.batch_env(name)


def test_a_registered_closure_reaches_worker_processes():
    hideseek.register("closure", lambda flaw="none": outsiders.Flawed(flaw))
    env = hideseek.batch_env("closure", 4, processes=2)
    assert env.reset(0).present.shape == (4, 1)
    env.close()


def test_a_package_entry_point_is_listed_and_takes_options(tmp_path, monkeypatch):
    info = tmp_path / "games-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: games\nVersion: 1")
    (info / "entry_points.txt").write_text("[hideseek.envs]\nflawed = outsiders:Flawed")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_factories", registry._factories.__wrapped__)
    assert "flawed" in registry.names()
    assert registry.resolve_options("flawed", {}) == {"flaw": "none"}
    with pytest.raises(InputError, match="did you mean 'flaw'"):
        hideseek.batch_env("flawed", flaws="x")


@pytest.mark.parametrize(
    ("env", "network"),
    [
        ("outsiders:Flawed", {}),
        ("quadrant", {"encoder": f"{EXAMPLES / 'own_network.py'}:MaxPooling"}),
    ],
    ids=["environment", "network"],
)
def test_a_plug_in_in_a_checkpoint_runs_only_for_its_trainer_or_on_trust(
    env, network, tmp_path, monkeypatch
):
    run = hideseek.train(env, tmp_path / "run", minutes=0, network=network, **SMALL).folder
    mine = hideseek.evaluate(run, episodes=2)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another user"))
    for use in (hideseek.evaluate, hideseek.resume):
        with pytest.raises(InputError, match="add --trust"):
            use(run)
    assert hideseek.evaluate(run, episodes=2, trust=True) == mine
