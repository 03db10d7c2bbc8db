"""Saves the user's own settings file."""

from collections.abc import Mapping, Sequence
from typing import Any

import tomli_w

from ...engine.authoring.pack import Setting
from ...engine.errors import InputError
from ...engine.files.atomic import replace_file
from ...engine.frontend.settings import (
    SCHEMA_VERSION,
    check_entries,
    fold_key,
    user_entries,
    user_file,
)


def save_user_settings(from_packs: Sequence[Setting], changes: Mapping[str, str]) -> None:
    """Set these keys, drop those given as empty, and keep the rest. Comments are not kept."""
    changed = {fold_key(key) for key in changes}
    entries = {key: value for key, value in user_entries().items() if fold_key(key) not in changed}
    entries |= {key: value for key, value in changes.items() if value}
    check_entries(from_packs, entries)
    document: dict[str, Any] = {"schema_version": SCHEMA_VERSION}
    for key, value in entries.items():
        section, dot, name = key.partition(".")
        (document.setdefault(section, {}) if dot else document)[name or section] = value
    path = user_file()
    try:
        replace_file(path, tomli_w.dumps(document))
    except OSError as error:
        raise InputError(f"Not saved: cannot write {path}: {error.strerror}.") from None
