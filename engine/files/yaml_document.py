"""YAML as plain data that remembers its lines.

The data is built from the parser's events, so that no tag constructs anything and limits on
depth and aliases apply before the cost is paid.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias, cast

import yaml

from ..errors import InputError
from .text import DEFAULT_LIMIT, read_text

Scalar: TypeAlias = str | int | float | bool | None
Value: TypeAlias = "Scalar | list[Value] | dict[str, Value]"
KeyPath: TypeAlias = tuple[str | int, ...]

MAX_DEPTH = 64
MAX_REPEATED = 250_000  # values and characters that aliases may add to a document
MAX_VALUES = 1_500_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONSTANTS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_TAGS: dict[str, type] = {
    "tag:yaml.org,2002:str": str,
    "tag:yaml.org,2002:int": int,
    "tag:yaml.org,2002:float": float,
    "tag:yaml.org,2002:bool": bool,
    "tag:yaml.org,2002:null": type(None),
    "tag:yaml.org,2002:seq": list,
    "tag:yaml.org,2002:map": dict,
}
_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,18})?")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_FALSE_SPACE = re.compile("[\xa0\u2000-\u200b\u202f\u3000\ufeff]")  # as pasted from web pages
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,15}(?:[A-Z_][a-z]{1,15}){0,3}")


@dataclass(frozen=True)
class YamlDocument:
    """One file's data. Keys are always text; an empty file holds `None`."""

    path: Path
    data: Value
    lines: Mapping[KeyPath, int]

    def line(self, keys: KeyPath) -> int:
        """The line of that key or list item, or of its nearest parent that the file has."""
        while keys and keys not in self.lines:
            keys = keys[:-1]
        return self.lines.get(keys, 1)


def read_yaml(
    path: Path, *, limit: int = DEFAULT_LIMIT, most_values: int = MAX_VALUES
) -> YamlDocument:
    """Read a file of one YAML document and at most `limit` bytes, or raise `InputError`."""
    text = read_text(path, limit=limit)
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise InputError(f"{path}:{line}: remove the control character U+{ord(control[0]):04X}.")
    try:
        root = _Composer(path, text, most_values).document()
    except yaml.MarkedYAMLError as error:
        # The original shows a snippet of the source, so it must not be chained.
        raise InputError(f"{path}:{_syntax_problem(error, text)}") from None
    except (ValueError, OverflowError):  # the pure Python parser, on an escape beyond Unicode
        line = re.split(r"\\U(?!000|0010)", text)[0].count("\n") + 1
        raise InputError(f"{path}:{line}: invalid YAML: this escape is out of range.") from None
    lines: dict[KeyPath, int] = {}
    return YamlDocument(path, _flatten(root, (), lines), lines)


@dataclass(frozen=True, slots=True)
class _Node:
    content: "Scalar | list[_Node] | dict[str, _Node]"
    line: int
    size: int = 1  # with aliases expanded
    height: int = 0


