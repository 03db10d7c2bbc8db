"""Tells which of the tools that a model is offered are the server's, though hosts rename them."""

import re
from collections.abc import Mapping, Sequence

from ....clients.wire import Tool
from ....clients.wire.messages import as_object, as_text
from ....engine import Json
from ..delivery import holds

_SHORTEST_START = 8
"""A name that a host has shortened keeps at least this much of its start."""


def plain(name: str) -> str:
    """Keep of a name what every host keeps."""
    return re.sub(r"[^a-z0-9]", "", name.casefold())


def match_tools(server: str, own: Mapping[str, Json], offered: Sequence[Tool]) -> dict[str, Tool]:
    """Map each of the server's tools to the one that stands for it. No tool stands for two."""
    prefix = re.compile("(?i)" + "[^a-z0-9]*".join(re.findall(r"[A-Za-z0-9]+", server)))
    rests = {
        place: tool.name[found.end() :].lstrip("_-.")
        for place, tool in enumerate(offered)
        if (found := prefix.search(tool.name)) and plain(tool.name[: found.start()]) in ("", "mcp")
    }
    pairs = [
        (score, name, place)
        for name, definition in own.items()
        for place, rest in rests.items()
        if (score := _score(name, definition, rest, offered[place]))
    ]
    matched: dict[str, Tool] = {}
    for _, name, place in sorted(pairs, key=lambda pair: pair[0], reverse=True):
        if name not in matched and rests.pop(place, None) is not None:
            matched[name] = offered[place]
    return {name: matched[name] for name in own if name in matched}


def _score(name: str, definition: Json, rest: str, tool: Tool) -> tuple[int, ...]:
    """Higher for a likelier match, and empty if this cannot be that tool."""
    ours, theirs = plain(name), plain(rest)
    shared = _shared_start(ours, theirs)
    if shared < min(len(ours), _SHORTEST_START):
        return ()
    about = as_text(definition.get("description")).strip()
    is_described = holds(tool.description, about[:200], anywhere=True)
    # A host changes more than the punctuation only to shorten a name, or to keep two apart.
    is_altered = ours != theirs
    if is_altered and not (is_described and (len(tool.name) >= 56 or _has_suffix(ours, theirs))):
        return ()
    properties = as_object(as_object(definition.get("inputSchema")).get("properties"))
    has_parameters = properties.keys() <= as_object(tool.parameters.get("properties")).keys()
    is_exact = bool(about) and tool.description.strip() == about
    ending = _shared_start(ours[::-1], theirs[::-1])
    return is_described, is_exact, not is_altered, has_parameters, rest == name, shared + ending


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _has_suffix(ours: str, theirs: str) -> bool:
    return bool(re.fullmatch(rf"{ours}(\d{{1,3}}|[0-9a-f]{{6,}})", theirs))


def rival_of(name: str, matched: Mapping[str, Tool]) -> str:
    """Return the tool whose name on the wire this one probably shares, or ""."""
    for other, tool in matched.items():
        _, is_shortened, end = tool.name.partition("...")
        shares_start = plain(name)[:_SHORTEST_START] == plain(other)[:_SHORTEST_START]
        if plain(name) == plain(other) or (is_shortened and shares_start and name.endswith(end)):
            return other
    return ""
