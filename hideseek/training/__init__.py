"""Self-play training, evaluation and run folders."""
