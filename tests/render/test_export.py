import imageio_ffmpeg
import numpy as np
import pygame
from PIL import Image

from hideseek.render.export import export
from hideseek.render.painter import Look, pixels
from hideseek.render.panel import Panel

SIZE = (160, 180)


def picture(replay, step):
    surface = pygame.Surface(SIZE)
    Panel(replay, surface.get_rect()).draw(surface, step, Look())
    return pixels(surface)


def test_an_mp4_holds_each_whole_episode(replay, tmp_path):
    export([[replay], [replay]], tmp_path / "-a: b.MP4", SIZE, Look())
    header, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "-a: b.MP4"))
    assert (header["size"], len(frames)) == (SIZE, 2 * (80 * 3 + 15))
    error = np.frombuffer(frames[-1], np.uint8).astype(int) - picture(replay, 80).ravel()
    assert np.abs(error).mean() < 4


def test_a_gif_moves_and_a_png_shows_the_chosen_step(replay, tmp_path):
    export([[replay]], tmp_path / "a.gif", SIZE, Look())
    assert Image.open(tmp_path / "a.gif").n_frames > 160
    export([[replay, replay]], tmp_path / "a.png", (320, 180), Look(), step=7)
    expected = np.hstack([picture(replay, 7)] * 2)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png").convert("RGB"), expected)
