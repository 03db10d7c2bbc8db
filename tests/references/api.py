"""The page of all that `seatrial.engine` and its helpers export."""

import ast
import dataclasses
import sys
from enum import Enum

from seatrial import engine
from seatrial.engine import disturbances, helpers, yaml_files
from seatrial.engine.authoring.steps import DEFAULT_TIMEOUT
from seatrial.scenarios import hosts

from .markdown import anchor, bullets
from .source import definitions, tree

INTRODUCTION = "Import these names from `seatrial.engine`, unless a section names another module."
SECTIONS = {
    "Steps": ("steps", "fixtures", "shell_check"),
    "Scenarios and packs": ("scenario", "parts", "pack", "plan"),
    "The context": ("context", "expectations", "services"),
    "The target": ("base", "models", "effects"),
    "Faults": ("faults", "alterations"),
    "Retries and polls": ("retry", "polling"),
    "Checklists": ("checklist",),
    "Legacy scripts": ("legacy",),
    "Results": ("enums", "results"),
    "Errors": ("errors",),
}
"""The modules of each. Any other module gets a section of its own."""
# Whatever the manual shows is promised to users, so what only the engine needs is left out.
WITHOUT_MEMBERS = {"ManualStep", "Probe", "Redactor", "ScenarioPlan", "Step"}
WITHOUT_MEMBERS |= {"Attempts", "RunResult", "ScenarioResult", "StepResult"}
WITHOUT_FIELDS = {"Scenario"}
RETURNED = {"CommandResult", "HttpResponse", "Service"}
WITH_METHODS = {"Context", "Expectation", "Scenario", "Target", "YamlDocument", *RETURNED}
WITH_METHODS |= {"Host", "McpServer", "Route"}
FOR_THE_ENGINE = {
    "CommandResult": {"keep_output", "label"},
    "Target": {"claim", "docker_api", "execute", "permit", "record", "request", "stop_marked"},
}
FOR_DRIVERS = {"name", "title", "program", "install_command", "version_pattern", "variables"}
FOR_DRIVERS |= {"log_path", "has_mcp", "mcp_adjustments", "skills_path", "skill_adjustments"}
FOR_DRIVERS |= {"settings_files", "arguments", "load_skill", "reply"}
PREFIXES = {"Context": "ctx", "Target": "ctx.target"}


def api_reference():
    sections = {title: [] for title in SECTIONS}
    found = [(_home(engine, name), name) for name in engine.__all__]
    order = [module for modules in SECTIONS.values() for module in modules]
    for home, name in sorted(found, key=lambda each: _place(order, *each)):
        short = home.__name__.rpartition(".")[2]
        own = home.__name__.split(".")[2].replace("_", " ").capitalize()
        own = short.replace("_", " ").capitalize() if own in ("Authoring", "Execution") else own
        title = next((title for title in SECTIONS if short in SECTIONS[title]), own)
        sections.setdefault(title, []).extend(_entry(home, name))
    for module in (disturbances, helpers, yaml_files, hosts):
        names = [name for name in module.__all__ if name != "pack"]
        entries = (text for name in names for text in _entry(_home(module, name), name))
        sections[f"`{module.__name__}`"] = list(entries)
    yield from ("# Python API", INTRODUCTION)
    yield bullets(f"[{title}](#{anchor(title)})" for title in sections)
    for title, texts in sections.items():
        yield from (f"## {title}", *texts)


def _place(order, home, name):
    short = home.__name__.rpartition(".")[2]
    node = definitions(tree(home).body)[name][0]
    is_minor = name in WITHOUT_MEMBERS or isinstance(node, ast.Assign | ast.AnnAssign)
    place = order.index(short) if short in order else len(order)
    return is_minor, place, home.__name__, node.lineno


def _home(module, name):
    """The module that defines the name, found by following the imports."""
    for node in tree(module).body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            package = module.__package__.rsplit(".", node.level - 1)[0]
            return _home(sys.modules[f"{package}.{node.module}"], name)
    return module


def _entry(home, name):
    node, text = definitions(tree(home).body)[name]
    yield f"### `{name}`"
    if isinstance(node, ast.FunctionDef):
        yield from (_code(name, _parameters(node), _returned(node)), text)
    elif isinstance(node, ast.ClassDef):
        yield from _class(getattr(home, name), text)
    else:
        yield from (f"```text\n{_unquoted(ast.unparse(node))}\n```", text)


