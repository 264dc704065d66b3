import cmath
import itertools

import numpy as np
import pygame
import pytest
from stage import Stage, act

import hideseek
from hideseek.agents.players import RandomPlayer
from hideseek.agents.recording import record
from hideseek.envs.registry import BUILT_IN
from hideseek.render import overlays, style
from hideseek.render.camera import VIEWS
from hideseek.render.canvas import SUPERSAMPLE
from hideseek.render.painter import OVERLAYS, Look, Painter, pixels
from hideseek.render.shapes import shapes_of
from hideseek.render.timeline import events, scene_at
from hideseek.replay import Replay

both_views = pytest.mark.parametrize("view", VIEWS)


class Picture:
    def __init__(self, setting, scene, look, side=900):
        self.painter, surface = Painter((side, side)), pygame.Surface((side, side))
        self.painter.draw(surface, setting, scene, look)
        self.pixels = pixels(surface).astype(int)

    @classmethod
    def of(cls, stage, look):
        stage.env.refresh()
        return cls(stage.env.setting("title"), stage.env.scene(), look)

    def shows(self, colour, place, z=0.0, within=10):
        x, y = (int(part / SUPERSAMPLE) for part in self.painter.canvas.camera.point(place, z))
        return np.abs(self.pixels[y, x] - colour[:3]).max() < within


@both_views
def test_bodies_are_drawn_where_they_are(view):
    stage = Stage()
    stage.wall()
    stage.thing("long", 4.5, 1.5, 45)
    stage.thing("ramp", 1.5, 1.5, 90)
    picture = Picture.of(stage, Look(view))
    assert picture.shows(style.WALL_COLOUR, 3.1 + 2j, 0.5)
    assert picture.shows(style.BOX_COLOUR, 5 + 2j, 0.5)
    assert picture.shows(style.FLOOR, 5.5 + 0.5j)
    assert picture.shows(style.RAMP_LOW, 1.5 + 1.275j, 0.025)
    assert picture.shows(style.RAMP_HIGH, 1.5 + 1.725j, 0.475)


@pytest.mark.parametrize("degrees", range(0, 180, 30))
@pytest.mark.parametrize("along", [-0.7, 0.7])
def test_a_long_box_hides_only_what_is_behind_it(degrees, along):
    """At either end, where comparing centres gives the wrong order."""
    heading, shown = cmath.rect(1, np.radians(degrees)), {}
    for side in (1, -1):
        stage, place = Stage(), 3 + 3j + heading * (along + 0.235j * side)
        stage.thing("long", 3, 3, degrees)
        stage.agent(place.real, place.imag)
        picture = Picture.of(stage, Look(overlays=set()))
        nearness = -(side * heading * 1j * picture.painter.canvas.camera.turn).imag
        # A point low on the agent's near side.
        chest = place - 0.1j / picture.painter.canvas.camera.turn
        shown[nearness] = picture.shows(style.TEAMS[0], chest, 0.13, within=45)
    assert shown[max(shown)]
    assert not shown[min(shown)] or max(shown) < 0.6


@both_views
def test_an_agent_on_a_box_is_drawn_over_it_and_a_lock_has_its_owners_colour(view):
    stage = Stage()
    stage.agent(2.9, 3.1, 90, z=0.5)
    stage.agent(0.5, 0.5, slot=3)
    stage.thing("cube", 3, 3, locked_by=3)
    picture = Picture.of(stage, Look(view, set()))
    assert picture.shows(style.TEAMS[0], 2.9 + 3.03j, 0.65, within=45)
    assert picture.shows(style.TEAMS[1], 3.25 + 2.9j, 0.5)


def test_sight_lines_agree_with_the_reward_at_every_step():
    rewards = []
    for seed, game in itertools.product(range(4), ("quadrant", "full")):
        replay = record(hideseek.batch_env(game, steps=40), [RandomPlayer()], seed, "")
        for before, scene in itertools.pairwise(replay.scenes[replay.setting.prep_steps :]):
            reward = scene.bodies["earned"][2] - before.bodies["earned"][2]
            lines = [pair for pair in overlays.sightings(scene) if pair[0] >= 2]
            assert reward == (1 if lines else -1) or reward == -10
            # Also in pixels: dashes in the seekers' colour are all that `sees` adds to a picture.
            if scene.step % 8 == 0:
                blind = scene._replace(sees=scene.sees & (np.arange(4) < 2)[:, None])
                seen, unseen = (
                    Picture(replay.setting, each, Look(), 300) for each in (scene, blind)
                )
                assert (seen.pixels != unseen.pixels).any() == bool(lines)
                rewards.append(reward)
    assert {1, -1} <= set(rewards)


