"""Data-parallel training on Ray. Ray is imported only from here, and only when it is used."""