def _class(kind, text):
    name, members = kind.__name__, {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("seatrial."):
            node = definitions(tree(sys.modules[base.__module__]).body)[base.__name__][0]
            members = _merged(base, members, definitions(node.body))
    hidden = members if name in WITHOUT_MEMBERS else FOR_THE_ENGINE.get(name, ())
    hidden = members.keys() - FOR_DRIVERS if name == "Host" else hidden
    members = {k: v for k, v in members.items() if k not in hidden and not k.startswith("_")}
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    fields = [f for f in fields if f.name in members and not (name in WITHOUT_FIELDS and f.kw_only)]
    if fields and name not in RETURNED:
        words = {f: _field(f, members[f.name][0]) for f in fields}
        named = [word for f, word in words.items() if f.kw_only]
        yield _code(
            name, [*(w for f, w in words.items() if not f.kw_only), *"*" * bool(named), *named]
        )
        fields = [f for f in fields if members[f.name][1] and f.name in kind.__annotations__]
    yield text
    rows = [(f.name, members[f.name][1]) for f in fields]
    if name == "Host":
        rows = [
            (k, about) for k, (node, about) in members.items() if isinstance(node, ast.AnnAssign)
        ]
    if issubclass(kind, Enum):
        rows = [(member.name, members[member.name][1]) for member in kind]
    if issubclass(kind, Enum) and not any(about for _, about in rows):
        yield f"Its members are {', '.join(f'`{each.name}` (`{each.value}`)' for each in kind)}."
    else:
        yield "\n".join(_row(*row) for row in rows)
    prefix, methods = PREFIXES.get(name, name), []
    for member, (node, about) in members.items():
        if isinstance(node, ast.FunctionDef) and name in WITH_METHODS:
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            call = "" if is_property else f"({', '.join(_parameters(node, typed=False))})"
            methods.append(_row(f"{prefix}.{member}{call}{_returned(node)}", about))
    yield "\n".join(methods)


def _merged(base, inherited, own):
    """A dataclass's own fields follow those that it inherits. Other classes lead with their own."""
    return inherited | own if dataclasses.is_dataclass(base) else {**own, **inherited, **own}


def _field(field, node):
    word = f"{field.name}: {_unquoted(ast.unparse(node.annotation))}"
    if field.default_factory is not dataclasses.MISSING:
        return f"{word} = {field.default_factory()!r}"
    return f"{word} = {ast.unparse(node.value)}" if node.value else word


def _parameters(node, *, typed=True):
    given = node.args

    def word(argument, default=None, stars=""):
        kind = f": {_unquoted(ast.unparse(argument.annotation))}" if typed else ""
        value = f"{' = ' if typed else '='}{ast.unparse(default)}" if default else ""
        value = value.replace("DEFAULT_TIMEOUT", str(DEFAULT_TIMEOUT)).replace("=384", "=0o600")
        return f"{stars}{argument.arg}{kind}{value}"

    positional = [each for each in (*given.posonlyargs, *given.args) if each.arg != "self"]
    defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
    return [
        *map(word, positional, defaults),
        *([word(given.vararg, stars="*")] if given.vararg else "*" * bool(given.kwonlyargs)),
        *map(word, given.kwonlyargs, given.kw_defaults),
        *([word(given.kwarg, stars="**")] if given.kwarg else ()),
    ]


def _returned(node):
    kind = _unquoted(ast.unparse(node.returns))
    is_plain = kind in ("None", "NoReturn", "Self") or kind.startswith("Callable")
    return "" if is_plain else f" -> {kind}"


def _unquoted(annotation):
    return (
        annotation
        if "Literal" in annotation or " = '" in annotation
        else annotation.replace("'", "")
    )


def _code(name, parameters, returned=""):
    line = f"{name}({', '.join(parameters)}){returned}"
    if len(line) > 100:
        line = "\n".join([f"{name}(", *(f"    {word}," for word in parameters), f"){returned}"])
    return f"```text\n{line}\n```"


def _row(name, text):
    return f"- `{name}`{': ' * bool(text)}{' '.join(text.split())}"
