"""Finds the skills in a user's folder, and copies them into a host's profile."""

import re
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname, normpath

import yaml

from ..targets import Target
from ..wire.messages import as_object, as_text
from ..wire.recorder import Json
from .install import Unusable

FILE = "SKILL.md"
MOST_SKILLS = 200
_PARTS = re.compile(r"\s*---[ \t]*\n(?:(.*?)\n)??---[ \t]*(?:\n|\Z)(.*)", re.DOTALL)
_FIND = f"""
cd "$1" 2>/dev/null || exit 0
find -L . -maxdepth 6 \\( -name node_modules -o -name .git -o -name .venv \\) -prune \\
  -o -name {FILE} -type f -print0 2>/dev/null || :
"""
# A link that leaves the folder stays one, since some hosts refuse to follow it.
_COPY = """
set -e; from=$(cd "$1" && pwd -P); mkdir -p "$2"; cd "$from"
tar -cf - --exclude=node_modules --exclude=.git --exclude=.venv . | (cd "$2" && tar -xof -)
chmod -R u+w "$2"
(cd "$2" && find . -type l) | while IFS= read -r link; do
  real=$(readlink -f "$link") || continue
  case $real in "$from"/*) real=$2/${real#"$from"/} ;; esac
  rm "$2/$link"; ln -s "$real" "$2/$link"
done
"""


@dataclass(frozen=True)
class Skill:
    """One skill. It is read leniently, since it is for the hosts to refuse it."""

    folder: str
    """Relative to the host's folder of skills."""
    text: str
    source: str = ""
    """The user's folder that holds it."""
    is_link: bool = False
    """Whether its SKILL.md is a link to a file outside that folder."""

    @cached_property
    def _parts(self) -> tuple[str, str]:
        text = self.text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        return (found[1] or "", found[2]) if (found := _PARTS.fullmatch(text)) else ("", text)

    @cached_property
    def yaml_error(self) -> str:
        """Why a strict parser refuses the header, or ""."""
        try:
            yaml.load(self._parts[0], yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            place = f" on line {mark.line + 2}" if mark else ""
            return f"{getattr(error, 'problem', None) or 'it cannot be read'}{place}"
        return ""

    @cached_property
    def header(self) -> Json:
        """The fields between the `---` lines, each as text."""
        if self.yaml_error:
            return dict(re.findall(r"(?m)^([\w-]+):[ \t]*(.*\S)", self._parts[0]))
        return as_object(yaml.load(self._parts[0], yaml.BaseLoader))

    @property
    def name(self) -> str:
        return as_text(self.header.get("name")).strip() or basename(self.folder)

    @property
    def description(self) -> str:
        return " ".join(as_text(self.header.get("description")).split())

    @property
    def body(self) -> str:
        return self._parts[1].strip()

    @property
    def is_for_model(self) -> bool:
        """False if only a user may invoke it."""
        return as_text(self.header.get("disable-model-invocation")).casefold() != "true"


def find_skills(target: Target, path: str) -> list[Skill]:
    """Read the skill at `path`, or every skill below it. Raises `Unusable` if there is none."""
    path = dirname(path) if basename(path := normpath(path)) == FILE else path
    listing = target.script(f"look for skills in {path}", _FIND, path)
    folders = sorted(dirname(normpath(file)) for file in listing.split("\0") if file)
    # A SKILL.md inside a skill is one of its resources.
    outer = [f for f in folders if not any(f != o and f.startswith(o and f"{o}/") for o in folders)]
    if not outer or len(outer) > MOST_SKILLS:
        problem = f"has over {MOST_SKILLS} skills" if outer else f"has no {FILE}, or does not exist"
        raise Unusable("no-skill", f"{path} {problem}.", "Name a skill's folder, or a few skills'.")
    return [_read(target, path, folder) for folder in outer]


def _read(target: Target, root: str, folder: str) -> Skill:
    source = f"{root}/{folder}".rstrip("/")
    data = target.read_file(f"{source}/{FILE}") or b""
    is_link = not target.real_path(f"{source}/{FILE}").startswith(f"{target.real_path(source)}/")
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    mark = "\ufeff" if encoding == "utf-16" else ""
    return Skill(folder or basename(root), mark + data.decode(encoding, "replace"), source, is_link)


def install_skill(target: Target, skill: Skill, skills_folder: str) -> None:
    """Copy a skill's folder to where a host's users put theirs."""
    folder = f"{skills_folder}/{skill.folder}"
    if skill.source:
        target.script(f"copy the skill {skill.name}", _COPY, skill.source, folder, timeout=300)
    else:
        target.write_file(f"{folder}/{FILE}", skill.text.encode())
