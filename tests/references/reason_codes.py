"""The page of reason codes, which are found at the calls that block or skip a step."""

import ast
import re

from seatrial.engine import outcome
from support import REPO

from .markdown import bullets, plain

_FOLDERS = {
    "Any pack": ["engine"],
    "The `nemoclaw` pack": ["scenarios/nemoclaw"],
    "The `hosts` pack": ["scenarios/hosts", "clients/hosts"],
}
_PARAMETERS = {
    "block": ("message", "remedy", "code"),
    "blocked": ("code", "message", "remedy"),
    "Unusable": ("code", "message", "remedy"),
    "_unusable": ("code", "message"),
    "not_executed": ("code", "message"),
}
_GAP = "…"


def reason_codes():
    yield "# Reason codes"
    yield f"Each code is listed with its messages, in which {_GAP} stands for a name or a value."
    for heading, folders in _FOLDERS.items():
        files = sorted(file for folder in folders for file in (REPO / folder).rglob("*.py"))
        found = {}
        for code, text in (each for file in files for each in _messages(file)):
            found.setdefault(code, {})[text] = None
        yield f"## {heading}"
        for code in sorted(found):
            yield from (f"### `{code}`", bullets(map(plain, filter(None, found[code]))))


def _messages(file):
    source = file.read_text()
    if "standin" not in file.parts and re.search(rf"({'|'.join(_PARAMETERS)})\(", source):
        module = ast.parse(source)
        for call, names in _calls(module, {}):
            given = dict(zip(_PARAMETERS[_called(call)], call.args, strict=False))
            given |= {keyword.arg: keyword.value for keyword in call.keywords}
            code, *texts = (_text(given.get(key), names) for key in ("code", "message", "remedy"))
            if re.fullmatch(r"[a-z][a-z-]+", code):
                yield code, " ".join(_sentence(text) for text in texts if re.search(r"\w", text))


def _calls(node, names):
    """Each call that gives a code, with the values that have been assigned before it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Assign):
            [target, *_], value = child.targets, child.value
            is_pairs = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            pairs = zip(target.elts, value.elts, strict=False) if is_pairs else [(target, value)]
            names |= {ast.unparse(name): _text(value, names) for name, value in pairs}
        if isinstance(child, ast.Call) and _called(child) in _PARAMETERS:
            yield child, dict(names)
        yield from _calls(child, dict(names) if isinstance(child, ast.FunctionDef) else names)


def _called(call):
    return getattr(call.func, "attr", getattr(call.func, "id", ""))


def _text(node, names):
    match node:
        case ast.Constant(value=str() | int() as value):
            return str(value)
        case ast.JoinedStr(values=parts):
            return re.sub(f"{_GAP}+", _GAP, "".join(_text(part, names) for part in parts))
        case ast.FormattedValue(value=value) | ast.IfExp(body=value):
            return _text(value, names)
        case ast.Name(id=name) if name in names:
            return names[name]
        case ast.Name(id=name) if name.isupper():
            return str(getattr(outcome, name, _GAP))
    return _GAP


def _sentence(text):
    """The messages of steps that were not executed are written as clauses."""
    if text.endswith((".", _GAP)):
        return text.replace(f"{_GAP}.", _GAP)
    return f"{text[0].upper()}{text[1:]}."