class _Composer:
    def __init__(self, path: Path, text: str, most_values: int) -> None:
        self._path = path
        self._max_values, self._values = most_values, 0
        self._events: Iterator[yaml.Event] = cast(Any, yaml).parse(text, Loader=_LOADER)
        self._anchors: dict[str, _Node] = {}
        self._repeated = 0

    def document(self) -> _Node:
        root = _Node(None, 1)
        for event in self._events:
            if not isinstance(event, yaml.DocumentStartEvent):
                continue
            node = self._node(next(self._events), depth=0)
            if node.content is None:  # a stray `---` starts an empty document
                continue
            if root.content is not None:
                raise self._error(event, "a second YAML document starts here. Keep one in a file.")
            root = node
        return root

    def _node(self, event: yaml.Event, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        self._limit_depth(event, depth)
        self._values += 1 + depth // 8  # a deep value costs more, since its path is kept
        if self._values > self._max_values:
            cause = f"the file is too large: it passes {self._max_values:,} keys and values here."
            raise self._error(event, cause)
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(_scalar(event), _line(event), size=1 + len(event.value))
        elif isinstance(event, yaml.SequenceStartEvent):
            items = [self._node(item, depth + 1) for item in self._children()]
            node = _collection(items, _line(event))
        else:
            node = _collection(self._entries(depth + 1), _line(event))
        tag = getattr(event, "tag", None)
        if tag not in (None, "!") and _TAGS.get(tag) is not type(node.content):
            cause = "this tag is unknown or does not fit its value. Quote text that starts with !."
            raise self._error(event, cause)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = node
        return node

    def _children(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _entries(self, depth: int) -> dict[str, _Node]:
        entries: dict[str, _Node] = {}
        for event in self._children():
            key = self._key(event)
            if key in entries:
                name = f" {key}" if _PLAIN_WORD.fullmatch(key) else ""
                cause = f"duplicate key{name}: line {entries[key].line} has it too. Keep one."
                raise self._error(event, cause)
            entries[key] = replace(self._node(next(self._events), depth), line=_line(event))
        if (merge := entries.pop("<<", None)) is not None:
            for source in merge.content if isinstance(merge.content, list) else [merge]:
                if not isinstance(source.content, dict):
                    raise InputError(f"{self._path}:{merge.line}: << can merge only maps.")
                for key, node in source.content.items():
                    entries.setdefault(key, node)
        return entries

    def _key(self, event: yaml.Event) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise self._error(event, "a key must be text. Quote a value that starts with { or [.")
        if _FALSE_SPACE.match(event.value):
            character = f"U+{ord(event.value[0]):04X}"
            raise self._error(event, f"this line is indented with {character}. Use plain spaces.")
        self._node(event, depth=0)  # a key may carry a tag or an anchor too
        return event.value

    def _alias(self, event: yaml.AliasEvent, depth: int) -> _Node:
        node = self._anchors.get(event.anchor or "")
        if node is None:
            cause = "this alias names no complete anchor above it. Quote text that starts with *."
            raise self._error(event, cause)
        self._limit_depth(event, depth + node.height)
        self._repeated += node.size
        if self._repeated > MAX_REPEATED:
            cause = f"aliases repeat more than {MAX_REPEATED:,} values and characters."
            raise self._error(event, cause)
        return replace(node, line=_line(event))

    def _limit_depth(self, event: yaml.Event, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(event, f"this is nested more than {MAX_DEPTH} levels deep.")

    def _error(self, event: yaml.Event, cause: str) -> InputError:
        return InputError(f"{self._path}:{_line(event)}: {cause}")


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _scalar(event: yaml.ScalarEvent) -> Scalar:
    """A value is a number only if it prints back the same, so `3.10` and `0755` stay text."""
    text = event.value
    is_text = _TAGS.get(event.tag, str) is str if event.tag else bool(event.style)
    if is_text:
        return text
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        if str(number) == text:
            return number
    return text


def _collection(content: list[_Node] | dict[str, _Node], line: int) -> _Node:
    children = content if isinstance(content, list) else list(content.values())
    keys = sum(map(len, content)) if isinstance(content, dict) else 0
    size = 1 + keys + sum(child.size for child in children)
    return _Node(content, line, size, 1 + max((child.height for child in children), default=0))


def _flatten(node: _Node, keys: KeyPath, lines: dict[KeyPath, int]) -> Value:
    lines[keys] = node.line
    if isinstance(node.content, dict):
        return {key: _flatten(child, (*keys, key), lines) for key, child in node.content.items()}
    if isinstance(node.content, list):
        return [_flatten(child, (*keys, index), lines) for index, child in enumerate(node.content)]
    return node.content


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> str:
    """`LINE: cause`, in the parser's words but without any quote from the source."""
    lines = text.removesuffix("\n").split("\n")
    line = min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines))
    problem = error.problem or "it cannot be parsed"
    if re.match(r"[ -]*\t", lines[line - 1]) or "'\\t'" in problem:
        return f"{line}: YAML does not allow a tab here. Use spaces."
    if lines[line - 1].startswith("```"):
        return f"{line}: remove this Markdown code fence."
    for near in (line, max(line - 1, 1)):  # the parser may report it one line late
        if space := _FALSE_SPACE.search(lines[near - 1].partition("#")[0]):
            return f"{near}: this line has U+{ord(space[0]):04X} in place of a plain space."
    problem = re.sub(r", but (found|got) .*|(?<=handle) .*", "", problem)
    if error.context and error.context_mark and error.context_mark.line + 1 < line:
        problem += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    return f"{line}: invalid YAML: {problem}."
