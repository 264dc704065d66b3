"""When each strategy of hide-and-seek counts as having emerged."""

from hideseek.envs.arena import Evidence, Stage

HIDDEN = "hidden_share"


def _chasing(limit: float) -> Stage:
    return Stage("chasing", lambda play: play.match(hiders="random")[HIDDEN] <= limit)


def _is_a_defence(play: Evidence) -> bool:
    """Idle seekers must not pass for one: the new hiders must do better against the old seekers."""
    old_hiders = play.match(hiders="previous", seekers="previous")
    return play.match(seekers="previous")[HIDDEN] > old_hiders[HIDDEN]


def _effect_of_removing(play: Evidence, tools: str) -> float:
    return play.match(without=tools)[HIDDEN] - play.match()[HIDDEN]


QUADRANT = (
    _chasing(0.2),
    Stage("forts", lambda play: play.mean(HIDDEN) >= 0.75 and play.mean("box_moved") >= 1),
    Stage(
        "ramp use",
        lambda play: (
            play.mean("climb_share") >= 0.6 and play.mean(HIDDEN) <= play.peak(HIDDEN) - 0.2
        ),
    ),
    Stage(
        "ramp defence",
        lambda play: (
            play.mean("ramp_moved_prep") >= 2
            and play.mean("climb_share") <= 0.25
            and play.mean(HIDDEN) >= 0.8
            and _is_a_defence(play)
        ),
    ),
)


def of_full_game(mean_boxes: float) -> tuple[Stage, ...]:
    def forts(play: Evidence) -> bool:
        return play.mean("boxes_locked_prep") >= 2 and _effect_of_removing(play, "boxes") <= -0.15

    def ramp_use(play: Evidence) -> bool:
        return play.mean("climb_share") >= 0.3 and _effect_of_removing(play, "ramps") >= 0.1

    def ramp_defence(play: Evidence) -> bool:
        return (
            (play.mean("ramps_locked_prep") >= 1.5 or play.mean("ramp_moved_prep") >= 2)
            and play.mean("climb_share") < play.peak("climb_share") / 2
            and _is_a_defence(play)
        )

    def surf_defence(play: Evidence) -> bool:
        return (
            play.mean("boxes_locked_prep") >= 0.8 * mean_boxes
            and play.mean("surf_share") < play.peak("surf_share") / 2
            and _is_a_defence(play)
        )

    return (
        _chasing(0.25),
        Stage("forts", forts),
        Stage("ramp use", ramp_use),
        Stage("ramp defence", ramp_defence),
        Stage("box surfing", lambda play: play.mean("surf_share") >= 0.2),
        Stage("surf defence", surf_defence),
    )
