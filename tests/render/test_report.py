import base64
import json
import shutil
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from hideseek import runs
from hideseek.cli.main import main
from hideseek.render.report import records

HOSTILE = "<img src=x onerror=alert(1)> $\\frac{ & é"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)

    def picture(self, name):
        source = next(each["src"] for _, each in self.tags if each.get("alt", "").startswith(name))
        return ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))


def logged(folder, values, **config):
    """Write a run that has only a log and a config."""
    folder.mkdir()
    (folder / runs.CONFIG).write_text(json.dumps({"env": "game", "seed": 0} | config))
    lines = [
        {"updates": at, "episodes": at, "world_steps": 10 * at, "seconds": at, HOSTILE: value}
        for at, value in enumerate(values, 1)
    ]
    (folder / runs.METRICS).write_text("".join(json.dumps(line) + "\n" for line in lines) + '{"up')
    return folder


def test_a_report_is_whole_and_self_contained_and_names_stay_text(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / HOSTILE)
    main(["report", str(copy)])
    page = Page(copy / runs.REPORT)
    assert HOSTILE in page.text
    assert {"Reward", "Behaviour", "Training health", "Speed", "ppo.gamma"} <= set(page.text)
    links = [each[key] for _, each in page.tags for key in ("src", "href") if key in each]
    assert all(link.startswith("data:") for link in links)
    assert sum(link.startswith("data:video/mp4") for link in links) == 1
    assert not any(tag == "script" or "onerror" in each for tag, each in page.tags)
    assert {"hiders", "seekers", "boxes", "ramps"} <= set(page.picture("Heat maps").itertext())


def test_seeds_share_a_band_and_other_settings_get_a_line_of_their_own(tmp_path):
    folders = [
        logged(tmp_path / "a", [None, 1, 2, 3]),
        logged(tmp_path / "b", [3, 4], seed=1),
        logged(tmp_path / "c", [0], ppo={"epochs": 2}),
    ]
    groups = records.by_settings(records.read(folders))
    assert {label: len(group) for label, group in groups.items()} == {"a (2 seeds)": 2, "c": 1}
    curves = [each.curve(HOSTILE, np.array([5, 25, 45.0])) for each in groups["a (2 seeds)"]]
    np.testing.assert_equal(curves, [[1, 2.5], [3.5, np.nan]])
    main(["report", *map(str, folders), "--out", str(tmp_path / "all.html")])
    plot = Page(tmp_path / "all.html").picture(HOSTILE)
    assert HOSTILE in plot.itertext()
    assert sum("FillBetween" in part.get("id", "") for part in plot.iter()) == 1


@pytest.mark.parametrize(
    ("content", "message"), [("", "no update to report"), ("{}\n[1\n", "Line 2 .* is damaged")]
)
def test_a_bad_log_is_named(tmp_path, content, message):
    (logged(tmp_path / "a", []) / runs.METRICS).write_text(content)
    with pytest.raises(SystemExit, match=message):
        main(["report", str(tmp_path / "a")])
