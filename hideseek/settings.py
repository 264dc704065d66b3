"""Turning users' keys and values into frozen dataclasses that check themselves."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

import pydantic

from hideseek.errors import InputError, unknown

T = TypeVar("T")


def parse(kind: type[T], values: Mapping[str, Any], what: str) -> T:
    """Build the dataclass `kind`, converting text such as "3" to each field's type.

    Args:
        what: what to call a key in an error, such as "option".
    """
    _reject_unknown_keys(kind, values, what)
    try:
        return pydantic.TypeAdapter(kind).validate_python(values)
    except pydantic.ValidationError as failure:
        error = failure.errors()[0]
        if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
            raise cause from None
        key = ".".join(map(str, error["loc"]))
        raise InputError(f"Bad {what} {key} = {error['input']!r}: {error['msg']}.") from None


def _reject_unknown_keys(kind: Any, values: Mapping[str, Any], what: str) -> None:
    fields = {field.name: field.type for field in dataclasses.fields(kind)}
    for key, value in values.items():
        if key not in fields:
            raise unknown(what, key, fields)
        if dataclasses.is_dataclass(fields[key]) and isinstance(value, Mapping):
            _reject_unknown_keys(fields[key], value, f"{key} {what}")


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Combine nested settings; later layers win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = merge(merged[key], value) if nested else value
    return merged


def require_range(settings: object, low: float, high: float, *names: str) -> None:
    """Refuse any named field outside [low, high]. None, which means "choose for me", passes."""
    for name in names:
        value = getattr(settings, name)
        if value is not None and not low <= value <= high:
            raise InputError(f"{name} must be from {low:,} to {high:,}, got {value}.")
