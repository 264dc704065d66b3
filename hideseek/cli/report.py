from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tyro

from hideseek import runs
from hideseek.cli.parsing import Trust, parse_flags
from hideseek.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Report:
    """Write one self-contained HTML page: stages, clips, curves, heat maps and the config."""

    runs: tyro.conf.Positional[tuple[Path, ...]]
    """Several are overlaid. Those that differ only by seed share a band."""
    out: Path | None = None
    """By default, report.html in the first run."""
    trust: Trust = False


def run(arguments: Sequence[str]) -> None:
    flags = parse_flags(Report, "report", arguments)
    if not flags.runs:
        raise InputError("Give one or more run folders.")
    if flags.out and (flags.out.suffix.lower() != ".html" or not flags.out.parent.is_dir()):
        raise InputError(f"--out must be an .html file in a folder that exists, got {flags.out}.")
    from hideseek.render.report.page import write_report

    def final_places(checkpoint: Path) -> Any:
        from hideseek.training import evaluation

        return evaluation.final_places(checkpoint, flags.trust)

    write_report(flags.runs, path := flags.out or flags.runs[0] / runs.REPORT, final_places)
    print(f"Saved {path}")
