"""The planar solve done by pymunk: an independent check on our own contacts and grips.

Forces, height and every rule of the game stay the same code. A space lives for one step, so the
worlds' records remain the whole state, and saving and restoring work as on the batched engine.
"""

import math
from typing import Any

import numpy as np
import pymunk

from hideseek.envs.physics.bodies import DT
from hideseek.envs.physics.contacts import meet_in_plane
from hideseek.replay import AGENT, BOX, NOBODY, PILLAR, RAMP, WALL

SLICES = 5
"""pymunk steps in a substep. It finds contacts only after they overlap, so it needs short ones."""
_SLICE = float(DT) / SLICES
_MEND = 0.5 ** (1 / _SLICE)
"""Each slice mends half of an overlap, or of a grip's error."""
_MOTION = ["x", "y", "cos", "sin", "vx", "vy", "spin"]


class PymunkWorld:
    def __init__(self, bodies: np.recarray) -> None:
        self._records, self._space = bodies, pymunk.Space()
        space = self._space
        space.iterations, space.collision_slop, space.collision_bias = 20, 0.001, _MEND
        space.on_collision(pre_solve=_before_contact, data=bodies)
        self._bodies: dict[int, pymunk.Body] = {}
        names = ["kind", "x", "y", "cos", "sin", "half_x", "half_y", "inverse_mass"]
        rows = np.asarray(bodies)[[*names, "inverse_inertia", "friction"]].tolist()
        for index, (kind, x, y, cos, sin, half_x, half_y, mass, inertia, friction) in enumerate(
            rows
        ):
            if kind not in (AGENT, BOX, RAMP, WALL, PILLAR):
                continue
            body = (
                pymunk.Body(1 / mass, 1 / inertia)
                if mass
                else pymunk.Body(body_type=pymunk.Body.STATIC)
            )
            body.position, body.angle = (x, y), math.atan2(sin, cos)
            shape: Any
            if kind in (AGENT, PILLAR):
                shape = pymunk.Circle(body, half_x)
            else:
                shape = pymunk.Poly.create_box(body, (2 * half_x, 2 * half_y))
            shape.slot, shape.is_agent, shape.grip = index, kind == AGENT, friction
            space.add(body, shape)
            self._bodies[index] = body
        self._free = [index for index in self._bodies if rows[index][len(names) - 1]]
        for index in np.flatnonzero(bodies.held != NOBODY).tolist():
            self._weld(bodies[index], self._bodies[index], self._bodies[bodies[index].held])

    def _weld(self, record: Any, agent: pymunk.Body, held: pymunk.Body) -> None:
        twist = math.atan2(record.grip_sin, record.grip_cos) - (held.angle - agent.angle)
        phase = held.angle - agent.angle + math.remainder(twist, math.tau)
        anchor = (float(record.grip_x), float(record.grip_y))
        for joint in (
            pymunk.PivotJoint(agent, held, anchor, (0, 0)),
            pymunk.GearJoint(agent, held, phase, 1),
        ):
            joint.error_bias, joint.collide_bodies = _MEND, False
            self._space.add(joint)

    def move_in_plane(self) -> None:
        """Do one substep: take velocities from the records, and write poses and velocities back."""
        motion, bodies = np.asarray(self._records)[_MOTION], self._bodies
        for index, (*_, vx, vy, spin) in zip(self._free, motion[self._free].tolist(), strict=True):
            bodies[index].velocity, bodies[index].angular_velocity = (vx, vy), spin
        for _ in range(SLICES):
            self._space.step(_SLICE)
        for index in self._free:
            body = bodies[index]
            motion[index] = (
                *body.position,
                *body.rotation_vector,
                *body.velocity,
                body.angular_velocity,
            )


def _before_contact(arbiter: pymunk.Arbiter, space: pymunk.Space, records: np.recarray) -> None:
    first, second = sorted(arbiter.shapes, key=lambda shape: shape.slot)
    arbiter.friction = max(first.grip, second.grip)  # pymunk would multiply them.
    if first.is_agent:
        arbiter.process_collision = bool(meet_in_plane(records[first.slot], records[second.slot]))
