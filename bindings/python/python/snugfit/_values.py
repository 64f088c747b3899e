"""Conversions that the native half calls for values that are not plain JSON."""

import binascii
import enum
import json
import numbers
from collections.abc import Mapping, Sequence
from typing import Any


def plain(value: Any) -> Any:
    """A step from `value` towards JSON's types, or `value` itself if there is none."""
    if _is_model(value):
        try:
            # SDKs build their objects without validation, which makes pydantic warn.
            return value.model_dump(
                mode="json", by_alias=True, exclude_unset=True, exclude_none=True, warnings=False
            )
        except ValueError:
            return value
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, Sequence):
        return list(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    # The OpenAI and Anthropic SDKs' markers for an argument that is not given.
    return None if type(value).__name__ in ("NotGiven", "Omit") else value


def plain_output(value: Any) -> Any:
    """The same for a tool's output, of which no field may be left out."""
    import dataclasses

    if _is_model(value):
        return value.model_dump(by_alias=True, warnings=False)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return plain(value)


def _is_model(value: Any) -> bool:
    return hasattr(value, "model_dump") and not isinstance(value, type)


def utf8(text: str) -> bytes:
    """A lone surrogate becomes the escape that JSON has for it."""
    return text.encode(errors="backslashreplace")


def parse(text: str, blobs: list[tuple[Any, bytes]]) -> Any:
    """Parses JSON, with each of `blobs` back in place of its base64, which boto3 would encode again."""
    if not blobs:
        return json.loads(text)
    written = {(key, binascii.b2a_base64(blob, newline=False).decode()): blob for key, blob in blobs}

    def restore(members: list[tuple[str, Any]]) -> dict[str, Any]:
        return {k: written.get((k, v), v) if isinstance(v, str) else v for k, v in members}

    return json.loads(text, object_pairs_hook=restore)
