"""The report of one or several runs: a single HTML page that needs no network."""
