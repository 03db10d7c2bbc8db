"""The file from which `--replay` repeats a failing sequence of moves."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired

from typing_extensions import TypedDict

from ..errors import InputError, suggest
from ..files.jsonl import require_version
from ..files.text import read_text
from .model import Model
from .planner import Move

SCHEMA_VERSION = 1
_SIZE_LIMIT = 2**20


class _StoredMove(TypedDict):
    operation: str
    disturbance: NotRequired[str]
    point: NotRequired[str]


class _Stored(TypedDict):
    schema_version: int
    walk: str
    moves: list[_StoredMove]


def replay_text(walk: str, moves: Sequence[Move]) -> str:
    """The content of the file."""
    stored = [
        {"operation": move.operation.id}
        | ({"disturbance": move.disturbance.id} if move.disturbance else {})
        | ({"point": move.point} if move.point else {})
        for move in moves
    ]
    return json.dumps({"schema_version": SCHEMA_VERSION, "walk": walk, "moves": stored}, indent=2)


def read_replay(path: Path) -> _Stored:
    """Raises `InputError`, which names the place in the file."""
    from pydantic import TypeAdapter, ValidationError

    try:
        document = json.loads(read_text(path, limit=_SIZE_LIMIT))
        stored = TypeAdapter(_Stored).validate_python(document)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: this is not JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"{path}: this is nested too deeply.") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise InputError(f"{path}: this is not a replay file: {place}: {first['msg']}.") from None
    require_version(path, stored["schema_version"], SCHEMA_VERSION)
    for number, move in enumerate(document["moves"], 1):
        # A misspelt `disturbance` would be replayed without one, and pass.
        for key in move.keys() - (known := _StoredMove.__annotations__.keys()):
            problem = f"move {number} has the unknown key {key!r}"
            raise InputError(f"{path}: {problem}. {suggest(key, known)}")
    if not stored["moves"]:
        raise InputError(f"{path}: it has no moves.")
    return stored


def moves_in(path: Path, model: Model) -> list[Move]:
    """The file's moves, with this model's operations and disturbances."""
    operations = {each.id: each for each in (*model.operations, *model.recovery)}
    disturbances = {each.id: each for each in model.disturbances}
    moves: list[Move] = []
    for number, stored in enumerate(read_replay(path)["moves"], 1):
        name, other = stored["operation"], stored.get("disturbance", "")
        for noun, id, known in (
            ("operation", name, operations),
            ("disturbance", other, disturbances),
        ):
            if id not in known and (id or noun == "operation"):
                problem = f"move {number} has the {noun} {id!r}, which the pack does not"
                raise InputError(f"{path}: {problem}. {suggest(id, known)}")
        moves.append(Move(operations[name], None, disturbances.get(other), stored.get("point", "")))
    return moves
