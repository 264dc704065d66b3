import json
from dataclasses import replace

import numpy as np
import pytest

from hideseek import replay, runs
from hideseek.errors import InputError
from hideseek.replay import Replay


@pytest.fixture
def stored(run):
    return runs.numbered(run, runs.REPLAYS)[3]


def test_a_replay_survives_saving(stored, tmp_path):
    original = Replay.load(stored)
    original = replace(original, setting=replace(original.setting, title="<b>é</b>"))
    original.save(tmp_path / "copy.npz")
    copy = Replay.load(tmp_path / "copy.npz")
    assert copy.setting == original.setting
    assert len(copy.scenes) == 81
    np.testing.assert_equal(copy.scenes, original.scenes)


@pytest.mark.parametrize("kept", [0, 100, -30])
def test_a_truncated_replay_is_refused(stored, tmp_path, kept):
    (tmp_path / "cut.npz").write_bytes(stored.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged or is not a replay"):
        Replay.load(tmp_path / "cut.npz")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": json.dumps({"format_version": 2})}, "newer replay format"),
        ({"bodies": np.array([len], object)}, "damaged"),
        ({"sees": np.zeros((3, 3, 3), bool)}, "do not match"),
    ],
    ids=["newer", "pickle", "mismatched"],
)
def test_a_foreign_replay_is_refused(stored, tmp_path, change, message):
    np.savez(tmp_path / "odd.npz", **dict(np.load(stored)) | change)
    with pytest.raises(InputError, match=message):
        Replay.load(tmp_path / "odd.npz")


@pytest.mark.parametrize(
    ("field", "number"), [("half_x", 0), ("x", 1e30), ("cos", 5), ("held", -7), ("team", 2)]
)
def test_a_replay_that_could_not_be_drawn_is_refused(stored, tmp_path, field, number):
    arrays = dict(np.load(stored))
    arrays["bodies"][field][5, 0] = number
    np.savez(tmp_path / "odd.npz", **arrays)
    with pytest.raises(InputError, match="damaged"):
        Replay.load(tmp_path / "odd.npz")


def test_no_changed_byte_gets_past_as_another_error(stored, tmp_path):
    whole, chance, refused = stored.read_bytes(), np.random.default_rng(0), 0
    for place in [*range(60), *range(-300, 0), *chance.integers(len(whole), size=40)]:
        changed = bytearray(whole)
        changed[place] ^= int(chance.integers(1, 256))
        (tmp_path / "odd.npz").write_bytes(changed)
        try:
            assert len(Replay.load(tmp_path / "odd.npz").scenes) == 81
        except InputError:
            refused += 1
    assert refused > 100


def test_an_oversized_replay_is_refused(stored, monkeypatch):
    monkeypatch.setattr(replay, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        Replay.load(stored)
