"""Loading users' code by name, and deciding when a name found in a file may be loaded."""

import hashlib
import importlib.util
import json
import os
import pkgutil
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hideseek.errors import HideSeekError, InputError
from hideseek.files import cache_folder

_PACKAGE = str(Path(__file__).parent)
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def is_reference(name: str | None) -> bool:
    """Say whether a name is `module:callable` or `file.py:callable`."""
    return name is not None and ":" in name


def absolute(name: str) -> str:
    """Return a name that means the same from any folder."""
    source, _, attribute = name.rpartition(":")
    return f"{Path(source).resolve()}:{attribute}" if source.endswith(".py") else name


def load(reference: str) -> Any:
    source, _, attribute = absolute(reference).rpartition(":")
    if source.endswith(".py"):
        source = _import_file(Path(source))
    elif os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # As `python -m` would find it, but shadowing nothing.
    with blaming(f"Loading {reference}"):
        found = pkgutil.resolve_name(f"{source}:{attribute}")
    if not callable(found):
        raise InputError(f"{reference} must be a function or class, not a {type(found).__name__}.")
    return found


def _import_file(path: Path) -> str:
    name = f"hideseek_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        spec: Any = importlib.util.spec_from_file_location(name, path)
        sys.path.append(str(path.parent))  # So that it can import its neighbours.
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            with blaming(f"Loading {path.name}"):
                spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return name


def is_users(filename: str) -> bool:
    return not filename.startswith((_PACKAGE, "<", *_LIBRARIES))


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn an exception from a plug-in into one sentence that points at the plug-in's line."""
    try:
        yield
    except HideSeekError:
        raise
    except Exception as error:
        frames = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if not frame.filename.startswith((_PACKAGE, "<", _LIBRARIES[0] + "/importlib"))
            and not frame.filename.endswith(("contextlib.py", "pkgutil.py"))
        ]
        frames = [frame for frame in frames if is_users(frame.filename)] or frames
        where = (
            f" at {frames[-1].filename}:{frames[-1].lineno} (`{frames[-1].line}`)" if frames else ""
        )
        message = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{what} failed{where}: {type(error).__name__}: {message}.") from error


def _trust_file(code: Any) -> Path:
    digest = hashlib.sha256(json.dumps(code, sort_keys=True).encode()).hexdigest()
    return cache_folder() / "trusted" / digest


def remember(code: Any) -> None:
    """Note that this user chose to run `code`: a plug-in's name, with its options."""
    try:
        _trust_file(code).parent.mkdir(parents=True, exist_ok=True)
        _trust_file(code).touch()
    except OSError:
        pass  # With no home to write to, the user is asked for --trust instead.


def require_trust(code: Any, trust: bool) -> None:
    """Refuse `code` named by a checkpoint, unless this user has trained with it or says so now."""
    if not trust and not _trust_file(code).exists():
        raise InputError(
            f"This checkpoint asks to run the plug-in {json.dumps(code)}, which you have not "
            "trained with here; add --trust if you want that."
        )
