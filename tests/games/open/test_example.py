import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy import stats

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def example():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "examples" / "open_games.py")))


def test_the_example_runs_in_short_form(example, tmp_path, capsys):
    example.main(["--rounds", "3", "--plot", str(tmp_path / "plot.png")])
    printed = capsys.readouterr().out
    assert "rate 0.1: quantity 3.997" in printed
    assert "incumbent: seeing 'in', 'share' instead of 'fight' pays 1 instead of -1" in printed
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_gan_learns_both_modes_of_its_target(example):
    before, after = example.train_gan(2000, seed=0)
    normal = stats.norm.rvs(after.mean(), after.std(), len(after), random_state=0)
    assert example.distance(after) < 0.06 < 0.1 < example.distance(normal)
    assert example.distance(before) > 0.4
    left, valley, right = ((abs(after - centre) < 0.2).mean() for centre in (-1, -0.1, 1))
    assert 1.5 * valley < left < right


def test_the_doc_page_runs_and_prints_what_it_shows(capsys):
    page, names = (ROOT / "docs" / "open-games.md").read_text(encoding="utf-8"), {}
    blocks = re.findall(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", page, re.DOTALL)
    assert blocks
    for code, shown in blocks:
        exec(code, names)
        assert capsys.readouterr().out == shown
