import pytest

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
