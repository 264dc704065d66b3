from types import SimpleNamespace

import numba
import numpy as np
import pytest
import torch

import hideseek
from hideseek.agents.players import RandomPlayer
from hideseek.envs import registry
from hideseek.envs.physics.launch import CpuLauncher

pytest.importorskip("numba_cuda")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def compile_to_ptx(game, *wanted):
    """Return the code of a game's kernels, compiled for an H100 with no GPU present."""
    from numba import cuda

    from hideseek.envs.physics.cuda import kernel_source

    launches, bind = {}, CpuLauncher.kernel

    def note(self, rule, *arrays, private=False):
        launches[rule.__name__] = (kernel_source(rule, arrays, private), arrays)
        return bind(self, rule, *arrays, private=private)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CpuLauncher, "kernel", note)
        device = SimpleNamespace(compute_capability=(9, 0))
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
        hideseek.batch_env(game).keep_leftovers(1)
        return {
            name: cuda.compile_ptx(
                source,
                tuple(map(numba.typeof, (*arrays[:3], arrays[3:]))),
                cc=(9, 0),
                fastmath=True,
            )[0]
            for name, (source, arrays) in launches.items()
            if name in wanted or not wanted
        }


@pytest.fixture(scope="module")
def ptx():
    return compile_to_ptx("quadrant")


@pytest.mark.parametrize("game", [name for name in registry.BUILT_IN if name != "quadrant"])
def test_every_games_hooks_compile_to_ptx(game):
    code = compile_to_ptx(game, "restart", "score", "filter_actions")
    assert ".entry" in code["restart"]
    assert ".entry" in code["score"]


def test_every_kernel_compiles_to_ptx(ptx):
    assert set(ptx) == {"restart", "simulate", "score", "look_again", "perceive", "leave_objects"}
    assert all(".entry" in code for code in ptx.values())


@pytest.mark.parametrize("name", ["simulate", "look_again", "perceive"])
def test_the_engine_uses_no_double_precision(ptx, name):
    assert [line for line in ptx[name].splitlines() if ".f64" in line] == []


def test_the_cuda_wrappers_agree_with_the_cpu_when_run_as_plain_python(monkeypatch):
    """Plain Python also checks every index, which compiled kernels do not."""
    from hideseek.envs.physics.cuda import kernel_source

    def interpret(self, rule, *arrays, private=False):
        arrays = [array.view(np.recarray) if array.dtype.names else array for array in arrays]
        source = kernel_source(rule, arrays, private)

        def launch():
            for thread in range(len(arrays[0]) + 1):  # One too many, as in a real block.
                source.__globals__["cuda"] = SimpleNamespace(
                    grid=lambda _, thread=thread: thread, local=SimpleNamespace(array=np.recarray)
                )
                source(*arrays[:3], tuple(arrays[3:]))

        return launch

    compiled = hideseek.batch_env("quadrant", 3, steps=5)
    monkeypatch.setattr(CpuLauncher, "kernel", interpret)
    plain = hideseek.batch_env("quadrant", 3, steps=5)
    compiled.reset(1), plain.reset(1)
    for actions in np.random.default_rng(0).integers(0, [11, 11, 11, 2, 2], (12, 3, 4, 5)):
        first, second = compiled.step(actions), plain.step(actions)
        for view in (first.view, second.view):
            view.state.pop("doors", None)  # Its two posts tie as a door's nearest wall.
        torch.testing.assert_close(first.view.tensors(), second.view.tensors(), atol=0.01, rtol=0)
        torch.testing.assert_close(first.reward, second.reward)


@needs_gpu
@pytest.mark.parametrize("name", registry.BUILT_IN)
def test_a_gpu_step_agrees_with_the_cpu(name):
    cpu, gpu = (hideseek.batch_env(name, 512, device) for device in ("cpu", "cuda"))
    view = cpu.reset(0)
    gpu.reset(0)
    act = RandomPlayer().actor(cpu, "", torch.Generator().manual_seed(0))
    for _ in range(cpu.spec.episode_steps + 5):
        gpu.set_state(cpu.get_state())  # Rounding differs, and contacts amplify it over many steps.
        actions = act(view, view.present)
        first, second = cpu.step(actions), gpu.step(actions)
        error = first.view.observations["self"] - second.view.observations["self"].cpu()
        assert (error.abs().amax((1, 2)) < 0.01).float().mean() > 0.98
        assert (first.reward == second.reward.cpu()).float().mean() > 0.98


@needs_gpu
def test_training_runs_on_a_gpu(tmp_path):
    result = hideseek.train("quadrant", tmp_path, episodes=20_000, worlds=1024, device="cuda")
    assert hideseek.evaluate("random", result.folder)["stats"]["hidden_share"] < 0.3
