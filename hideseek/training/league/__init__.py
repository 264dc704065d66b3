"""Playing against other policies than the current one: in training, and to measure it."""
