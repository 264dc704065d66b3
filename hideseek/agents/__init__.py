"""Networks, players, and their files."""
