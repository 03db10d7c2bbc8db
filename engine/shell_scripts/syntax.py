"""Reads the structure of a shell script: its commands, branches, loops and functions.

It accepts any text. Only the shell itself decides whether a script is valid.
"""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

UNKNOWN = "\0"
"""A placeholder for text that is known only when the script runs."""
ARGUMENT = "\1"
"""Followed by a digit or `*`, a placeholder for a function's arguments."""
SPLIT = "\2"
"""Marks a word that may become several words, or none."""

_BLANK = re.compile(r"(?:[ \t\r]|\\\n)*(?:#[^\n]*)?")
_OPERATOR = re.compile(r"&&|\|\||;;&?|;&|\|&|&(?!>)|\((?!\()|[;|)\n]")
_WORD_START = re.compile(r"\(\(|.[^\s;&|()<>]{0,8}")
_REDIRECTION = re.compile(r"(\d*)(&>>?|<<<|<<-?|>>|>\||[<>]&|<>|[<>](?!\())")
_VARIABLE = re.compile(r"\$(?:([1-9*@])|\{([1-9*@])\}|[A-Za-z_]\w*|[0?#$!-])")
_SINGLE_QUOTED = re.compile(r"'([^']*)'?|\$'((?:\\.|[^'\\])*)'?", re.DOTALL)
_BACKQUOTED = re.compile(r"`(?:\\.|[^`\\])*`?", re.DOTALL)
_EMPTY_BRACKETS = re.compile(r"[ \t]*\([ \t]*\)")
_CASE_ENDS = (";;", ";&", ";;&")
_CLOSERS = {"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", *_CASE_ENDS}


@dataclass
class Simple:
    """A program, builtin or function with its arguments."""

    words: list[str]
    lines: range


@dataclass
class Block:
    """Commands that run in a row."""

    body: list["Node"]
    is_subshell: bool = False
    is_hidden: bool = False
    """Its output goes to a file or a filter."""
    is_tested: bool = False
    """The script looks at its exit status."""


@dataclass
class Branching:
    """Exactly one of the branches runs. An `if` with no `else` has an empty one."""

    branches: list[list["Node"]]


@dataclass
class Loop:
    """A `for`, `select`, `while` or `until` loop."""

    body: list["Node"]
    times: int | None
    """None unless the script spells out the items."""


Node = Simple | Block | Branching | Loop


@dataclass
class Script:
    """A parsed script."""

    body: list[Node] = field(default_factory=list[Node])
    functions: dict[str, Node] = field(default_factory=dict[str, Node])
    commands: list[Simple] = field(default_factory=list[Simple])
    """Every command, even in a function that is never called."""


