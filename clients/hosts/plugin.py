"""Finds a host's plugin in a SkillCorpus checkout or a folder of its own, and takes its measure."""

import hashlib
import io
import json
import re
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import dirname, normpath
from typing import Any, cast

from ..targets import CUT_NOTICE, ProbeError, Target
from .install import Unusable

FAMILY_FOLDER = "skillcorpus_plugin"
PYTHON_ENGINE = "engine-python"
_LEFT_OUT = ("node_modules", ".git", "__pycache__", ".venv", ".*_cache")
_VERSION = re.compile(r"(?m)^\s*\"?version\"?\s*[:=]\s*[\"']?([\w.+-]+)")


@dataclass(frozen=True)
class Layout:
    """How a host's plugin lies on disk."""

    folder: str
    """Its name in a checkout."""
    manifest: str
    """The file that makes a folder such a plugin, as a pattern for the shell."""
    entry: str
    """The file that the host loads, unless a package.json names another."""
    has_python_engine: bool = False


@dataclass(frozen=True)
class Tree:
    """A folder as it was at one moment."""

    archive: bytes = field(repr=False)

    @classmethod
    def read(cls, target: Target, folder: str) -> "Tree":
        argv = ["tar", "-chf", "-", *(f"--exclude={name}" for name in _LEFT_OUT), "."]
        # The variable keeps macOS from adding files of its own.
        result = target.run(argv, cwd=folder, env={"COPYFILE_DISABLE": "1"}, keep_output=False)
        if result.exit_code != 0:
            raise ProbeError(f"{folder} cannot be read", observed=result.stderr[-1000:])
        if CUT_NOTICE.encode() in result.raw_stdout:
            raise Unusable(
                "plugin-too-large", f"{folder} holds over 64 MiB.", "Name a smaller one."
            )
        return cls(result.raw_stdout)

    @cached_property
    def files(self) -> dict[str, bytes]:
        with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
            opened = {normpath(member.name): archive.extractfile(member) for member in archive}
            return {name: file.read() for name, file in sorted(opened.items()) if file}

    def copy_to(self, target: Target, folder: str) -> None:
        target.script(f"empty {folder}", 'rm -rf "$1" && mkdir -p "$1"', folder)
        target.run(["tar", "-xof", "-"], cwd=folder, stdin=self.archive).succeeded()


@dataclass(frozen=True)
class Plugin:
    folder: str
    manifest: str
    entry: str
    """Both are relative to the folder."""
    tree: Tree
    engine: Tree | None
    """The Python library that lies beside it in a checkout."""

    @property
    def version(self) -> str:
        texts = (self.tree.files.get(name, b"") for name in ("package.json", self.manifest))
        versions = (_VERSION.search(text.decode(errors="replace")) for text in texts)
        declared = _package(self.tree.files).get("version")
        return str(declared or next((found[1] for found in versions if found), "unknown"))

    @property
    def digest(self) -> str:
        trees = [tree.files for tree in (self.tree, self.engine) if tree]
        sums = [{name: hashlib.sha256(data).hexdigest() for name, data in t.items()} for t in trees]
        return f"sha256:{hashlib.sha256(json.dumps(sums).encode()).hexdigest()}"


def find_plugin(target: Target, root: str, layout: Layout) -> Plugin:
    for folder in (f"{root}/{FAMILY_FOLDER}/{layout.folder}", f"{root}/{layout.folder}", root):
        if manifest := _manifest_in(target, folder, layout):
            return _read(target, folder, manifest, layout)
    raise Unusable(
        "no-plugin",
        f"{root} holds no {layout.folder}, and is no plugin for this host itself.",
        f"Name a SkillCorpus checkout, or a folder that has {layout.manifest.split()[0]}.",
    )


def _manifest_in(target: Target, folder: str, layout: Layout) -> str:
    script = (
        'cd "$1" 2>/dev/null || exit 0; for f in $2; do [ ! -f "$f" ] || exec printf %s "$f"; done'
    )
    return target.script(f"look for a plugin in {folder}", script, folder, layout.manifest)


def _read(target: Target, folder: str, manifest: str, layout: Layout) -> Plugin:
    tree = Tree.read(target, folder)
    entry = _entry(tree.files, layout) or manifest
    if entry not in tree.files:
        raise Unusable(
            "plugin-not-built",
            f"The plugin in {folder} has no {entry}.",
            "Build it, such as with `npm install && npm run build` in that folder.",
        )
    beside = f"{dirname(normpath(folder))}/{PYTHON_ENGINE}"
    has_engine = layout.has_python_engine and target.run(["test", "-d", beside]).exit_code == 0
    return Plugin(folder, manifest, entry, tree, Tree.read(target, beside) if has_engine else None)


def _entry(files: Mapping[str, bytes], layout: Layout) -> str:
    match _package(files) if layout.entry.endswith(".js") else {}:
        case {"openclaw": {"extensions": [str(entry), *_]}} | {"main": str(entry)}:
            return normpath(entry)
        case _:
            return layout.entry


def _package(files: Mapping[str, bytes]) -> dict[str, Any]:
    try:
        document = json.loads(files.get("package.json", b"{}"))
    except (ValueError, RecursionError):
        return {}  # the host will say what it makes of that
    return cast(dict[str, Any], document) if isinstance(document, dict) else {}


def commit_of(target: Target, folder: str) -> dict[str, object]:
    """Nothing, outside a git checkout."""
    git = ["git", "--no-optional-locks", "-C", folder]
    if (head := target.run([*git, "rev-parse", "HEAD"])).exit_code != 0:
        return {}
    changes = target.run([*git, "status", "--porcelain"], keep_output=False).succeeded()
    return {"plugin_commit": head.stdout.strip(), "plugin_dirty": bool(changes.stdout)}
