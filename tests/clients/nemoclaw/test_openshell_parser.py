"""Every `openshell` command line that the clients can emit is put to the real 0.0.106 parser."""

import ast
import importlib
import inspect
import pkgutil
import subprocess
import traceback
import typing
from contextlib import suppress
from pathlib import Path

import pytest

from seatrial.clients import nemoclaw
from seatrial.clients.nemoclaw import Clients, Instance
from seatrial.clients.nemoclaw.gateway.policy import Policy
from seatrial.clients.targets import CommandResult, LocalTarget, Target
from support import REPO

INSTANCE = Instance("seatrial-0123456789", 23456, "/nowhere")
SAMPLES = {str: "openclaw", int: 23457, float: 30.0, bool: True, Policy: Policy({})}


class Collector(LocalTarget):
    """Runs nothing. It notes each command line, and the source lines that led to it."""

    def __init__(self):
        super().__init__()
        self.lines, self.places = set(), set()

    def execute(self, command):
        if command.argv[0] == "openshell":
            self.lines.add(command.argv[1:])
            self.places |= {(Path(f.filename).name, f.name) for f in traceback.extract_stack()}
        return CommandResult(command.argv, 0, b"")

    def read_file(self, path):
        return b'{"sandboxes": {"seatrial-0123456789": {}}}'

    def write_file(self, path, content, *, mode=0o600):
        pass

    def request(self, request):
        raise ConnectionError


def sample(kind, known):
    if kind in known:
        return known[kind]
    inner = [sample(part, known) for part in typing.get_args(kind) if part is not type(None)]
    origin = str(typing.get_origin(kind))
    return inner if "Sequence" in origin or "Iterable" in origin else next(iter(inner), None)


def call(function, known):
    hints = typing.get_type_hints(function.__init__ if inspect.isclass(function) else function)
    parameters = inspect.signature(function).parameters.values()
    plain = [sample(hints[p.name], known) for p in parameters if p.kind is not p.KEYWORD_ONLY]
    named = {p.name: sample(hints[p.name], known) for p in parameters if p.kind is p.KEYWORD_ONLY}
    return function(*plain, **named)


@pytest.fixture(scope="module")
def collected():
    target = Collector()
    stack = Clients(target, INSTANCE)
    known = SAMPLES | {Target: target, Instance: INSTANCE, Clients: stack}
    known |= {type(client): client for client in vars(stack).values()}
    for module in pkgutil.walk_packages(nemoclaw.__path__, f"{nemoclaw.__name__}."):
        for name, kind in inspect.getmembers(importlib.import_module(module.name), inspect.isclass):
            if name.endswith("Client") and kind.__module__ == module.name:
                client = known.get(kind) or call(kind, known)
                for method in (n for n, f in vars(kind).items() if n[0] != "_" and callable(f)):
                    with suppress(Exception):  # no answer is one that it can read
                        answer = call(getattr(client, method), known)
                        if isinstance(answer, list) and answer[0] == "openshell":  # to run later
                            target.lines.add(tuple(answer[1:]))
                            target.places.add((Path(inspect.getfile(kind)).name, method))
    return target


def test_every_place_that_starts_openshell_is_reached(collected):
    starts = {
        (path.name, function.name)
        for folder in ("clients", "scenarios")
        for path in (REPO / folder).rglob("*.py")
        if "rehearsal" not in path.parts
        for function in ast.walk(ast.parse(path.read_text()))
        if isinstance(function, ast.FunctionDef)
        for node in ast.walk(function)
        if isinstance(node, ast.List) and node.elts
        if getattr(node.elts[0], "value", None) == "openshell"
    }
    assert len(starts) >= 4
    assert starts - collected.places == set()


@pytest.mark.real
def test_the_real_parser_accepts_them(collected, openshell, tmp_path):
    def exit_code(words):
        env = {"HOME": str(tmp_path)}
        done = subprocess.run([*openshell, *words], env=env, input=b"", capture_output=True)
        return done.returncode

    # With no gateway registered, it exits 2 only for what it cannot parse.
    assert exit_code(["sandbox", "list", "--json"]) == 2
    assert [words for words in collected.lines if exit_code(words) not in (0, 1)] == []
    # This parses too, but would run the name as a program.
    assert [w for w in collected.lines if w[:2] == ("sandbox", "exec") and "-n" not in w] == []
