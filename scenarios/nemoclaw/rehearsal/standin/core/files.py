"""Files, and the JSON records in them."""

import os
import time

TYPE_CHECKING = False  # importing typing would slow every command
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]


def read(path: str) -> str:
    """The text of a file, or an empty string if it is missing."""
    try:
        with open(path, encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def list_folder(path: str) -> list[str]:
    """The sorted names in a folder, or none if it is missing."""
    return sorted(os.listdir(path)) if os.path.isdir(path) else []


def write(path: str, text: str, mode: int = 0o600) -> None:
    """Replace a file atomically, since commands run at the same time."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}"
    with open(draft, "w", encoding="utf-8", errors="surrogateescape") as file:
        os.fchmod(file.fileno(), mode)
        file.write(text)
    os.replace(draft, path)


def link(path: str, target: str) -> None:
    """Replace a symbolic link atomically."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(4).hex()}"
    os.symlink(target, draft)
    os.replace(draft, path)


def read_json(path: str) -> Json:
    """The JSON object in a file, or an empty one if the file is missing."""
    import json

    return json.loads(read(path) or "{}")


def write_json(path: str, data: Json) -> None:
    """Replace a file with indented JSON."""
    import json

    write(path, json.dumps(data, indent=2))


def now(layout: str = "%Y-%m-%dT%H:%M:%S.000Z") -> str:
    """The time in UTC."""
    return time.strftime(layout, time.gmtime())


def new_id() -> str:
    """A random ID in the form of a UUID."""
    return "-".join(os.urandom(size).hex() for size in (4, 2, 2, 2, 6))
