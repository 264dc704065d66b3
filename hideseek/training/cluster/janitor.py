"""A process that clears up after a private Ray, however its owner ends.

If the owner is killed, Ray's agents would stay running and its folder would stay on disk.
"""

import select
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def clearing_up(folder: str, processes: Iterable[psutil.Process]) -> Iterator[None]:
    """When this block or this process ends, end `processes` and all they started."""
    command = [sys.executable, "-P", __file__, folder, *(str(each.pid) for each in processes)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        yield


def _serve(folder: str, *ids: str) -> None:
    watched = set(filter(lambda each: str(each.pid) in ids, psutil.process_iter()))
    roots, owner_is_gone = list(watched), False
    while not owner_is_gone:
        # Noted while their parents live: afterwards nothing ties them to this Ray.
        for root in roots:
            with suppress(psutil.NoSuchProcess):
                watched.update(root.children(recursive=True))
        owner_is_gone = bool(select.select([sys.stdin], [], [], 1)[0])
    for process in watched:
        with suppress(psutil.NoSuchProcess):
            process.kill()  # psutil checks that the id has not passed to another process.
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
