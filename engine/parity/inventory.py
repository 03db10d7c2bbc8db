"""Reads an inventory: the messages that each legacy script really holds."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import InputError
from ..files.text import read_text

SIZE_LIMIT = 16 * 2**20

Inventory = dict[str, list[str]]
"""The messages, by the script's base name."""


def read_inventory(path: Path) -> Inventory:
    try:
        document: Any = json.loads(read_text(path, limit=SIZE_LIMIT))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not JSON: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}:1: this JSON is too deep, or has too long a number.") from None
    inventory: Inventory = {}
    place = "the file"
    try:
        for number, entry in enumerate(document["entrypoints"]):
            place = f"entrypoints[{number}]"
            texts = [assertion["text"].strip() for assertion in entry["assertions"]]
            inventory.setdefault(PurePosixPath(entry["script"]).name, []).extend(texts)
    except (LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path}: {place} is not as an inventory has it: `entrypoints`, each with a `script` "
            "and with `assertions` that have a `text`."
        ) from None
    if not inventory:
        raise InputError(f"{path}: this inventory lists no script.")
    return inventory
