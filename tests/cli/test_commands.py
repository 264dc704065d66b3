import json
import subprocess
import sys

import pytest
import torch
from PIL import Image

from hideseek import runs
from hideseek.cli.main import main


def command(*words):
    main([str(word) for word in words])


def test_envs_lists_options(capsys):
    command("envs")
    assert "hiders=2 seekers=2 boxes=2" in capsys.readouterr().out


def test_flags_override_the_file_even_at_their_default_values(tmp_path, capsys):
    (tmp_path / "a.toml").write_text(
        "seed = 4\nworlds = 4\n[ppo]\nepochs = 3\n[options]\nsteps = 5"
    )
    flags = "--minutes 0 --no-compile --ppo.epochs=1 --network.memory-size 8 --option boxes=1"
    command(
        "train",
        "quadrant",
        "--out",
        tmp_path / "run",
        "--config",
        tmp_path / "a.toml",
        *flags.split(),
    )
    config = json.loads((tmp_path / "run" / runs.CONFIG).read_text())
    assert (config["seed"], config["ppo"]["epochs"], config["network"]["memory_size"]) == (4, 1, 8)
    assert (config["options"]["steps"], config["options"]["boxes"], config["compile"]) == (
        5,
        1,
        False,
    )
    output = capsys.readouterr()
    assert "4 episodes" in output.err
    assert "\x1b" not in output.err
    assert output.out == ""


def test_eval_prints_one_json_object(run, capsys):
    command("eval", run, "scripted", "--episodes", 20, "--json")
    result = json.loads(capsys.readouterr().out)
    assert result["episodes"] == 20
    assert result["returns"]["seekers"] == -result["returns"]["hiders"] > 0
    assert result["stats"].keys() == result["standard_errors"]["stats"].keys()


def test_what_a_plug_in_prints_stays_out_of_the_json(capsys):
    command(
        "eval", "random", "--env=outsiders:Flawed", "--option=flaw=chatty", "--episodes=1", "--json"
    )
    output = capsys.readouterr()
    assert json.loads(output.out)["stats"] == {"episode_steps": 10}
    assert "stepping" in output.err


def test_check_fails_with_advice_or_passes_with_a_speed(capsys):
    with pytest.raises(SystemExit, match="failed the check of its finiteness"):
        command("check", "outsiders:Flawed", "--option=flaw=nan")
    assert "division by zero" in capsys.readouterr().out
    command("check", "toy", "--option=ragged=true", "--option=masked=true")
    assert "world-steps/s" in capsys.readouterr().out


@pytest.mark.parametrize("what", ["sim", "train"])
def test_bench_prints_one_json_object(what, capsys):
    command("bench", what, "quadrant", "--worlds=8", "--seconds=0", "--no-compile", "--json")
    result = json.loads(capsys.readouterr().out)
    assert result["world_steps_per_second"] * result["seconds"] == pytest.approx(8 * 80)


def test_watch_takes_a_run_a_replay_a_checkpoint_or_two_players(run, tmp_path):
    sources = [
        [run],
        [runs.numbered(run, runs.REPLAYS)[3]],
        [runs.latest_checkpoint(run)],
        ["random", run],
    ]
    pictures = []
    for source in sources:
        command("watch", *source, "--save", tmp_path / "a.png", "--width", 160)
        pictures.append(Image.open(tmp_path / "a.png").tobytes())
    assert pictures[0] == pictures[1]
    assert len(set(pictures)) == 3


def test_with_no_display_a_video_is_saved_instead(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    monkeypatch.setattr("pygame.display.get_driver", lambda: "offscreen")
    (tmp_path / "episode-1.mp4").write_text("mine")
    command("watch", run, "--width", 160)
    assert "No window can open" in capsys.readouterr().err
    assert (tmp_path / "episode-1.mp4").read_text() == "mine"
    assert (tmp_path / "episode-2.mp4").stat().st_size > 1000


def test_eval_can_take_tools_away(capsys):
    results = []
    for without in ([], ["--without", "locks"], ["--without", "boxes", "ramps"]):
        command("eval", "random", "--env", "full", "--episodes", 8, "--json", *without)
        stats = json.loads(capsys.readouterr().out)["stats"]
        results.append([stats[name] > 0 for name in ("boxes_locked", "box_moved", "ramp_moved")])
    assert results == [[True] * 3, [False, True, True], [False] * 3]


@pytest.mark.parametrize(
    "words", [["--help"], ["train", "--help"], ["watch", "RUN", "--save", "a.png"]]
)
def test_help_and_stored_replays_do_not_load_torch(run, tmp_path, words):
    script = "import sys; from hideseek.cli.main import main\ntry: main()\n"
    script += "finally: assert 'torch' not in sys.modules"
    words = [str(run) if word == "RUN" else word for word in words]
    assert subprocess.check_output([sys.executable, "-c", script, *words], cwd=tmp_path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "did you mean 'train'"),
        ("train quadrnt --out new", "did you mean 'quadrant'"),
        ("train quadrant", "Give ENV and --out"),
        ("train quadrant --out new --option boxs=3", "Unknown quadrant option 'boxs'"),
        ("train quadrant --out new --option boxes=two", "boxes = 'two'"),
        ("train quadrant --out new --option boxes", "KEY=VALUE"),
        ("train quadrant --out new --option boxes=40", "no room for all the boxes"),
        ("train quadrant --out new --option hiders=0", "hiders must be at least 1"),
        ("train quadrant --out new --preset huge", "Unknown preset 'huge'"),
        ("train quadrant --out new --config none.toml", "Cannot read none.toml"),
        ("train quadrant --out new --worlds 50000000", "GB free; use fewer worlds"),
        ("train quadrant --out new --minutes 1 --episodes 1", "not both"),
        ("train quadrant --out new --minutes -1", "minutes must be"),
        ("train quadrant --out new --threads 9999", "usable cores"),
        ("train quadrant --out new --device tpu", "device must be"),
        pytest.param(
            "train quadrant --out new --device cuda",
            "finds no such GPU",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="needs a host with no GPU"),
        ),
        ("train quadrant --out RUN", "already exists"),
        ("train --resume new", "not a run folder"),
        ("train --resume RUN --seed 9", "seed cannot change"),
        ("train --resume RUN --ppo.muon-rate 0", "muon_rate cannot change"),
        ("eval nobody", "no run folder or checkpoint at nobody"),
        ("eval random random random", "one for each of hiders, seekers"),
        ("eval", "one for each of hiders, seekers"),
        ("eval random --episodes 0", "episodes must be at least 1"),
        ("watch RUN --save a.avi", "must end in .mp4, .gif or .png"),
        ("watch RUN --save new/a.png", "no folder"),
        ("watch RUN --save a.png --step 81", "step must be from 0 to 80"),
        ("watch none.npz --save a.png", "There is no replay at"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_nothing(run, tmp_path, monkeypatch, line, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        command(*(run if word == "RUN" else word for word in line.split()))
    assert message in stop.value.code
    assert "\n" not in stop.value.code
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("flag", "message"), [("--wrlds=3", "--wrlds"), ("--worlds=0", "from 1")])
def test_a_bad_flag_is_named(capsys, flag, message):
    with pytest.raises(SystemExit, match="2"):
        command("train", "quadrant", flag)
    assert message in capsys.readouterr().err
