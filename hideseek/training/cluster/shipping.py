"""Carrying a run's plug-ins to workers that share no disk with the driver."""

import hashlib
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

import cloudpickle

import hideseek
from hideseek import plugins
from hideseek.envs import registry
from hideseek.errors import InputError
from hideseek.files import cache_folder, replacing
from hideseek.training.config import TrainConfig
from hideseek.training.plan import Plan

MAX_BYTES = 100_000_000


def _own_digest() -> str:
    files = sorted(Path(hideseek.__file__).parent.rglob("*.py"))
    return hashlib.sha256("".join(path.read_text("utf-8") for path in files).encode()).hexdigest()


def _top_level_path(module: ModuleType | None) -> Path | None:
    """Return the file or package folder of a top-level module, if it is the user's own."""
    if (file := getattr(module, "__file__", None)) and plugins.is_users(file):
        path = Path(file).resolve()
        return path.parent if path.stem == "__init__" else path
    return None


def _files_beside(module_name: str) -> tuple[Path, dict[Path, bytes]] | None:
    """Return a plug-in's folder, and the modules and packages in it that have been imported."""
    if not (own := _top_level_path(sys.modules.get(module_name.partition(".")[0]))):
        return None
    imported = {
        _top_level_path(each) for name, each in sys.modules.copy().items() if "." not in name
    }
    files: dict[Path, bytes] = {}
    size = 0
    for top in sorted(path for path in imported if path and path.parent == own.parent):
        for path in top.rglob("*") if top.is_dir() else [top]:
            name = path.relative_to(own.parent)
            if path.is_file() and not any(part.startswith((".", "__pyc")) for part in name.parts):
                if (size := size + path.stat().st_size) > MAX_BYTES:
                    raise InputError(
                        f"{top} is past the {MAX_BYTES // 10**6} MB of plug-ins that can be sent "
                        "to workers; install it as a package on every node."
                    )
                files[name] = path.read_bytes()
    return own.parent, files


@dataclass(frozen=True)
class Parcel:
    folders: dict[Path, dict[Path, bytes]]
    """The files to send from each of the driver's folders."""
    factory: bytes | None
    """The pickled environment, if it goes by a name that only the driver may know."""
    working_folder: Path
    search_path: list[str]
    digest: str
    """Of hideseek's own source."""

    @classmethod
    def pack(cls, plan: Plan) -> "Parcel":
        name, encoder = plan.env_name, plan.config.network.encoder
        code = [registry.find(name), *([plugins.load(encoder)] if encoder else [])]
        modules = [getattr(each, "__module__", "") for each in code]
        modules += [each.rpartition(":")[0] for each in (name, encoder or "")]
        folders = dict(filter(None, map(_files_beside, filter(None, modules))))
        named = not plugins.is_reference(name) and name not in registry.BUILT_IN
        factory = cloudpickle.dumps(code[0]) if named else None
        return cls(folders, factory, Path.cwd(), list(sys.path), _own_digest())

    def unpack(self, plan: Plan) -> tuple[str, TrainConfig]:
        """On a worker, make the plug-ins loadable. Return the plan's game and settings for here."""
        if self.digest != _own_digest():
            raise InputError(
                "A worker has another version of hideseek; install the same one on every node."
            )
        if self.working_folder.is_dir():
            os.chdir(self.working_folder)
        homes = {folder: _home(folder, files) for folder, files in self.folders.items()}
        sys.path[:0] = [str(home) for folder, home in homes.items() if home != folder]
        sys.path += [path for path in self.search_path if path not in sys.path]
        if self.factory:
            with plugins.blaming(f"Loading {plan.env_name}"):
                registry.register(plan.env_name, cloudpickle.loads(self.factory))

        def here(reference: str) -> str:
            source, _, attribute = reference.rpartition(":")
            if source.endswith(".py") and (home := homes.get(Path(source).parent)):
                return f"{home / Path(source).name}:{attribute}"
            return reference

        network = plan.config.network
        network = replace(network, encoder=network.encoder and here(network.encoder))
        return here(plan.env_name), replace(plan.config, network=network)


def _home(folder: Path, files: dict[Path, bytes]) -> Path:
    """Return `folder` if it holds these very files, and so any data too. Else make a copy."""
    if all(
        (folder / name).is_file() and (folder / name).read_bytes() == files[name] for name in files
    ):
        return folder
    # Named by content, so that a replacement worker finds the kernels already compiled.
    home = cache_folder() / "plug-ins" / hashlib.sha256(repr(files).encode()).hexdigest()[:20]
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(home / name) as partial:
            partial.write_bytes(content)
    return home
