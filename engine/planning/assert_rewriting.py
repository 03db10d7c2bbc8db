"""Rewrites the `assert` statements of a pack as it is imported.

Each then reports its operands to `execution.assertions`, and `python -O` no longer drops it.
"""

import ast
import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from ..files.text import read_text

_RUNTIME = "seatrial.engine.execution.expecting.assertions"
# No source code can spell these names, so they clash with none of the pack's.
_CLASS, _INSTANCE = "@Assertion", "@assertion"
_ENCODING_LINE = re.compile(rb"(?:.*\n)?[ \t]*#.*coding[:=]")
_SHOWN = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp)
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.JoinedStr)


class RewritingLoader(SourceFileLoader):
    """Loads a module with its assertions rewritten. Such code is never cached."""

    def get_code(self, fullname: str) -> CodeType | None:
        if not re.search(rb"assert|wait_until|\0", self.get_data(self.path)):
            return super().get_code(fullname)
        tree = _Statements().visit(parse_source(Path(self.path)))
        return compile(ast.fix_missing_locations(tree), self.path, "exec", dont_inherit=True)


def parse_source(file: Path) -> ast.Module:
    """Python itself reads no UTF-16, and names no line for a byte that it cannot decode."""
    source = file.read_bytes()
    text = source if _ENCODING_LINE.match(source) else read_text(file, limit=len(source))
    return ast.parse(text, str(file))


class _Finder:
    """Gives the modules that belong to a pack the `RewritingLoader`."""

    def __init__(self) -> None:
        self.folders: set[Path] = set()
        self.packages: set[str] = set()

    def owns(self, name: str, file: Path) -> bool:
        package = name.partition(".")[0]
        if package == "seatrial":
            return False
        # A project's folder may also hold its virtual environment.
        inside = (file.relative_to(each) for each in self.folders if file.is_relative_to(each))
        return package in self.packages or any("site-packages" not in p.parts for p in inside)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (package := name.partition(".")[0]) == "seatrial" or package in sys.stdlib_module_names:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        finders = later if package in self.packages else [PathFinder]
        spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
        if not (spec and spec.origin and type(spec.loader) is SourceFileLoader):
            return None
        if not self.owns(name, Path(spec.origin)):
            return None
        spec.loader = RewritingLoader(name, spec.origin)
        return spec


_finder = _Finder()


def rewrite_imports(*, folder: Path | None = None, package: str = "") -> None:
    """From now on, rewrite the modules below this folder, or in this top-level package."""
    if package == "seatrial":
        return
    _finder.folders.update([folder] if folder else [])
    _finder.packages.update([package] if package else [])
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def pack_source_files() -> dict[str, Path]:
    """The file of each loaded module of a pack, by the module's name."""
    return {
        name: Path(file)
        for name, module in list(sys.modules.items())
        if (file := getattr(module, "__dict__", {}).get("__file__")) and file.endswith(".py")
        if name.startswith("seatrial.scenarios.") or _finder.owns(name, Path(file))
    }


class _Statements(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        # `assert a and b` means the same as two assertions, and each is then judged by itself.
        is_several = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
        tests = (
            node.test.values if is_several and isinstance(node.test, ast.BoolOp) else [node.test]
        )
        return [ast.copy_location(each, node) for test in tests for each in _expand(test, node.msg)]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """`wait_until(lambda: a == b)` is an assertion too, so that a failure shows `a`."""
        match node:
            case ast.Call(
                ast.Attribute(attr="wait_until"), [ast.Lambda(body=ast.Compare()) as condition, *_]
            ):
                arguments, test = _instrument(condition.body)
                runtime = ast.parse(
                    f"__import__({_RUNTIME!r}, fromlist=['*']).Assertion", mode="eval"
                )
                made = ast.NamedExpr(
                    ast.Name(_INSTANCE, ast.Store()), ast.Call(runtime.body, arguments, [])
                )
                for part in ast.walk(made):
                    ast.copy_location(part, condition)
                condition.body = ast.Call(ast.Attribute(made, "require", ast.Load()), [test], [])
                return node
            case _:
                return self.generic_visit(node)


def _instrument(test: ast.expr) -> tuple[list[ast.expr], ast.expr]:
    """The arguments of its `Assertion`, and the test. Each part is still evaluated once."""
    source, operator = ast.unparse(test), ""
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        operator, operands = type(test.ops[0]).__name__, [test.left, *test.comparators]
        is_reversed = isinstance(test.left, ast.Constant) and operator == "Eq"
        roles = ("right", "left") if is_reversed else ("left", "right")
        left, right = (
            _call(role, _Parts().visit(e)) for role, e in zip(roles, operands, strict=True)
        )
        test = ast.Compare(left, test.ops, [right])
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        operator, test = "Not", ast.UnaryOp(test.op, _call("left", _Parts().visit(test.operand)))
    else:
        test = _call("left", _Parts().visit(test))
    return [ast.Constant(source), ast.Constant(operator)], test


def _expand(test: ast.expr, message: ast.expr | None) -> list[ast.stmt]:
    """The statements for one assertion."""
    arguments, test = _instrument(test)
    made = ast.Call(ast.Name(_CLASS, ast.Load()), arguments, [])
    failure = ast.Raise(_call("failed", *([message] if message else [])))
    return [
        ast.ImportFrom(_RUNTIME, [ast.alias("Assertion", _CLASS)], 0),
        ast.Assign([ast.Name(_INSTANCE, ast.Store())], made),
        ast.If(test, [ast.Expr(_call("held"))], [failure]),
        ast.Delete([ast.Name(_INSTANCE, ast.Del())]),
    ]


class _Parts(ast.NodeTransformer):
    """Has the variables and calls within an assertion report their values."""

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, _OWN_SCOPE):
            return node
        is_shown = isinstance(node, _SHOWN) and not isinstance(getattr(node, "ctx", 0), ast.Store)
        source = ast.unparse(node) if is_shown else ""
        node = self.generic_visit(node)
        if not (is_shown and isinstance(node, ast.expr)):
            return node
        return ast.copy_location(_call("part", ast.Constant(source), node), node)


def _call(method: str, *arguments: ast.expr | ast.AST) -> ast.Call:
    function = ast.Attribute(ast.Name(_INSTANCE, ast.Load()), method, ast.Load())
    return ast.Call(function, [each for each in arguments if isinstance(each, ast.expr)], [])
