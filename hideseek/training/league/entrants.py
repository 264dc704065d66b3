"""Who plays in a run's league."""

from collections.abc import Sequence
from pathlib import Path

from hideseek import runs
from hideseek.agents.players import load_player, load_policy
from hideseek.errors import InputError
from hideseek.training.evaluation import choose_game

MOST_PLAYERS = 100


class Entrants:
    def __init__(
        self, run: Path, others: Sequence[str | Path], checkpoints: int, trust: bool
    ) -> None:
        if not 3 <= checkpoints <= MOST_PLAYERS - len(others):
            raise InputError(
                f"checkpoints must be at least 3, with at most {MOST_PLAYERS} players in all."
            )
        self.run = run
        self.latest = load_policy(runs.latest_checkpoint(run), trust=trust)
        self.game = choose_game([self.latest], None, {}, trust)
        self.teams = list(self.latest.header.spec.teams)
        stored = runs.kept(run, runs.CHECKPOINTS)
        self.sources = {
            f"update {at}": str(stored[at]) for at in runs.thinned(list(stored), checkpoints)
        }
        """What to load for each player, by its name."""
        self.sources |= {f"player {source}": str(source) for source in others}
        self.players = {
            name: load_player(source, trust=trust) for name, source in self.sources.items()
        }
