"""Environments: the batch contract, the physical games and the PettingZoo adapter."""
