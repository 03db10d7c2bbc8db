"""Tells whether a shell script that exited 0 had reached its end and made all its assertions.

There are two kinds of evidence. An assertion that the script's text makes on every path must have
printed its line. And the `exit` that ended the script must have had nothing left after it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import dropwhile, takewhile

from .syntax import ARGUMENT, SPLIT, UNKNOWN, Block, Branching, Loop, Node, Simple, parse

_MAX_EVENTS = 50_000
"""After this many commands, calls and loops are no longer followed."""
_MAX_DEPTH = 12
_MAX_LOOPS = 20
_MAX_MESSAGE = 2**16
_FORMAT = re.compile(r"%[-+ #0-9.*]*[a-zA-Z%]")
_ESCAPE = re.compile(
    r"\\+(?:(?:033|e|E|x1[bB])\[[\d;\0]*[A-Za-z]?|[0-7]+|[xuU][0-9a-fA-F]+|.)", re.S
)
_PASS = re.compile(r"\bPASS(?::|\]|\0*[\s:])")
_FAIL = re.compile(r"\bFAIL|\bnot ok\b")
_IDLE = {"echo", "printf", "true", ":", "set", "trap", "local", "export", "shift", "cd", "rm"}
"""Commands that assert nothing."""


class _Kind(Enum):
    PASS = auto()
    SKIP = auto()
    FAIL = auto()
    """It prints a failure, or exits with one."""
    EXIT = auto()
    """It ends the script, and the status can be 0."""
    OTHER = auto()


@dataclass(frozen=True)
class _Scope:
    calls: tuple[Simple, ...] = ()
    arguments: tuple[str, ...] = (SPLIT,)
    branches: tuple[tuple[int, int], ...] = ()
    """The number of each choice around it, with the number of the branch taken."""
    outer_branches: int = 0
    """How many of those are outside the current function."""
    is_subshell: bool = False
    is_hidden: bool = False
    is_tested: bool = False


@dataclass(eq=False)
class _Event:
    kind: _Kind
    command: Simple
    scope: _Scope
    text: str = ""
    """What it prints."""

    @cached_property
    def words(self) -> list[str]:
        return re.findall(r"[A-Za-z0-9]+", self.text)

    @property
    def line(self) -> int:
        """For what a helper such as `pass` prints, the line that calls the helper."""
        calls = self.scope.calls
        is_helper = calls and any(ARGUMENT in w or UNKNOWN in w for w in self.command.words)
        return (calls[-1] if is_helper else self.command).lines[0]

    def fits(self, line: str) -> bool:
        at = 0
        for word in self.words:
            if (at := line.find(word, at)) < 0:
                return False
            at += len(word)
        return True


_Assertion = list[_Event]
"""Events of which one must print. An empty list means that getting here is a failure."""


class _Trace:
    """Goes through a script in order, following its calls."""

    def __init__(self, text: str) -> None:
        self.script = parse(text)
        self.events: list[_Event] = []
        self.groups: list[list[_Assertion]] = []
        """For each branch, the assertions that it makes if it runs."""
        self._choices = 0
        self._jumps: set[str] = set()
        """Which of return, break and continue may legitimately have skipped what follows."""
        self._is_redirected = False
        self.certain = self._nodes(self.script.body, _Scope())

    def _nodes(self, nodes: Sequence[Node], scope: _Scope) -> list[_Assertion]:
        return [assertion for node in nodes for assertion in self._node(node, scope)]

    def _node(self, node: Node, scope: _Scope) -> list[_Assertion]:
        is_optional = bool(self._jumps)
        match node:
            case Simple():
                made = self._simple(node, scope)
            case Branching():
                made = self._choice(node.branches, scope)
            case Loop():
                made = self._loop(node, scope)
            case Block():
                inner = replace(
                    scope,
                    is_subshell=scope.is_subshell or node.is_subshell,
                    is_hidden=scope.is_hidden or node.is_hidden,
                    is_tested=scope.is_tested or node.is_tested,
                )
                made = self._nodes(node.body, inner)
                if node.is_subshell and not is_optional:
                    self._jumps.clear()
        return [] if is_optional else made

    def _choice(self, branches: list[list[Node]], scope: _Scope) -> list[_Assertion]:
        self._choices += 1
        number, before, after = self._choices, self._jumps, set(self._jumps)
        groups: list[list[_Assertion]] = []
        for index, branch in enumerate(branches):
            self._jumps = set(before)
            inner = replace(scope, branches=(*scope.branches, (number, index)))
            groups.append(self._nodes(branch, inner))
            after |= self._jumps
        self._jumps = after
        self.groups += groups
        return [[event for group in groups for event in group[0]]] if all(groups) else []

    def _loop(self, loop: Loop, scope: _Scope) -> list[_Assertion]:
        outer = self._jumps & {"break", "continue"}
        made: list[_Assertion] = []
        if loop.times is None or len(self.events) > _MAX_EVENTS:
            self._choice([loop.body, []], scope)
        else:
            for _ in range(min(loop.times, _MAX_LOOPS)):
                made += self._nodes(loop.body, scope)
                self._jumps.discard("continue")
        self._jumps = (self._jumps - {"break", "continue"}) | outer
        return made

    def _simple(self, command: Simple, scope: _Scope) -> list[_Assertion]:
        words = [_expand(word, scope.arguments) for word in command.words]
        name, *arguments = words or [":"]
        if name in self.script.functions:
            return self._call(name, command, arguments, scope)
        if name in ("return", "break", "continue") or (name == "exit" and scope.is_subshell):
            self._jump("return" if name == "exit" else name, arguments, scope)
        elif name == "exit" and _is_failure(arguments):
            self.events.append(_Event(_Kind.FAIL, command, scope))
            return [[]]
        elif name == "exec" and not arguments:
            self._is_redirected |= scope.is_hidden
        elif name in ("exit", "exec") and not scope.is_subshell:
            self.events.append(_Event(_Kind.EXIT, command, scope))
        elif kind := _kind_printed(text := _printed(name, arguments)):
            self.events.append(event := _Event(kind, command, scope, text))
            return [] if scope.is_hidden or self._is_redirected else [[event]]
        elif name not in _IDLE:
            self.events.append(_Event(_Kind.OTHER, command, scope))
        return []

    def _call(
        self, name: str, command: Simple, arguments: list[str], scope: _Scope
    ) -> list[_Assertion]:
        is_recursive = any(call is command for call in scope.calls)
        if is_recursive or len(scope.calls) > _MAX_DEPTH or len(self.events) > _MAX_EVENTS:
            return []
        if name in self._shifting:
            arguments = [SPLIT]
        before = set(self._jumps)
        inner = replace(
            scope,
            calls=(*scope.calls, command),
            arguments=tuple(arguments),
            outer_branches=len(scope.branches),
        )
        made = self._node(self.script.functions[name], inner)
        self._jumps = before
        return made

    @cached_property
    def _shifting(self) -> set[str]:
        """The functions in which `$1` need not be the first argument."""
        return {name for name, body in self.script.functions.items() if _shifts(body)}

    def _jump(self, how: str, arguments: list[str], scope: _Scope) -> None:
        """A return is legitimate after its branch's own marker, or if its failure is tested."""
        branch = scope.branches[scope.outer_branches :][-1:]
        own = takewhile(lambda event: branch[0] in event.scope.branches, reversed(self.events))
        has_reported = bool(branch) and any(event.text for event in own)
        if how != "return" or has_reported or (scope.is_tested and arguments != ["0"]):
            self._jumps.add(how)


