"""A shard in a process of its own.

It is a plain child process, not one from `multiprocessing`, so that a user's script needs no main
guard. Requests and replies go through its own pipes, and it exits when they close.
"""

import os
import pickle
import subprocess
import sys
import weakref
from typing import Any

import cloudpickle

from hideseek.envs.foreign.shard import Recipe, Shard
from hideseek.errors import HideSeekError, InputError


class Local:
    """A shard in this process, with the interface of `Remote`. It works when asked to reply."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard

    def ask(self, method: str, *arguments: Any) -> None:
        self._request = (method, arguments)

    def reply(self) -> Any:
        method, arguments = self._request
        return getattr(self.shard, method)(*arguments)

    def close(self) -> None:
        self.shard.close()


class Remote:
    def __init__(self, recipe: Recipe, worlds: int) -> None:
        # In a session of its own, Ctrl-C reaches only the trainer, which then saves in good order.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _stop, self._process)
        self._waiting = False
        self._send(cloudpickle.dumps((recipe, worlds)))

    def _send(self, data: bytes) -> None:
        try:
            self._process.stdin.write(data)
            self._process.stdin.flush()
        except BrokenPipeError:
            raise self._died() from None

    def _died(self) -> HideSeekError:
        return HideSeekError(f"An environment's process died, with status {self._process.wait()}.")

    def ask(self, method: str, *arguments: Any) -> None:
        if self._waiting:  # Another shard failed before this one's last reply was read.
            self.reply()
        self._send(pickle.dumps((method, arguments)))
        self._waiting = True

    def reply(self) -> Any:
        self._waiting = False
        try:
            failure, result = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            raise self._died() from None
        if failure:
            raise InputError(failure)
        return result


def _stop(process: Any) -> None:
    try:
        process.communicate(timeout=5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What the environment prints must not mix with the replies.
    setup, shard = pickle.load(requests), None
    while requests.peek(1):  # type: ignore[union-attr]
        method, arguments = pickle.load(requests)
        try:
            shard = shard or Shard(*setup)
            reply = (None, getattr(shard, method)(*arguments))
        except HideSeekError as error:
            reply = (str(error), None)  # type: ignore[assignment]
        pickle.dump(reply, replies)
        replies.flush()
    if shard:
        shard.close()


if __name__ == "__main__":
    _serve()
