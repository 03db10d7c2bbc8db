"""The pages of settings, environment variables and the console's keys."""

import json
from importlib import import_module

from seatrial.clients.hosts import HOSTS
from seatrial.console.tui.app import Console
from seatrial.console.tui.keymap import KEYS
from seatrial.console.tui.screens.page import Page
from seatrial.engine.frontend import known_failures
from seatrial.engine.frontend import settings as general
from seatrial.engine.journal.known_failures import KnownFailure
from seatrial.engine.machine.environment import ALLOWED

from .catalog import bundled
from .markdown import code, plain, table
from .source import docstring, member_docstring

_VARIABLES = (
    "engine.frontend.settings:_CONTEXT_DIR",
    "engine.frontend.request:_SUITE_FILTER",
    "engine.frontend.request:_VALIDATE_STATE",
    "console.cli:_DEBUG",
    "clients.targets.models:MARK_VARIABLE",
    "engine.workers.worker:_START_METHOD",
    *(f"scenarios.hosts.model:{name}_VARIABLE" for name in ("URL", "MODEL", "KEY")),
)
_SYMBOLS = {"slash": "/", "question_mark": "?"}
_SYMBOLS |= {"left_square_bracket": "[", "right_square_bracket": "]"}
_SCREENS = (
    *(f"tui.screens.{name}" for name in ("matrix", "history", "run", "coverage", "checklists")),
    *("tui.screens.checklist_steps", "nemoclaw.state_screen", "tui.screens.settings"),
)


def settings():
    yield "# Settings and environment variables"
    yield "[Running scenarios](../running.md#settings) says where to put a setting."
    yield "## General settings"
    tables = ([code(f"{name}.NAME"), text, "text", ""] for name, text in general._TABLES.items())
    yield _settings_table(general.GENERAL, tables)
    yield f"## `[[{known_failures.KEY}]]`"
    fields = known_failures._FIELDS
    yield table(["Key", "Meaning"], ([code(f), member_docstring(KnownFailure, f)] for f in fields))
    for pack in bundled().packs.values():
        yield f"## The `{pack.name}` pack"
        yield _settings_table(sorted(pack.settings, key=_order))
    yield "## Environment variables"
    yield table(["Variable", "Meaning"], map(_variable, _VARIABLES))
    yield docstring("engine.machine.environment:is_ci")
    yield "### Secrets"
    yield table(
        ["Secret", "Also read from", "Read only if `secrets.NAME` is set"],
        (
            [code(secret.name), code(*secret.aliases), "no" if secret.ambient else "yes"]
            for pack in bundled().packs.values()
            for secret in pack.secrets
        ),
    )
    yield "### Variables that reach the product"
    yield docstring("engine.machine.environment:ALLOWED")
    yield code(*ALLOWED)
    for pack in bundled().packs.values():
        if pack.pass_env:
            yield f"The `{pack.name}` pack adds {code(*pack.pass_env)}."


def keys():
    yield "# Console keys"
    yield "[The console](../console.md#keys) says how to change a key by its name."
    screens = {"Every screen": Console}
    for name in _SCREENS:
        module = import_module(f"seatrial.console.{name}")
        own = (v for v in vars(module).values() if getattr(v, "__module__", "") == module.__name__)
        screens |= {v.HEADING: v for v in own if isinstance(v, type) and issubclass(v, Page)}
    for heading, screen in screens.items():
        yield f"## {heading}"
        names = [binding.id for binding in screen.BINDINGS]
        yield table(["Key", "Action", "Name"], ([_keys(n), KEYS[n].help, code(n)] for n in names))


def _order(setting):
    """The settings of single hosts come last."""
    return any(f".{name}." in setting.key for name in HOSTS)


def _settings_table(declared, more=()):
    rows = ([code(s.key), plain(s.description), _kind(s), _default(s.default)] for s in declared)
    return table(["Setting", "Meaning", "Value", "Default"], [*rows, *more])


def _kind(setting):
    return code(*general.CHOICES.get(setting.key, setting.choices)) or setting.kind


def _default(value):
    if value in (None, ()):
        return ""
    return code(value if isinstance(value, str) else json.dumps(value))


def _variable(path):
    module, _, name = path.partition(":")
    return [code(getattr(import_module(f"seatrial.{module}"), name)), docstring(path)]


def _keys(name):
    keys = KEYS[name].keys.split(",")
    return code(*(_SYMBOLS.get(key, key) for key in keys))