@pytest.mark.parametrize("z", [0, 0.5])
def test_a_cone_stops_at_a_wall_unless_its_agent_stands_higher(z):
    stage = Stage()
    stage.wall()
    stage.agent(2.3, 3.5, z=z)
    picture = Picture.of(stage, Look("top"))
    assert not picture.shows(style.FLOOR, 2.8 + 3.8j)
    assert picture.shows(style.FLOOR, 3.7 + 3.5j) == (z == 0)


@pytest.mark.parametrize("game", ["full", "shelter"])
def test_drawn_lidar_is_what_the_agent_senses(game):
    env = hideseek.batch_env(game)
    for seed in range(5):
        env.reset(seed)
        for _ in range(9):
            view = env.step([[act(x=4, y=seed - 2, turn=1, grab=True)] * env.spec.agents]).view
        shapes = shapes_of(env.scene())
        drawn = np.nan_to_num(overlays.lidar_distances(shapes[0], shapes), posinf=6)
        np.testing.assert_allclose(drawn, view.observations["lidar"][0, 0], atol=2e-3)


def test_following_an_agent_hides_what_it_does_not_see():
    stage = Stage()
    stage.agent(3, 3)
    stage.thing("cube", 4.5, 3)
    stage.thing("cube", 1.5, 3)
    for followed, behind in ((None, True), (0, False)):
        picture = Picture.of(stage, Look("top", followed=followed))
        assert picture.shows(style.BOX_COLOUR, 4.5 + 3.1j)
        assert picture.shows(style.BOX_COLOUR, 1.5 + 3.1j) == behind


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_each_overlay_draws_something(replay, overlay):
    def draw(overlays):
        surface = pygame.Surface((300, 300))
        look, past = Look(overlays=overlays), replay.scenes[40:50]
        Painter(surface.size).draw(surface, replay.setting, replay.scenes[50], look, past)
        return pixels(surface)

    assert (draw({overlay}) != draw(set())).any()


@both_views
@pytest.mark.parametrize("game", BUILT_IN)
def test_every_game_is_drawn(game, view):
    env = hideseek.batch_env(game)
    env.reset(0)
    picture = Picture(env.setting(game), env.scene(), Look(view), 400)
    assert (np.abs(picture.pixels - style.BOX_COLOUR[:3]).max(-1) < 5).sum() > 100


def test_motion_is_blended_between_steps(replay):
    before, after = replay.scenes[10].bodies["x"], replay.scenes[11].bodies["x"]
    assert (before != after).any()
    np.testing.assert_allclose(
        scene_at(replay, 10.25).bodies["x"], 0.75 * before + 0.25 * after, 1e-5
    )


def test_the_timeline_marks_what_happened():
    stage = Stage()
    stage.agent(0, 5)
    stage.thing("cube", 0.45, 5)
    stage.agent(0, 0, slot=3)
    stage.thing("ramp", 1.5, 0, locked_by=0)
    stage.env.refresh()
    scenes = [stage.env.scene()]
    for step in range(1, 13):
        stage.step(act(grab=step >= 2, lock=step >= 4), others={3: act(x=5, turn=5 * (step > 7))})
        scenes.append(stage.env.scene())
    found = {
        kind: (step, team) for step, kind, team in events(Replay(stage.env.setting(""), scenes))
    }
    climbed = next(scene.step for scene in scenes if scene.bodies["z"][3] > 0.45)
    sighted = next(scene.step for scene in scenes if scene.sees[3, 0])
    assert found == {
        "grab": (2, 0),
        "lock": (4, 0),
        "climb": (climbed, 1),
        "first sighting": (sighted, 1),
    }
