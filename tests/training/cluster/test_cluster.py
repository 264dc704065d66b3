"""Workers on an existing cluster, whose nodes are all on this machine."""

import os
import shutil
import signal
import socket
import tempfile

import pytest
import toys
from launches import TINY, TOY, assert_valid, training

import hideseek
from hideseek.errors import HideSeekError, InputError
from hideseek.training.cluster import placement, session, shipping
from hideseek.training.config import build_config
from hideseek.training.plan import Plan


@pytest.fixture(scope="module")
def cluster():
    with session.private_nodes(), tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.environ["RAY_TMPDIR"] = folder
        from ray.cluster_utils import Cluster

        head = {"num_cpus": 1, "include_dashboard": False}
        nodes = Cluster(initialize_head=True, head_node_args=head)
        yield nodes
        nodes.shutdown()


def write_plug_in(folder):
    """A game whose code is in a file, a module beside it, and a package with data."""
    (folder / "rules").mkdir(parents=True)
    (folder / "rules" / "__init__.py").write_text(
        "from pathlib import Path\nSTEPS = int((Path(__file__).parent / 'steps.txt').read_text())"
    )
    (folder / "rules" / "steps.txt").write_text("2")
    shutil.copy(toys.__file__, folder / "neighbour.py")
    (folder / "game.py").write_text(
        "import neighbour, rules\n"
        "def make(worlds, device):\n"
        "    return neighbour.Toy(worlds, device, steps=rules.STEPS)\n"
    )
    return f"{folder}/game.py:make"


def test_training_outlives_a_node_and_a_new_node_is_sent_the_plug_in(cluster, tmp_path):
    run, game = tmp_path / "run", write_plug_in(tmp_path / "code")
    second = cluster.add_node(num_cpus=1)
    flags = (game, "--out", run, "--workers", "2", "--address", cluster.address, *TINY)
    with training(run, *flags) as launch:
        launch.next_update(worker_count=2)
        shutil.rmtree(tmp_path / "code")  # From here on, no node has the driver's files.
        cluster.remove_node(second, allow_graceful=False)
        launch.next_update(worker_count=1)
        third = cluster.add_node(num_cpus=1)
        assert launch.next_update(worker_count=2)["length"] == 2
        launch.process.send_signal(signal.SIGINT)
        assert launch.ending() == 130
    cluster.remove_node(third)
    assert_valid(run)


def test_a_module_that_workers_lack_is_named(cluster, tmp_path):
    run, game, elsewhere = tmp_path / "run", tmp_path / "code" / "game.py", tmp_path / "elsewhere"
    game.parent.mkdir()
    elsewhere.mkdir()
    # Only the driver can import it, because importing it removes it.
    (elsewhere / "rare_library.py").write_text("import os\nos.remove(__file__)")
    game.write_text("import rare_library\nfrom toys import Toy\n")
    path = os.pathsep.join([str(elsewhere), os.path.dirname(toys.__file__)])
    flags = (f"{game}:Toy", "--out", run, "--address", cluster.address, *TINY)
    with training(run, *flags, env=os.environ | {"PYTHONPATH": path}) as launch:
        assert launch.ending() == 1
    assert "A worker cannot import rare_library; install it on every node." in launch.said()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"workers": 9}, "cannot hold 9 workers, each with 1 of the CPUs: it has room for at most"),
        ({"device": "cuda"}, "and a GPU: it has room for at most 0"),
    ],
)
def test_asking_for_more_than_the_cluster_has_says_so(cluster, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        hideseek.train(TOY, tmp_path / "run", address=cluster.address, **settings)


def test_a_cluster_that_stays_busy_ends_the_wait(cluster, tmp_path, monkeypatch):
    import ray

    monkeypatch.setattr(placement, "BUSY_SECONDS", 1)
    with session.existing_cluster(cluster.address):
        assert ray.util.placement_group([{"CPU": 1}]).wait(30)
        with pytest.raises(HideSeekError, match="found no room for a worker"):
            hideseek.train(TOY, tmp_path / "run", address="auto")


def test_an_address_where_nothing_listens_is_refused(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Ray head answers"):
            hideseek.train(TOY, tmp_path, address=f"127.0.0.1:{unused.getsockname()[1]}")


def test_only_imported_code_is_sent_and_never_too_much(tmp_path, monkeypatch):
    game = write_plug_in(tmp_path)
    (tmp_path / "passwords.py").write_text("KEY = 1")
    plan = Plan.make(game, build_config(), "cpu", False)
    sent = {str(name) for name in shipping.Parcel.pack(plan).folders[tmp_path]}
    assert sent == {"game.py", "neighbour.py", "rules/__init__.py", "rules/steps.txt"}
    monkeypatch.setattr(shipping, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="install it as a package on every node"):
        shipping.Parcel.pack(plan)
