"""Finds a skill in the list that a host gives its model, whatever form that list has.

A control skill of ours is installed beside the user's. Its entry shows what stands around a name.
"""

import re
import secrets
from collections.abc import Iterator
from posixpath import basename

from ....clients.hosts.skills import Skill

_LONGEST_ENTRY = 20_000


def control_skill() -> Skill:
    """Make a skill that any host should list and load. Its name sorts first."""
    name, token = f"a0-control-{secrets.token_hex(3)}", secrets.token_hex(8)
    header = f"name: {name}\ndescription: Shows that this host lists skills."
    return Skill(name, f"---\n{header}\n---\n\nThe body of the control skill is {token}.\n")


class Listing:
    """The skills in a request's text. It is empty if the control skill is not among them."""

    def __init__(self, text: str, control: Skill) -> None:
        self._entries: dict[str, str] = {}
        name = re.escape(control.name)
        lines = re.finditer(rf"(?m)^[ \t]*([^\n]{{0,40}}?){name}([^\w/\n-]|$)", text)
        # A host may also head the entry with its folder's name, so prefer a line that goes on.
        found = [each for each in lines if "/" not in each[1]]
        if not (first := min(found, key=lambda each: not each[1], default=None)):
            return
        # In a plain list, a name may have a blank or a colon of its own.
        ending = r": |:$| \(|$" if first[2] in ": " else re.escape(first[2])
        entry = re.compile(rf"(?m)^[ \t]*{re.escape(first[1])}([^\n]+?)(?={ending})")
        starts = list(entry.finditer(text))
        for each, following in zip(starts, [*starts[1:], None], strict=True):
            end = following.start() if following else len(text)
            own = text[each.end() : min(end, each.end() + _LONGEST_ENTRY)]
            self._entries[each[1]] = self._entries.get(each[1], "") + own

    def name_of(self, skill: Skill) -> str:
        """Return the name under which the skill is listed, or ""."""
        return next((n for n in (skill.name, basename(skill.folder)) if n in self._entries), "")

    def entry_of(self, skill: Skill) -> str:
        """Return what follows the skill's name, up to the next skill."""
        return self._entries.get(self.name_of(skill), "")


def flaws_of(skill: Skill) -> Iterator[str]:
    """Yield what hosts are known to drop a skill for, each with its remedy."""
    if skill.text.startswith("\ufeff"):
        yield "Its SKILL.md begins with a byte order mark. Save it as UTF-8 without one."
    if "\r" in skill.text and "\n" not in skill.text:
        yield "The lines of its SKILL.md end in CR alone. Save it with LF line ends."
    if skill.yaml_error:
        yield f"Its header is not valid YAML: {skill.yaml_error}. Quote a value that holds `: `."
    if not skill.header:
        yield "Its SKILL.md has no header. Put `name` and `description` between `---` lines."
    elif missing := [f"`{key}`" for key in ("name", "description") if not skill.header.get(key)]:
        yield f"Its header has no {' and no '.join(missing)}. Add that."
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", skill.name) or len(skill.name) > 64:
        yield "Its name should be up to 64 lower-case letters, digits and single hyphens."
    if len(skill.description) > 1024:
        yield "Its description is over 1,024 characters long. Shorten it."
    if "/" in skill.folder:
        yield f"It is nested in {skill.folder}. Put it directly in the folder of skills."
    if skill.is_link:
        yield "Its SKILL.md is a link to a file elsewhere. Link the folder, or copy the file."
