import shutil

import numpy as np
import pygame
import pytest

import hideseek
from hideseek.cli.main import main
from hideseek.cli.sources import MatchFlags, programme
from hideseek.render import window
from hideseek.render.painter import Look, pixels
from hideseek.render.viewer import Viewer


def open_viewer(*sources, **choices):
    choices = {"side_by_side": False, "stages": False} | choices
    source = programme([str(each) for each in sources], MatchFlags(), **choices)
    return Viewer(source.first(), source, Look())


def drawn(viewer):
    viewer.draw(screen := pygame.Surface((640, 400)))
    return pixels(screen)


def after(viewer, key):
    viewer.press(key)
    viewer.advance(0)
    return viewer.replays[0].setting.title


def test_keys_control_playback(run):
    viewer = open_viewer(run)
    viewer.press(pygame.K_UP)
    viewer.advance(0.75)
    assert viewer.time == pytest.approx(10)
    viewer.press(pygame.K_LEFT)
    viewer.advance(1)
    assert (viewer.time, viewer.paused) == (9, True)
    for key in (pygame.K_r, pygame.K_SPACE, pygame.K_ESCAPE):
        viewer.press(key)
    assert (viewer.time, viewer.paused, viewer.open) == (0, False, False)


def test_dragging_the_timeline_scrubs(run):
    viewer = open_viewer(run)
    drawn(viewer)
    viewer.handle(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(320, 368)))
    assert (viewer.time, viewer.paused) == (pytest.approx(40, abs=0.5), True)
    viewer.handle(pygame.Event(pygame.MOUSEMOTION, pos=(5000, 0)))
    viewer.handle(pygame.Event(pygame.MOUSEBUTTONUP, button=1, pos=(5000, 0)))
    viewer.handle(pygame.Event(pygame.MOUSEMOTION, pos=(100, 368)))
    assert viewer.time == 80


@pytest.mark.parametrize("key", "vfoltach")
def test_each_key_changes_the_picture(run, key):
    viewer = open_viewer(run)
    viewer.time = 50
    before = drawn(viewer)[:370]
    viewer.press(ord(key))
    assert (drawn(viewer)[:370] != before).any()


def test_checkpoints_and_episodes_can_be_stepped_through(run):
    viewer = open_viewer(run)
    keys = (pygame.K_RIGHTBRACKET, pygame.K_LEFTBRACKET, pygame.K_PAGEUP, pygame.K_n)
    assert [after(viewer, key).split()[-2] for key in keys] == ["24", "16", "8", "8"]
    first = viewer.replays[0].scenes[0].bodies
    assert "16" in after(viewer, pygame.K_PAGEDOWN)
    np.testing.assert_array_equal(viewer.replays[0].scenes[0].bodies, first)
    after(viewer, pygame.K_n)
    assert (viewer.replays[0].scenes[0].bodies != first).any()


def test_a_run_that_is_still_training_is_followed(run, tmp_path):
    viewer = open_viewer(copy := shutil.copytree(run, tmp_path / "run"))
    hideseek.resume(copy, minutes=0, quiet=True)
    viewer.advance(100)
    assert (viewer.replays[0].setting.title, viewer.time) == ("quadrant after 32 episodes", 0)


def test_checkpoints_side_by_side_share_a_layout(run):
    replays = open_viewer(run, side_by_side=True).replays
    assert [replay.setting.title.split()[-2] for replay in replays] == ["0", "8", "16", "24"]
    assert all((replay.scenes[0].bodies == replays[0].scenes[0].bodies).all() for replay in replays)


def test_a_person_steers_one_agent_and_players_the_rest(run, monkeypatch):
    def play(pilot, size):
        pilot.advance(1)
        assert pilot.last_step == 0  # It waits for the first key.
        pilot.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_a))
        pilot.advance(100)
        played.extend(pilot.replays[0].scenes)
        pilot.handle(pygame.Event(pygame.KEYDOWN, key=pygame.K_n))
        assert (pilot.replays[0].scenes[0].bodies != played[0].bodies).any()
        assert "You are seeker_1" in pilot.status()

    played = []
    monkeypatch.setattr(window, "show", play)
    main(["play", str(run), "--agent", "seeker_1", "--option", "ramps=0"])
    first, last = played[0].bodies, played[-1].bodies
    assert len(played) == 81
    assert (last["x"][3], last["cos"][3]) == pytest.approx((0.3, -1), abs=0.05)
    assert (last["x"][:3] != first["x"][:3]).all()
