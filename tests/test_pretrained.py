"""The bundled checkpoints still show their stages on today's engine, on layouts new to them."""

import imageio_ffmpeg
import pytest

import hideseek
from hideseek import runs
from hideseek.cli.main import main
from hideseek.errors import InputError

BUNDLE = runs.PRETRAINED / "quadrant"


def play(*players, **options):
    return hideseek.evaluate(*players, episodes=300, seed=10**6, options=options)


def test_each_stage_shows():
    assert play("random", "pretrained/quadrant/chasing")["stats"]["hidden_share"] < 0.25
    forts, ramps = (play(f"pretrained/quadrant/{number}")["stats"] for number in (2, 3))
    assert forts["hidden_share"] > 0.7
    assert forts["box_moved"] > 1
    assert ramps["climb_share"] > 0.5 > 10 * forts["climb_share"]


def test_the_last_stage_is_a_ramp_defence():
    stats = play("pretrained/quadrant")["stats"]
    assert stats["ramp_moved_prep"] >= 2
    assert stats["climb_share"] <= 0.25
    assert stats["hidden_share"] >= 0.8


@pytest.mark.parametrize(
    ("stage", "tool", "team"), [("forts", "boxes", "hiders"), ("ramp-use", "ramps", "seekers")]
)
def test_taking_a_tool_away_costs_its_users(stage, tool, team):
    usual, bare = (play(f"pretrained/quadrant/{stage}", without=each) for each in ("", tool))
    error = sum(each["standard_errors"]["returns"][team] for each in (usual, bare))
    assert usual["returns"][team] - bare["returns"][team] > 4 * error


def test_the_bundle_is_small_plays_as_its_last_stage_and_is_watched_in_turn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stages = runs.read_stages(BUNDLE)
    assert sum(path.stat().st_size for path in runs.PRETRAINED.rglob("*")) < 10**7
    counters = hideseek.load_policy("pretrained/quadrant").header.training["counters"]
    assert counters["updates"] >= stages[-1].updates
    main(["watch", "pretrained/quadrant", "--save", "a.mp4", "--width", "160"])
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == len(stages) * (80 * 3 + 15)


@pytest.mark.parametrize("name", ["pretrained/chess", "pretrained/quadrant/9"])
def test_an_unknown_bundled_name_is_refused(name):
    with pytest.raises(InputError, match=f"no run folder or checkpoint at {name}"):
        hideseek.load_policy(name)