def find_early_stop(text: str, output: str, exit_lines: Sequence[int] | None) -> str | None:
    """How the script stopped early, or None if nothing shows that it did.

    `exit_lines` is None if the script was not seen to call `exit`. Otherwise it has the line of
    each call that led there, outermost first, with 0 for a line in another file. It is empty if
    the shell does not tell.
    """
    trace = _Trace(text)
    exits = [] if exit_lines is None else _possible_exits(trace, exit_lines)
    left = [_left_after(event, trace.events) for event in exits]
    if left and all(left) and left[0]:
        return f"it exited at line {exits[0].line}, before line {left[0].line}"
    if missed := _find_missed(trace, output):
        return f"the assertion at line {missed.line} printed nothing"
    return None


def _possible_exits(trace: _Trace, lines: Sequence[int]) -> list[_Event]:
    exits = [event for event in trace.events if event.kind is _Kind.EXIT]
    if lines:
        own = [line for line in lines if line]
        # A function from a sourced file is an ordinary command here.
        return [
            event
            for event in (exits if lines[-1] else trace.events)
            if len(commands := (*event.scope.calls, event.command)) == len(own)
            and all(line in command.lines for line, command in zip(own, commands, strict=True))
        ]
    # With no line to go by, an exit that the trace did not reach may have ended it.
    names = {command.words[0] for command in trace.script.commands if command.words}
    followed = {id(event.command) for event in trace.events}
    has_unseen_exit = any(
        command.words[:1] == ["exit"] and id(command) not in followed
        for command in trace.script.commands
    )
    has_unseen_call = any(name in ("trap", "eval") or not name.isprintable() for name in names)
    if names & {".", "source"} or (has_unseen_exit and has_unseen_call):
        return []
    reachable = next((at for at, event in enumerate(exits) if not event.scope.branches), len(exits))
    return exits[: reachable + 1]


