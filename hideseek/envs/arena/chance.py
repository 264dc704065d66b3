"""Each world's own random stream: a hash of its seed, its episode and a count of draws."""

import numpy as np

from hideseek.envs.physics.bodies import World
from hideseek.envs.physics.rules import f32, rule

_WORD = 0xFFFFFFFF


@rule
def _mix(value: int) -> int:
    # Multipliers below 2**31 keep each product within int64, so plain Python gives the same bits.
    value &= _WORD
    value = ((value ^ (value >> 16)) * 0x21F0AAAD) & _WORD
    value = ((value ^ (value >> 15)) * 0x735A2D97) & _WORD
    return value ^ (value >> 15)


@rule
def _draw(world: World) -> int:
    """Return 32 random bits."""
    info = world.info
    info.draws += 1
    bits = 0
    for word in (info.draws, info.seed_low, info.episode, info.seed_high):
        bits = _mix(bits + np.int64(word) + 0x61C88647)  # type: ignore[arg-type]
    return bits


@rule
def uniform(world: World, low: float, high: float) -> float:
    """Draw a number from `low` to `high`."""
    return f32(low) + f32(high - low) * f32(_draw(world) >> 8) * f32(2.0**-24)


@rule
def integer(world: World, low: int, high: int) -> int:
    """Draw a whole number from `low` up to but not including `high`."""
    return low + ((_draw(world) * (high - low)) >> 32)
