"""Finds out which source tree a `nemoclaw` program runs, and which build that is."""

import json
import posixpath
import re
import shlex
from contextlib import suppress

from ...targets import Target

_MAX_SHIMS = 4


def is_source_tree(target: Target, folder: str) -> bool:
    """Whether the folder is a NemoClaw package."""
    try:
        return json.loads(target.read_text(f"{folder}/package.json") or "{}")["name"] == "nemoclaw"
    except (ValueError, KeyError, TypeError):
        return False


def source_tree(target: Target, program: str) -> str | None:
    """The tree that the program runs, found through links and shell shims, or None."""
    for _ in range(_MAX_SHIMS):
        program = target.real_path(program)
        folder = posixpath.dirname(posixpath.dirname(program))
        if program.endswith(".js") and is_source_tree(target, folder):
            return folder
        head = target.run(["head", "-c", "4096", program], log_output=False).stdout
        named = _programs_named(head) if head.startswith("#!") else []
        if not named or target.read_file(program := named[-1]) is None:
            break
    return None


def _programs_named(script: str) -> list[str]:
    words: list[str] = []
    for line in script.splitlines():
        with suppress(ValueError):  # a quotation that runs over several lines
            words += shlex.split(line, comments=True)
    return [word for word in words if re.fullmatch(r"(?:/.*)/nemoclaw(?:\.js)?", word)]


def revision(target: Target, tree: str) -> dict[str, object]:
    """The tree's commit, and whether it has uncommitted changes."""
    git = ["git", "--no-optional-locks", f"--git-dir={tree}/.git", f"--work-tree={tree}"]
    head = target.run([*git, "rev-parse", "HEAD"])
    if head.exit_code != 0:
        stamped = (target.read_text(f"{tree}/.source-revision") or "").strip()
        return {"commit": stamped or "unknown"}
    changes = target.run([*git, "status", "--porcelain"])
    dirty = bool(changes.stdout.strip()) if changes.exit_code == 0 else "unknown"
    return {"commit": head.stdout.strip(), "dirty": dirty}


def oldest_openshell(target: Target, tree: str) -> str | None:
    """The version below which this NemoClaw's onboarding replaces OpenShell."""
    return _openshell_limit(target, tree, "min")


def newest_openshell(target: Target, tree: str) -> str | None:
    """The last version of OpenShell that this NemoClaw supports."""
    return _openshell_limit(target, tree, "max")


def agent_version(target: Target, tree: str, agent: str) -> str | None:
    """The version of the agent that this NemoClaw puts into a sandbox."""
    manifest = target.read_text(f"{tree}/agents/{agent}/manifest.yaml") or ""
    found = re.search(r"^expected_version:\s*\"?([\w.-]+)", manifest, re.MULTILINE)
    return found[1] if found else None


def _openshell_limit(target: Target, tree: str, end: str) -> str | None:
    blueprint = target.read_text(f"{tree}/nemoclaw-blueprint/blueprint.yaml") or ""
    found = re.search(rf"^{end}_openshell_version:\s*\"?([\d.]+)", blueprint, re.MULTILINE)
    return found[1] if found else None
