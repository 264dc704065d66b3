"""Draw the behaviour curves of docs/results.md, with a colour for each run.

python benchmarks/curves.py RUN [RUN ...]
"""

import sys
from pathlib import Path

from hideseek.render.report import charts, records

if __name__ == "__main__":
    groups = [[record] for record in records.read([Path(name) for name in sys.argv[1:]])]
    for name in ("hidden_share", "climb_share", "ramp_moved_prep"):
        Path(__file__).parents[1].joinpath("docs", f"{name}.svg").write_bytes(
            charts.curves(name, groups)
        )
