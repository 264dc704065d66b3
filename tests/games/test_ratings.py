import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hideseek.games.ratings import beats, cycles, elo


@given(arrays(float, 5, elements=st.floats(-600, 600)))
def test_elo_recovers_the_ratings_behind_a_table(true):
    share = 1 / (1 + 10 ** ((true[2:] - true[:2, None]) / 400))
    np.testing.assert_allclose(np.concatenate(elo(share, 1e9)), true - true.mean(), atol=0.01)


def test_an_unbeaten_player_has_a_finite_rating():
    (row,), (column,) = elo(np.ones((1, 1)), 99)
    assert row - column == pytest.approx(400 * np.log10(99.5 / 0.5))


def test_a_cycle_is_found_and_noise_is_not_taken_for_one():
    noise = np.random.default_rng(0).normal(size=(12, 12, 200))
    assert cycles(beats(noise)) == []
    noise[:, :] += np.subtract.outer(np.arange(12), np.arange(12))[..., None] > 0
    assert cycles(beats(noise)) == []
    noise[3, 5] += 2
    assert cycles(beats(noise)) == [[3, 5, 4]]
