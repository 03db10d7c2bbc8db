"""Reads commands, providers and links out of help texts and Markdown."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from .....clients.nemoclaw.host.docs import Docs

_WORDS = r"[a-z][\w-]*(?: [a-z][\w-]*)*"
_PROGRAM = r"(?:\$\$)?nemoclaw"  # the site puts each agent's own command name in place of $$...
_PLACEHOLDER = r"(?:<[\w-]+>|my-[\w-]+)"
_FENCED = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1[`~]*[ \t]*$")
_UNSEEN = re.compile(r"(?s:<!--.*?-->)|(?s:\{/\*.*?\*/\})|`[^`\n]*`")
_LINK = re.compile(r"\]\(([^)\s]+)(?:\s+\"[^\"]*\")?\)|\bhref=\"([^\"\s]+)\"")


def commands_in_help(text: str) -> dict[str, set[str]]:
    """Each command, as `debug` or `<name> policy add`, with the flags that its line names."""
    commands: dict[str, set[str]] = {}
    for command, rest in re.findall(rf"(?m)^ +nemoclaw ((?:<name> )?{_WORDS})(.*)", text):
        commands.setdefault(command, set()).update(flags_in(rest))
    return commands


def flags_in(text: str) -> list[str]:
    """The long options in the text."""
    return re.findall(r"--[a-z][\w-]*", text)


def sections(reference: str) -> dict[str, str]:
    """The text under each command's heading, up to the next heading that is no deeper."""
    text = _FENCED.sub(lambda block: re.sub(r"(?m)^#", " #", block[0]), reference)
    found: dict[str, str] = {}
    for heading in re.finditer(rf"(?m)^(#+) `?{_PROGRAM} ((?:<name> )?{_WORDS})", text):
        end = re.compile(rf"(?m)^#{{1,{len(heading[1])}}} ").search(text, heading.end())
        body = text[heading.start() : end.start() if end else None]
        found[heading[2]] = found.get(heading[2], "") + body
    return found


def commands_shown(reference: str) -> set[str]:
    """The commands in headings, and every sandbox command in an example or in the text."""
    mentioned = re.findall(rf"(?m)(?:^ *(?:\$ )?|`){_PROGRAM} {_PLACEHOLDER} ({_WORDS})", reference)
    return {*sections(reference), *(f"<name> {' '.join(words.split()[:2])}" for words in mentioned)}


def providers_in_help(text: str) -> set[str]:
    """The values of NEMOCLAW_PROVIDER in the installer's help."""
    block = re.search(r"(?m)^ *NEMOCLAW_PROVIDER +(.*(?:\n *\|.*)*)", text)
    return set(re.findall(r"[\w-]+", block[1])) if block else set()


def providers_in_reference(reference: str) -> set[str]:
    """The values of NEMOCLAW_PROVIDER in the reference."""
    row = re.search(r"(?m)^\| `NEMOCLAW_PROVIDER` \|([^|]*)", reference)
    return set(re.findall(r"`([\w-]+)`", row[1])) if row else set()


def local_links(docs: Docs) -> Iterator[tuple[str, str]]:
    """Each link that stays within the tree or the site, with its page."""
    for page, text in docs.pages.items():
        for found in _LINK.finditer(_UNSEEN.sub("", _FENCED.sub("", text))):
            link = unquote(re.split(r"[#?]", found[1] or found[2])[0])
            if link and not re.match(r"[a-z][\w+.-]*:|//", link):
                yield page, link


def site_addresses(navigation: str) -> set[str]:
    """Every suffix of every page's address, since a relative link gives only a suffix."""
    addresses: set[str] = set()
    trail: list[tuple[int, str]] = []
    for indent, slug in re.findall(r"(?m)^([ -]*)(?:slug|tab): *\"?([\w./-]+)", navigation):
        trail = [*(step for step in trail if step[0] < len(indent)), (len(indent), slug)]
        parts = "/".join(slug for _, slug in trail).split("/")
        addresses.update("/".join(parts[start:]) for start in range(len(parts)))
    return addresses


def resolves(page: str, link: str, docs: Docs, addresses: set[str]) -> bool:
    """Whether a link on this page leads to a file or to a page of the site."""
    on_site = page.startswith("docs/")
    root = "docs" if on_site else "."
    folder = root if link.startswith("/") else posixpath.dirname(page)
    path = posixpath.normpath(posixpath.join(folder, link.lstrip("/")))
    if not on_site:
        return path in docs.paths
    files = {path + ending for ending in ("", ".md", ".mdx")}
    return bool(files & docs.paths) or re.sub(r"^(\.*/)+|/$", "", link) in addresses
