"""Learners in threads, joined by real gloo groups."""

from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import pytest
import torch
import toys
from torch import distributed

from hideseek.training.faults import BrokenRollout
from hideseek.training.peers import PeerLost, Peers
from hideseek.training.rollout import Rollout


def together(size, work):
    """Return what `work(peers)` gives on each of `size` workers."""
    store = distributed.HashStore()

    def run(rank):
        options = distributed.ProcessGroupGloo._Options()
        options._devices = [distributed.ProcessGroupGloo.create_device(hostname="127.0.0.1")]
        return work(Peers(distributed.ProcessGroupGloo(store, rank, size, options)))

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, range(size)))


def updates(learners, count):
    def work(peers):
        learner = learners[peers.rank]
        learner.peers = peers
        learner.restore(learner.counters, learner.shared_state())
        for _ in range(count):
            yield learner.update(), {k: v.clone() for k, v in learner.shared_state().items()}

    return together(len(learners), lambda peers: list(work(peers)))


@pytest.mark.parametrize(
    "settings",
    [
        {"env": "quadrant", "options": {"steps": 10}},
        {"options": {"ragged": True, "cut_off": True}, "policies": "per_team"},
    ],
    ids=["quadrant", "ragged-per-team"],
)
def test_two_workers_given_a_batch_make_the_update_of_one_given_all_of_it(settings):
    ppo = {"rollout_steps": 10, "minibatches": 1, "epochs": 3, "even_steps": "env" in settings}
    whole, *halves = (toys.learner(worlds=12, ppo=ppo, **settings) for _ in range(3))
    before = {name: value.clone() for name, value in whole.model.state_dict().items()}
    whole.collector.collect(torch.Generator().manual_seed(0))
    rollout = whole.collector.rollout

    def work(peers):
        # Unequal shares, so that a plain mean of the gradients would be wrong.
        take = itemgetter((slice(None), [slice(0, 3), slice(3, 12)][peers.rank]))
        share = Rollout(rollout.view.map(take), *map(take, rollout[1:]))
        return halves[peers.rank].ppo.update(share, torch.Generator(), peers)

    health = together(2, work)
    assert health[0] == health[1]
    assert health[0] == pytest.approx(whole.ppo.update(rollout, torch.Generator()), abs=1e-4)
    after, shared = whole.model.state_dict(), halves[0].model.state_dict()
    assert (
        max((after[name] - before[name]).abs().max() for name in after if "weight" in name) > 1e-3
    )
    torch.testing.assert_close(shared, after, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("novelty", ["none", "count", "rnd"])
def test_workers_play_different_worlds_and_hold_one_state_after_every_update(novelty):
    settings = {"ppo": {"rollout_steps": 8}, "intrinsic": {"kind": novelty}}
    learners = [toys.learner(**settings) for _ in range(3)]
    for (first, state), *others in zip(*updates(learners, 3), strict=True):
        for metrics, other_state in others:
            torch.testing.assert_close(other_state, state, atol=0, rtol=0)
            assert metrics["return_reds"] == first["return_reds"]
    assert (first["episodes"], first["world_steps"]) == (3 * 3 * 64, 3 * 3 * 256)
    cues = [learner.collector.rollout.view.observations["cue"] for learner in learners]
    assert not any(torch.equal(cues[at], cues[at - 1]) for at in range(3))
    if novelty == "count":
        assert state["novelty.measure.visits"].sum() == 3 * first["world_steps"]


@pytest.mark.parametrize("draw", ["prioritised", "nash"])
def test_workers_hold_one_pool_with_the_results_of_all(draw):
    pool = {"share": 0.5, "draw": draw, "every": 1, "episodes": 8}
    learners = [toys.learner(ppo={"rollout_steps": 8}, pool=pool) for _ in range(2)]
    (metrics, first), (_, second) = (each[-1] for each in updates(learners, 2))
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert (metrics["episodes"], metrics["pool_episodes"]) == (256, 128)
    games = sum(sum(member.games) for member in learners[0].pool.members.values())
    assert games == pytest.approx(64 * 0.99 + 64)


def test_workers_that_round_differently_still_hold_the_same_weights():
    learners = [toys.learner(precision=precision) for precision in ("float32", "bfloat16")]
    updates(learners, 1)
    first, second = (learner.model.state_dict() for learner in learners)
    torch.testing.assert_close(first, second, atol=0, rtol=0)


def test_one_workers_bad_rollout_is_discarded_by_all():
    learners = [toys.learner(options={"poisoned_steps": steps}) for steps in ([], [2])]
    with pytest.raises(BrokenRollout):
        updates(learners, 1)
    assert [(each.counters.discarded_rollouts, each.counters.updates) for each in learners] == [
        (1, 0)
    ] * 2


def test_waiting_for_a_silent_worker_ends():
    groups = together(3, lambda peers: peers)
    groups[0].patience = 0.1
    with pytest.raises(PeerLost):
        groups[0].add_up(torch.ones(1))
