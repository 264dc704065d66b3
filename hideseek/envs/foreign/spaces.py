"""Translating between Gymnasium's spaces and our fields and action rows."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from hideseek.envs.spec import Image
from hideseek.errors import InputError

MASK = "action_mask"
SMALLEST_IMAGE = 8
_LEAVES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
Path = tuple[Any, ...]


def _leaves(space: spaces.Space, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, part in parts:
            yield from _leaves(part, (*path, key))
    elif isinstance(space, _LEAVES):
        yield path, space
    else:
        raise InputError(
            f"The space {type(space).__name__} is not supported; build it from Box, Discrete, "
            "MultiDiscrete, MultiBinary, Dict and Tuple."
        )


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def _as_image(pixels: np.ndarray) -> np.ndarray:
    """Return [height, width, channel] pixels from grey or channel-first ones."""
    if pixels.ndim == 2:
        return pixels[..., None]
    return np.moveaxis(pixels, 0, -1) if pixels.shape[0] < min(pixels.shape[1:]) else pixels


def _is_image(space: spaces.Space) -> bool:
    return (
        isinstance(space, spaces.Box)
        and space.dtype == np.uint8
        and len(space.shape) in (2, 3)
        and space.high.max() == 255
        and sorted(space.shape)[-2] >= SMALLEST_IMAGE
    )


class ObservationCodec:
    """Writes an observation as images and one flat vector. Discrete parts become one-hot."""

    def __init__(self, space: spaces.Space, first_column: int = 0, first_image: int = 0) -> None:
        self.images: dict[str, Image] = {}
        self._images: dict[str, Path] = {}
        self._parts: list[tuple[Path, Any, slice]] = []
        self.stop = first_column
        for path, leaf in _leaves(space):
            if path[:1] == (MASK,):
                continue
            if _is_image(leaf):
                name = f"image_{first_image + len(self.images)}"
                self.images[name], self._images[name] = Image(*_as_image(leaf.low).shape), path
            else:
                start, self.stop = self.stop, self.stop + spaces.flatdim(leaf)
                self._parts.append((path, leaf, slice(start, self.stop)))

    def write(
        self, observation: Any, arrays: Mapping[str, np.ndarray], vector: str, at: Any
    ) -> None:
        row = arrays[vector][at]
        for path, leaf, columns in self._parts:
            value = _at(observation, path)
            flat = np.ravel(value) if isinstance(leaf, spaces.Box) else spaces.flatten(leaf, value)
            if len(flat) != columns.stop - columns.start:  # NumPy would spread a lone number.
                raise InputError(f"An observation of shape {np.shape(value)} is not in {leaf}.")
            row[columns] = flat
        for name, path in self._images.items():
            arrays[name][at] = _as_image(np.asarray(_at(observation, path)))


class ActionCodec:
    """Reads an action from choice indices and continuous values in [-1, 1]."""

    def __init__(self, space: spaces.Space) -> None:
        self.choices: list[int] = []
        self.continuous = 0
        self._read = self._reader(space)

    def _reader(self, space: Any) -> Any:
        """Claim columns for `space`, and return the function that builds its value from them."""
        if isinstance(space, spaces.Dict):
            named = {key: self._reader(part) for key, part in space.items()}
            return lambda *row: {key: read(*row) for key, read in named.items()}
        if isinstance(space, spaces.Tuple):
            readers = [self._reader(part) for part in space]
            return lambda *row: tuple(read(*row) for read in readers)
        next(_leaves(space))
        if isinstance(space, spaces.Box):
            start, self.continuous = self.continuous, self.continuous + space.low.size
            own = slice(start, self.continuous)
            return lambda _, values: _stretch(values[own].reshape(space.shape), space)
        first = len(self.choices)
        if isinstance(space, spaces.Discrete):
            self.choices.append(int(space.n))
            return lambda choices, _: int(choices[first]) + int(space.start)
        binary = isinstance(space, spaces.MultiBinary)
        self.choices += np.broadcast_to(2 if binary else space.nvec, space.shape).ravel().tolist()
        own, lowest = slice(first, len(self.choices)), 0 if binary else space.start
        return lambda choices, _: (choices[own].reshape(space.shape) + lowest).astype(space.dtype)

    def read(self, row: np.ndarray, choice_columns: int) -> Any:
        return self._read(row, row[choice_columns:])


def _stretch(values: np.ndarray, box: spaces.Box) -> np.ndarray:
    """Map [-1, 1] onto a box. An unbounded side is reached through artanh, out to about 5."""
    if box.is_bounded():
        values = box.low + (values.astype(float) + 1) / 2 * (box.high.astype(float) - box.low)
    else:
        free = np.arctanh(0.9999 * values)
        low = np.where(box.bounded_below, box.low, 0.0)
        high = np.where(box.bounded_above, box.high, 0.0)
        both = low + (values + 1) / 2 * (high - low)
        one = np.where(box.bounded_below, low + np.exp(free), high - np.exp(-free))
        sides = box.bounded_below.astype(int) + box.bounded_above
        values = np.choose(sides, [free, one, both])
    whole = np.issubdtype(box.dtype, np.integer)
    return np.asarray(np.clip(np.round(values) if whole else values, box.low, box.high), box.dtype)


def find_mask(observation: Any, info: Any) -> np.ndarray | None:
    """Return an action mask, flat, from where PettingZoo and Gymnasium users put it."""
    for place in (observation, info):
        if isinstance(place, Mapping) and MASK in place:
            return _flat(place[MASK])
    return None


def _flat(mask: Any) -> np.ndarray:
    if isinstance(mask, Mapping):
        mask = [mask[key] for key in sorted(mask)]  # The order of a Dict space.
    if isinstance(mask, tuple | list):
        return np.concatenate([_flat(part) for part in mask])
    return np.ravel(mask)
