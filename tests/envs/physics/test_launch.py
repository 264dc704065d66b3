import importlib
import subprocess
import sys

from hideseek.envs.physics.fingerprint import fingerprint


def test_the_fingerprint_follows_callees_and_constants_in_other_files(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "caller.py").write_text("import callee\ndef outer(): return callee.inner()")

    def with_callee(source):
        (tmp_path / "callee.py").write_text(source)
        for name in ("caller", "callee"):
            sys.modules.pop(name, None)
        return fingerprint(importlib.import_module("caller").outer)

    first = with_callee("G = 50\ndef inner(): return G + 1")
    assert with_callee("# A comment.\nG = 50\ndef inner(): return G + 1") == first
    assert with_callee("G = 51\ndef inner(): return G + 1") != first
    assert with_callee("G = 50\ndef inner(): return G - 1") != first


def test_a_second_process_compiles_nothing_and_keeps_its_thread_count():
    script = """
import numba.core.event, torch, hideseek
torch.set_num_threads(1)
with numba.core.event.install_recorder("numba:compile") as compiles:
    env = hideseek.batch_env("quadrant", 2)
    env.reset(0)
    env.warm_up()
print(len(compiles.buffer), torch.get_num_threads())
"""
    for _ in range(2):
        output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["0", "1"]
