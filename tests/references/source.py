"""Reads docstrings from the source, including those that follow a variable or a field."""

import ast
import inspect
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path


@cache
def tree(module):
    return ast.parse(Path(module.__file__).read_text())


def definitions(body):
    """Each name's statement and docstring. That of a variable is the string after it."""
    found = {}
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node, ast.get_docstring(node) or ""
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            has_text = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
            text = inspect.cleandoc(after.value.value) if has_text else ""
            found[ast.unparse(target)] = node, text
    return found


def docstring(path):
    """The docstring of `module` or `module:name.member`, where the module is below `seatrial`."""
    module, _, names = path.partition(":")
    node = tree(import_module(f"seatrial.{module}"))
    text = ast.get_docstring(node)
    for name in filter(None, names.split(".")):
        node, text = definitions(node.body)[name]
    assert text, f"{path} needs a docstring, since the reference shows it."
    return text


def details(path):
    """That docstring without its summary line, which is written for readers of the code."""
    return docstring(path).split("\n\n", 1)[1]


def member_docstring(kind, name):
    return docstring(f"{kind.__module__.removeprefix('seatrial.')}:{kind.__name__}.{name}")