def parse(text: str) -> Script:
    """The structure of a script for sh or bash."""
    return _Parser(text).script()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._breaks = [found.start() for found in re.finditer("\n", text)]
        self._here_documents: list[str] = []
        self._script = Script()

    def script(self) -> Script:
        while self._peek():
            self._script.body += self._list()
            self._next()  # a closer that nothing opened
        return self._script

    def _list(self) -> list[Node]:
        """Commands up to the next closing word, which is left unread."""
        nodes: list[Node] = []
        while (token := self._peek()) and token not in _CLOSERS:
            if token in (";", "\n", "&", "&&", "||", "|", "|&"):
                self._next()
            else:
                chain = self._and_or()
                nodes += [Block(chain, is_subshell=True)] if self._peek() == "&" else chain
        return nodes

    def _and_or(self) -> list[Node]:
        first, operators, rest = self._pipeline(), list[str](), list[Node]()
        while self._peek() in ("&&", "||"):
            operators.append(self._next())
            self._skip_lines()
            rest.append(self._pipeline())
        if not rest:
            return [first]
        ignored = isinstance(rest[0], Simple) and rest[0].words in (["true"], [":"])
        head = Block([first], is_tested=not ignored)
        if operators[1:] and operators == [*["&&"] * (len(rest) - 1), "||"]:
            return [head, Branching([rest[:-1], rest[-1:]])]
        return [head, *(Branching([[node], []]) for node in rest)]

    def _pipeline(self) -> Node:
        stages = [self._command()]
        while self._peek() in ("|", "|&"):
            self._next()
            self._skip_lines()
            stages.append(self._command())
        if not stages[1:]:
            return stages[0]
        copies = [isinstance(s, Simple) and s.words[:1] in (["tee"], ["cat"]) for s in stages]
        return Block(
            [Block([stage], True, not all(copies[at:])) for at, stage in enumerate(stages, 1)]
        )

    def _command(self) -> Node:
        while self._peek() in ("!", "time"):
            self._next()
        token = self._peek()
        if token not in ("if", "case", "for", "select", "while", "until", "{", "(", "function"):
            return self._simple()
        self._next()
        match token:
            case "function":
                return self._function(self._word())
            case "if":
                node = self._if()
            case "case":
                node = self._case()
            case "{" | "(":
                node = Block(self._closed_list(), is_subshell=token == "(")
            case _:
                node = self._loop(token)
        return Block([node], is_hidden=self._redirections())

    def _closed_list(self) -> list[Node]:
        nodes = self._list()
        self._next()
        return nodes

    def _if(self) -> Node:
        condition, body = Block(self._closed_list(), is_tested=True), self._list()
        closer = self._next()
        other = (
            [self._if()] if closer == "elif" else self._closed_list() if closer == "else" else []
        )
        return Block([condition, Branching([body, other])])

    def _case(self) -> Node:
        branches: list[list[Node]] = []
        self._next()
        self._skip_lines()
        self._next()
        patterns: list[str] = []
        while self._skip_lines() not in ("esac", ""):
            patterns = list(iter(lambda: self._next().replace(")", ""), ""))
            branches.append(self._list())
            if self._peek() in _CASE_ENDS:
                self._next()
        self._next()
        return Branching(branches if f"{SPLIT}*" in patterns else [*branches, []])

    def _loop(self, keyword: str) -> Node:
        if keyword in ("while", "until"):
            condition = Block(self._closed_list(), is_tested=True)
            return Block([condition, Loop(self._closed_list(), None)])
        header: list[str] = []
        while self._peek() not in ("do", "{", ""):
            header.append(self._next())
        self._next()
        items = [word for word in header[2:] if word not in (";", "\n")]
        is_counted = header[1:2] == ["in"] and not any(SPLIT in item for item in items)
        return Loop(self._closed_list(), len(items) if is_counted else None)

    def _function(self, name: str) -> Node:
        if brackets := _EMPTY_BRACKETS.match(self._text, self._at):
            self._at = brackets.end()
        self._skip_lines()
        body, functions = self._command(), self._script.functions
        functions[name] = Branching([[functions[name]], [body]]) if name in functions else body
        return Block([])

    def _simple(self) -> Node:
        self._peek()
        first, words, is_hidden = self._line(), list[str](), self._redirections()
        while self._peek() and not _OPERATOR.match(self._text, self._at):
            words.append(self._word())
            if len(words) == 1 and _EMPTY_BRACKETS.match(self._text, self._at):
                return self._function(words[0])
            while words[0] == "[[" and words[-1] != "]]" and self._peek():
                words.append(self._next())
            is_hidden |= self._redirections()
        while words and re.match(r"[A-Za-z_]\w*\+?=", words[0]):
            del words[0]
        self._script.commands.append(command := Simple(words, range(first, self._line() + 1)))
        return Block([command], is_hidden=True) if is_hidden else command

    def _redirections(self) -> bool:
        """Whether they send the standard output elsewhere than to the script's own streams."""
        is_hidden = False
        while self._peek() and (found := _REDIRECTION.match(self._text, self._at)):
            self._at = found.end()
            is_tee = self._text.startswith(">(tee", self._skip_blank())
            target = self._word()
            if found[2] in ("<<", "<<-"):
                self._here_documents.append(target)
            elif ">" in found[2] and found[1] in ("", "1") and not is_tee:
                is_hidden |= target not in ("1", "2", "/dev/stderr", "/dev/stdout")
        return is_hidden

    def _line(self) -> int:
        return bisect_left(self._breaks, self._at) + 1

    def _skip_blank(self) -> int:
        self._at = found.end() if (found := _BLANK.match(self._text, self._at)) else self._at
        return self._at

    def _skip_lines(self) -> str:
        while self._peek() == "\n":
            self._next()
        return self._peek()

    def _peek(self) -> str:
        """The next operator, or the start of the next word as it is written."""
        start = self._skip_blank()
        found = _OPERATOR.match(self._text, start) or _WORD_START.match(self._text, start)
        return found[0] if found else ""

    def _next(self) -> str:
        start = self._skip_blank()
        found = _OPERATOR.match(self._text, start) or _REDIRECTION.match(self._text, start)
        if not found:
            return self._word()
        self._at = found.end()
        while found[0] == "\n" and self._here_documents:
            last = re.compile(rf"(?m)^\t*{re.escape(self._here_documents.pop(0))}$")
            self._at = end.end() if (end := last.search(self._text, self._at)) else len(self._text)
        return found[0]

    def _word(self) -> str:
        """The next word without its quotes."""
        text, start, word = self._text, self._skip_blank(), ""
        while self._at < len(text):
            char = text[self._at]
            if text.startswith(("((", "<(", ">("), self._at) or (
                char == "(" and word.endswith("=")
            ):
                self._at += char != "("
                self._skip_brackets("(", ")")
                word += UNKNOWN
            elif char in " \t\r\n;&|()<>":
                break
            elif quoted := _SINGLE_QUOTED.match(text, self._at):
                word, self._at = word + (quoted[1] or quoted[2] or ""), quoted.end()
            elif char == '"':
                word += self._double_quoted()
            elif char == "\\":
                word, self._at = word + text[self._at + 1 : self._at + 2].strip("\n"), self._at + 2
            else:
                word += SPLIT * (char in "$`*?") + self._piece()
        is_expanded = re.search(r"\{[^\s{}]*(?:,|\.\.)|\[@\]|\$@", text[start : self._at])
        return word + SPLIT * bool(is_expanded)

    def _double_quoted(self) -> str:
        text, word = self._text, ""
        self._at += 1
        while self._at < len(text) and text[self._at] != '"':
            if text[self._at] == "\\":
                word, self._at = word + text[self._at : self._at + 2], self._at + 2
            else:
                word += self._piece()
        self._at += 1
        return word

    def _piece(self) -> str:
        """One expansion, or else one character."""
        text, start = self._text, self._at
        if found := _VARIABLE.match(text, start):
            self._at = found.end()
            argument = found[1] or found[2]
            return ARGUMENT + argument.replace("@", "*") if argument else UNKNOWN
        if found := _BACKQUOTED.match(text, start):
            self._at = found.end()
            return UNKNOWN
        self._at += 1
        if text.startswith("${", start):
            self._skip_brackets("{", "}")
        elif text.startswith("$((", start):
            self._skip_brackets("(", ")")
        elif text.startswith("$(", start):
            self._at += 1
            self._closed_list()
        else:
            return text[start]
        return UNKNOWN

    def _skip_brackets(self, opener: str, closer: str) -> None:
        text, depth = self._text, 0
        while self._at < len(text):
            char = text[self._at]
            if quoted := _SINGLE_QUOTED.match(text, self._at):
                self._at = quoted.end()
            elif char == '"':
                self._double_quoted()
            elif char == "#" and opener == "(" and text[self._at - 1].isspace():
                self._skip_blank()
            else:
                self._at += char == "\\"
                self._piece()
            depth += (char == opener) - (char == closer)
            if not depth:
                return
