"""Finds one host's options in the SSH config files, by OpenSSH's rules.

paramiko has a parser, but it passes over Include, and takes a Match that it does not know for
true, which would send a run to the wrong machine.
"""

import getpass
import glob
import os
import re
import shlex
import socket
import subprocess
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ..errors import TransportError
from ..local import user_path

_LINE = re.compile(r"\s*(\w+)(?:\s*=\s*|\s+)(.+?)\s*")
_COMMENT = re.compile(r"(?:^|\s+)#.*")
_DEEPEST_INCLUDE = 16
_EXEC_SECONDS = 30
_FILES = ("~/.ssh/config", "/etc/ssh/ssh_config")
_RIVALS = {"proxyjump": "proxycommand", "proxycommand": "proxyjump"}


@dataclass
class Options:
    alias: str
    used: Collection[str]
    """The options that matter. No others are kept."""
    values: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    _wants_final: bool = False
    _is_final: bool = False

    def read(self) -> None:
        for file in map(user_path, _FILES):
            self._read(file, file.parent, 0)
        if self._wants_final and not self._is_final:
            self._is_final = True
            self.read()

    def word(self, key: str, default: str = "") -> str:
        value = self.values.get(key, [default])[0]
        return "" if value.casefold() == "none" else value

    @property
    def hostname(self) -> str:
        return self.word("hostname", "%h").replace("%h", self.alias).replace("%%", "%")

    @property
    def user(self) -> str:
        return self.word("user") or getpass.getuser()

    def expand(self, text: str) -> str:
        tokens = {
            "%": "%",
            "d": str(Path.home()),
            "h": self.hostname,
            "i": str(os.getuid()),
            "k": self.word("hostkeyalias", self.alias),
            "L": socket.gethostname().partition(".")[0],
            "l": socket.gethostname(),
            "n": self.alias,
            "p": self.word("port", "22"),
            "r": self.user,
            "u": getpass.getuser(),
        }
        return re.sub("%(.)", lambda found: tokens.get(found[1], found[0]), text)

    def _read(self, file: Path, folder: Path, depth: int) -> None:
        if depth > _DEEPEST_INCLUDE:
            raise TransportError(f"{file} includes itself")
        applies: bool | None = True
        for number, line in enumerate(read_lines(file), 1):
            if not _COMMENT.sub("", line).strip():
                continue
            key, words = _split(line, f"{file}:{number}")
            if key == "host":
                applies = matches(self.hostname if self._is_final else self.alias, words)
            elif key == "match":
                applies = self._meets(words)
            elif applies is False or not (key == "include" or self._is_open(key)):
                continue
            elif applies is None:
                raise TransportError(
                    f"{file}:{number}: cannot tell whether this applies to {self.alias}, as its "
                    "Match has an unknown criterion. Set it under a Host line above"
                )
            elif key == "include":
                for pattern in words:
                    for name in sorted(glob.glob(str(folder / user_path(pattern)))):  # noqa: PTH207
                        self._read(Path(name), folder, depth + 1)
            else:
                self.values.setdefault(key, []).extend(words)

    def _is_open(self, key: str) -> bool:
        """The first value wins, but keys add up."""
        taken = key in self.values or _RIVALS.get(key) in self.values
        return key in self.used and (key == "identityfile" or not taken)

    def _meets(self, criteria: list[str]) -> bool | None:
        """None if that depends on something that only ssh itself knows."""
        words, known = iter(criteria), True
        for word in words:
            name, _, argument = word.removeprefix("!").partition("=")
            if (name := name.casefold()) not in ("all", "final", "canonical"):
                argument = argument or next(words, "")
            if (holds := self._holds(name, argument)) is None:
                known = False
            elif holds == word.startswith("!"):
                return False
        return known or None

    def _holds(self, criterion: str, argument: str) -> bool | None:
        patterns = argument.split(",")
        match criterion:
            case "all":
                return True
            case "final" | "canonical":
                self._wants_final |= criterion == "final"
                return self._is_final
            case "host" | "originalhost":
                name = self.hostname if criterion == "host" else self.alias
                return matches(name.lower(), [pattern.lower() for pattern in patterns])
            case "user" | "localuser":
                return matches(self.user if criterion == "user" else getpass.getuser(), patterns)
            case "tagged":
                return matches(self.word("tag"), patterns)
            case "exec":
                return _succeeds(self.expand(argument))
            case _:
                return None


def matches(name: str, patterns: Iterable[str]) -> bool:
    """Some pattern fits, and none that starts with `!`. Only `*` and `?` are special."""
    fitting = [p for p in patterns if fnmatchcase(name, p.removeprefix("!").replace("[", "[[]"))]
    return bool(fitting) and not any(pattern.startswith("!") for pattern in fitting)


def read_lines(file: Path) -> list[str]:
    """No lines for a file that is not there."""
    try:
        data = file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise TransportError(f"cannot read {file}: {error.strerror}") from None
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return data.decode(encoding, errors="replace").splitlines()


def _split(line: str, place: str) -> tuple[str, list[str]]:
    try:
        if found := _LINE.fullmatch(line):
            key = found[1].casefold()
            is_shell = key.endswith("command")
            if words := [found[2]] if is_shell else shlex.split(_COMMENT.sub("", found[2])):
                return key, words
        raise ValueError("it has no value")
    except ValueError as error:
        raise TransportError(f"{place}: this is no SSH setting: {error}") from None


def _succeeds(command: str) -> bool:
    try:
        argv = ["/bin/sh", "-c", command]
        ended = subprocess.run(argv, input=b"", capture_output=True, timeout=_EXEC_SECONDS)
    except subprocess.TimeoutExpired:
        raise TransportError(f"in the SSH config, `Match exec {command}` did not end") from None
    return ended.returncode == 0
