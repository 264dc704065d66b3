import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from PIL import Image
from stage import Stage

from hideseek import runs
from hideseek.errors import InputError
from hideseek.render import painter, window
from hideseek.render.export import export
from hideseek.render.projector import scene_at
from hideseek.replay import Replay


@pytest.fixture(scope="module")
def replay(run):
    return Replay.load(runs.numbered(run, runs.REPLAYS)[3])


def colours_at(stage, *places):
    stage.env.refresh()
    artist = painter.Painter(stage.env.setting("title"), 1280)
    picture = artist.draw(stage.env.scene())
    points = (np.array(artist.point(place)) / painter.SUPERSAMPLE for place in places)
    return [picture.get_at(point.astype(int)) for point in points]


def is_like(colour, expected):
    return np.abs(np.subtract(colour[:3], expected[:3])).max() < 8


def test_bodies_are_drawn_where_they_are():
    stage = Stage()
    stage.wall()
    stage.agent(1, 5, slot=3)
    stage.thing("long", 4.5, 1.5, 45)
    stage.thing("ramp", 1.5, 1.5, 90)
    drawn = colours_at(stage, 0.92 + 5j, 3.1 + 2j, 5 + 2j, 4.9 + 1.1j, 1.5 + 1.28j, 1.5 + 1.72j)
    expected = (painter.TEAMS[1], painter.WALL_COLOUR, painter.BOX_COLOUR, painter.FLOOR)
    assert all(map(is_like, drawn, (*expected, painter.RAMP_LOW, painter.RAMP_HIGH)))


@pytest.mark.parametrize("door", [-1, 14])
def test_a_sight_line_is_drawn_only_when_the_seeker_sees(door):
    stage = Stage()
    stage.wall(door)
    seeker, hider = stage.agent(0.5, 3.1, slot=3), stage.agent(5.5, 3.1)
    line = colours_at(stage, *(np.linspace(3.5, 5, 30) + 3.1j))
    drawn = any(is_like(colour, painter.TEAMS[1]) for colour in line)
    assert drawn == stage.sees(seeker, hider) == (door == 14)


def test_motion_is_blended_between_steps(replay):
    before, after = replay.scenes[10].bodies["x"], replay.scenes[11].bodies["x"]
    assert (before != after).any()
    np.testing.assert_allclose(
        scene_at(replay, 10.25).bodies["x"], 0.75 * before + 0.25 * after, 1e-5
    )


def test_an_mp4_holds_the_whole_episode(replay, tmp_path):
    export(replay, tmp_path / "-a: b.MP4", 160)
    header, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "-a: b.MP4"))
    assert (header["size"], len(frames)) == ((160, 180), 80 * 3 + 15)
    last = painter.pixels(painter.Painter(replay.setting, 160).draw(replay.scenes[-1]))
    assert np.abs(np.frombuffer(frames[-1], np.uint8).astype(int) - last.ravel()).mean() < 4


def test_a_gif_moves_and_a_png_shows_the_chosen_step(replay, tmp_path):
    export(replay, tmp_path / "a.gif", 160)
    assert Image.open(tmp_path / "a.gif").n_frames > 160
    export(replay, tmp_path / "a.png", 160, step=7)
    expected = painter.pixels(painter.Painter(replay.setting, 160).draw(replay.scenes[7]))
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png").convert("RGB"), expected)


def test_keys_control_playback(replay):
    playback = window.Playback(replay)
    playback.press(pygame.K_UP)
    playback.advance(0.75)
    assert playback.time == pytest.approx(10)
    playback.press(pygame.K_LEFT)
    playback.advance(1)
    assert (playback.time, playback.paused) == (9, True)
    for key in (pygame.K_r, pygame.K_SPACE, pygame.K_ESCAPE):
        playback.press(key)
    assert (playback.time, playback.paused, playback.open) == (0, False, False)


def test_with_no_display_a_window_is_refused(replay, monkeypatch):
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    monkeypatch.setattr(pygame.display, "get_driver", lambda: "offscreen")
    with pytest.raises(InputError, match=r"No window can open .* use --save"):
        window.watch(replay, 160)
