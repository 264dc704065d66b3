"""Learning in games: mathematics on arrays. It imports no environment, agent or trainer."""
