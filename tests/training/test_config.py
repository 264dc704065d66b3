import pytest

import hideseek
from hideseek.errors import InputError
from hideseek.training.config import build_config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_settings_override_the_file_which_overrides_the_preset(tmp_path, encoding):
    file = tmp_path / "settings.toml"
    file.write_text("seed = 3\r\n[ppo]\r\nepochs = 2\r\nclip = 0.1\r\n", encoding, newline="")
    config = build_config("paper", file, {"ppo": {"clip": 0.3}})
    assert (config.seed, config.ppo.gamma, config.ppo.epochs, config.ppo.clip) == (3, 0.998, 2, 0.3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wrlds = 3", "Unknown setting 'wrlds'; did you mean 'worlds'"),
        ("[ppo]\ngama = 0.9", "Unknown ppo setting 'gama'; did you mean 'gamma'"),
        ("[ppo]\ngamma = 2", "gamma must be from 0 to 1, got 2"),
        ("[ppo]\ngamma = nan", "gamma must be from 0 to 1, got nan"),
        ("[ppo]\nrollout_steps = 80\nchunk_steps = 7", "must divide"),
        ("worlds = 'many'", "Bad setting worlds = 'many'"),
        ("ppo = 3", "Bad setting ppo = 3"),
        ("worlds: 3", "Cannot read .* as UTF-8 TOML"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        build_config(file=tmp_path / "settings.toml")


@pytest.mark.parametrize(
    ("game", "preset", "settings", "expected"),
    [
        ("quadrant", "default", {}, (16, 0.5, 0.6)),
        ("quadrant", "default", {"ppo": {"chunk_steps": 40, "sample_share": 1}}, (40, 1, 0.6)),
        ("quadrant", "default", {"ppo": {"rollout_steps": 50}}, (50, 1, 0.8)),
        ("quadrant", "default", {"options": {"steps": 50}}, (50, 1, 0.8)),
        ("quadrant", "paper", {}, (10, 1, 0.95)),
        ("full", "default", {}, (240, 1, 0.93333)),
    ],
)
def test_tuned_defaults_apply_only_where_they_were_tuned(game, preset, settings, expected):
    config = build_config(preset, settings=settings)
    spec = hideseek.batch_env(game, **config.options).spec
    ppo = config.resolved(spec, False, game).ppo
    assert (ppo.chunk_steps, ppo.sample_share, ppo.gae_lambda) == expected