def _left_after(stop: _Event, events: list[_Event]) -> _Event | None:
    """The first thing that the script left undone by exiting there."""
    taken, left = dict(stop.scope.branches), None
    for event in events[events.index(stop) + 1 :]:
        branches = event.scope.branches
        if any(taken.get(choice, index) != index for choice, index in branches):
            continue
        is_certain = all(choice in taken for choice, _ in branches)
        if event.kind is _Kind.FAIL and is_certain and len(branches) < len(taken):
            return None  # only the failure path followed, so this exit was the success path
        if event.kind is _Kind.PASS or (event.kind is _Kind.EXIT and left):
            return left or event
        if event.kind is not _Kind.EXIT:
            left = left or event
    return left


def _find_missed(trace: _Trace, output: str) -> _Event | None:
    """The first assertion that is due and has no line of its own in the output."""
    # A variable in a message may hold line breaks, so each line keeps those that follow it.
    lines = [line[:_MAX_MESSAGE] for line in re.split(r"\n(?=.*(?:PASS|FAIL|SKIP))", output)]
    printers = [event for event in trace.events if event.text]
    by_words = {tuple(event.words): event for event in printers}
    found = {words: {n for n, x in enumerate(lines) if e.fits(x)} for words, e in by_words.items()}
    fitting = {event: found[tuple(event.words)] for event in printers}
    claims = Counter(number for numbers in fitting.values() for number in numbers)
    # A branch has run if it printed a line that nothing else could have.
    seen = {e for e in printers if len(e.words) > 1 and any(claims[n] == 1 for n in fitting[e])}
    due = list(trace.certain)
    for group in trace.groups:
        if any(event in seen for assertion in group for event in assertion):
            due += group[1:]
    due = [each for each in due if any(event.kind is _Kind.PASS for event in each)]
    due.sort(key=lambda assertion: printers.index(assertion[0]))
    options = [set[int]().union(*(fitting[event] for event in each)) for each in due]
    owners: dict[int, int] = {}

    def assign(index: int, tried: set[int]) -> bool:
        """Match an assertion to a line, moving other matches if needed (bipartite matching)."""
        for number in sorted(options[index] - tried, key=owners.__contains__):
            if number not in tried:
                tried.add(number)
                if number not in owners or assign(owners[number], tried):
                    owners[number] = index
                    return True
        return False

    return next((each[0] for index, each in enumerate(due) if not assign(index, set())), None)


def _expand(word: str, arguments: Sequence[str]) -> str:
    known = list(takewhile(lambda argument: SPLIT not in argument, arguments))

    def value(found: re.Match[str]) -> str:
        if found[1] == "*":
            return " ".join(arguments)
        return known[int(found[1]) - 1] if int(found[1]) <= len(known) else UNKNOWN

    return re.sub(f"{ARGUMENT}([1-9*])", value, word)


def _printed(name: str, arguments: list[str]) -> str:
    """What a command prints, as far as the script's text says."""
    if name == "printf" and arguments and arguments[0] != "-v":
        template, *values = arguments[arguments[0] == "--" :] or [""]
        known = takewhile(lambda value: SPLIT not in value, values)
        text = _FORMAT.sub(lambda found: _format(found[0], known), template)
    elif name == "echo":
        text = " ".join(dropwhile(re.compile("-[neE]+$").match, arguments))
    elif name in ("pass", "fail", "skip"):  # from a sourced file
        text = f"{name.upper()}: {UNKNOWN}"
    else:
        return ""
    lines = (_ESCAPE.sub(UNKNOWN, line) for line in re.split(r"\\+n|\n", text))
    return next(filter(_kind_printed, lines), "")


def _format(directive: str, values: Iterator[str]) -> str:
    value = "" if directive == "%%" else next(values, UNKNOWN)
    return value if re.fullmatch(r"%-?\d*[sb]", directive) else UNKNOWN


def _kind_printed(text: str) -> _Kind | None:
    if _PASS.search(text):
        return _Kind.PASS
    return _Kind.FAIL if _FAIL.search(text) else _Kind.SKIP if "SKIP" in text else None


def _is_failure(arguments: list[str]) -> bool:
    return bool(arguments) and arguments[0].isdecimal() and int(arguments[0]) != 0


def _shifts(node: Node) -> bool:
    match node:
        case Simple():
            return node.words[:1] == ["shift"] or node.words[:2] == ["set", "--"]
        case Branching():
            return any(_shifts(each) for branch in node.branches for each in branch)
        case _:
            return any(map(_shifts, node.body))
