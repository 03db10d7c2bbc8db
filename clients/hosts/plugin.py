"""Finds a host's plugin in a SkillCorpus checkout or in a folder of its own, and reads it."""

import hashlib
import io
import json
import re
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename, dirname, normpath

from ..targets import CUT_NOTICE, ProbeError, Target
from ..wire.recorder import Json, parse_object
from .install import Unusable

PLUGINS_FOLDER = "skillcorpus_plugin"
PYTHON_ENGINE = "engine-python"
_LEFT_OUT = ("node_modules", ".git", "__pycache__", ".venv", ".*_cache")
_FIRST_MATCH = """
cd "$1" 2>/dev/null || exit 0; for f in $2; do [ ! -f "$f" ] || exec printf %s "$f"; done"""


@dataclass(frozen=True)
class Layout:
    """The layout of a host's plugin on disk."""

    folder: str
    """Its name in a checkout."""
    manifest: str
    """A shell pattern for the file that marks a folder as a plugin."""
    entry: str
    """The file that the host loads, unless a package.json names another."""
    is_python: bool = False
    is_package: bool = False
    """Its users install the folder itself with pip, and not only the library beside it."""
    sign: str = ""
    """A pattern in the folder's name, manifest or entry, where the manifest's name says little."""
    how_to_build: str = "Build it, for example with `npm install && npm run build` in that folder."


@dataclass(frozen=True)
class Archive:
    """A tar archive of a folder."""

    data: bytes = field(repr=False)

    @classmethod
    def of(cls, files: Mapping[str, str]) -> "Archive":
        """Make an archive of these texts, by their paths."""
        with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content := text.encode())
                archive.addfile(member, io.BytesIO(content))
        return cls(data.getvalue())

    @classmethod
    def read(cls, target: Target, folder: str) -> "Archive":
        argv = ["tar", "-chf", "-", *(f"--exclude={name}" for name in _LEFT_OUT), "."]
        # The variable keeps macOS from adding files of its own.
        result = target.run(argv, cwd=folder, env={"COPYFILE_DISABLE": "1"}, keep_output=False)
        if result.exit_code != 0:
            raise ProbeError(f"{folder} cannot be read", observed=result.stderr[-1000:])
        if CUT_NOTICE.encode() in result.raw_stdout:
            raise Unusable("plugin-too-large", f"{folder} is over 64 MiB.", "Use a smaller folder.")
        return cls(result.raw_stdout)

    @cached_property
    def files(self) -> dict[str, bytes]:
        with tarfile.open(fileobj=io.BytesIO(self.data)) as archive:
            opened = {normpath(member.name): archive.extractfile(member) for member in archive}
            return {name: file.read() for name, file in sorted(opened.items()) if file}

    @property
    def package(self) -> Json:
        """The content of package.json. If that is malformed, the host will report it."""
        return parse_object(self.files.get("package.json", b"")) or {}

    def copy_to(self, target: Target, folder: str) -> None:
        """Replace a folder's content with the archive's."""
        target.script(f"empty {folder}", 'rm -rf "$1" && mkdir -p "$1"', folder)
        target.run(["tar", "-xof", "-"], cwd=folder, stdin=self.data).succeeded()


@dataclass(frozen=True)
class Plugin:
    """A built plugin on the target. `manifest` and `entry` are relative to `folder`."""

    folder: str
    manifest: str
    entry: str
    archive: Archive
    engine: Archive | None
    """The Python library beside it in a checkout."""

    @property
    def version(self) -> str:
        """The version in package.json or the manifest, or "unknown"."""
        return str(self.archive.package.get("version") or self.declared("version") or "unknown")

    def declared(self, key: str) -> str:
        """Return a one-word value of the manifest, be it JSON, YAML or TOML, or else ""."""
        text = self.archive.files.get(self.manifest, b"").decode("utf-8-sig", errors="replace")
        if (document := parse_object(text)) is not None:
            return str(document.get(key) or "")
        found = re.search(rf"(?m)^{key}\s*[:=]\s*[\"']?([\w.+-]+)", text)
        return found[1] if found else ""

    @property
    def digest(self) -> str:
        """A hash of the plugin's files and its engine's."""
        trees = [archive.files for archive in (self.archive, self.engine) if archive]
        sums = [{name: hashlib.sha256(data).hexdigest() for name, data in t.items()} for t in trees]
        return f"sha256:{hashlib.sha256(json.dumps(sums).encode()).hexdigest()}"


def find_plugin(target: Target, root: str, layout: Layout) -> Plugin:
    """Find and read the plugin under `root`, or raise `Unusable`."""
    for folder in (f"{root}/{PLUGINS_FOLDER}/{layout.folder}", f"{root}/{layout.folder}", root):
        title = f"look for a plugin in {folder}"
        if manifest := target.script(title, _FIRST_MATCH, folder, layout.manifest):
            return _read(target, folder, manifest, layout)
    raise Unusable(
        "no-plugin",
        f"{root} is not a plugin for this host, and has no {layout.folder} folder.",
        f"Name a SkillCorpus checkout, or a folder that has {layout.manifest.split()[0]}.",
    )


def _read(target: Target, folder: str, manifest: str, layout: Layout) -> Plugin:
    archive = Archive.read(target, folder)
    match archive.package if layout.entry.endswith(".js") else {}:
        case {"openclaw": {"extensions": [str(entry), *_]}} | {"main": str(entry)}:
            entry = normpath(entry)
        case _:
            entry = layout.entry or manifest
    texts = (archive.files.get(name, b"").decode(errors="replace") for name in (manifest, entry))
    if not re.search(layout.sign, "\n".join([basename(normpath(folder)), *texts])):
        remedy = "If it is an MCP server, test it with --set hosts.mcp.command=COMMAND."
        raise Unusable("no-plugin", f"{folder} is not a plugin for this host.", remedy)
    if entry not in archive.files:
        reason = f"The plugin in {folder} has no {entry}."
        raise Unusable("plugin-not-built", reason, layout.how_to_build)
    beside = f"{dirname(normpath(folder))}/{PYTHON_ENGINE}"
    has_engine = layout.is_python and target.run(["test", "-d", beside]).exit_code == 0
    engine = Archive.read(target, beside) if has_engine else None
    return Plugin(folder, manifest, entry, archive, engine)


def read_commit(target: Target, folder: str) -> dict[str, object]:
    """Return the build facts about the folder's commit. Outside a git checkout there are none."""
    git = ["git", "--no-optional-locks", "-C", folder]
    if (head := target.run([*git, "rev-parse", "HEAD"])).exit_code != 0:
        return {}
    changes = target.run([*git, "status", "--porcelain"], keep_output=False).succeeded()
    return {"plugin_commit": head.stdout.strip(), "plugin_dirty": bool(changes.stdout)}
