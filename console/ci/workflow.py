"""Writes the short workflow that calls `action.yaml`."""

import json
import os
import re
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote

from ...engine.errors import UsageError
from ...engine.frontend import Request
from ...engine.frontend.command_line import scenario_words
from ...engine.history.groups import count
from ...engine.planning.loader import installed_pack_names

WORKFLOW_FILE = Path(".github/workflows/seatrial.yaml")
ACTION_FOLDER = Path(".github/actions/seatrial")
_ON_GITHUB = re.compile(
    r"(?:git\+)?(?:https://|ssh://git@)github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?(?:@([\w./-]+))?"
)
_WORKFLOW = """\
name: End-to-end tests

on:
  schedule:
    - cron: "17 3 * * *"
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  seatrial:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: {action}
"""


@dataclass(frozen=True)
class Workflow:
    """The files to write, and what the user must still know or do."""

    files: dict[Path, str]
    notes: list[str]


def plan_workflow(request: Request, source: str | None) -> Workflow:
    """The workflow for this request. `source` says where the job gets seatrial."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    request, source = _with_selection(request), (source or _own_source()).strip()
    if re.search(r"://[^/@]*:[^/@]*@|https?://[^/@]+@", source):
        raise UsageError("--from holds a login, which would be written into the workflow.")
    for path in request.pack_paths:
        if not path.resolve().is_relative_to(top.resolve()):
            raise UsageError(f"The pack {path} is outside {top}, so a CI job would not have it.")
    inputs = {
        "scenarios": " ".join(map(_word, scenario_words(request))),
        "packs": " ".join(_word(os.path.relpath(path)) for path in request.packs),
        "working-directory": "" if here == top else str(here.relative_to(top)),
    }
    plan, files = request.plan(), dict[Path, str]()
    notes = [f"It runs {count(len(plan.scenarios), 'scenario')}: {inputs['scenarios']}"]
    if found := _ON_GITHUB.fullmatch(source):
        action = f"{found[1]}/console/ci@{found[2] or 'main'}"
    else:
        # GitHub takes an action only from a repository on GitHub, or from the user's own.
        action, inputs["seatrial"] = f"./{ACTION_FOLDER}", source
        own = Path(__file__).with_name("action.yaml")
        files[top / ACTION_FOLDER / own.name] = own.read_text(encoding="utf-8")
    if source.startswith(("/", "git+file:")):
        notes.append(
            f"It installs seatrial from {source}, which only this machine has. For GitHub's own "
            "runners, run this again with --force --from https://github.com/OWNER/seatrial@REF."
        )
    names = {name for scenario in plan.scenarios for name in scenario.secrets}
    secrets = sorted(request.settings.secrets.get(name, name) for name in names)
    if secrets:
        notes.append(f"Add these secrets to the repository: {', '.join(secrets)}")
    sections = {
        "with": {key: _quoted(value) for key, value in inputs.items() if value},
        "env": {name: f"${{{{ secrets.{name} }}}}" for name in secrets},
    }
    text = _WORKFLOW.format(action=action) + "".join(
        f"        {title}:\n" + "".join(f"          {k}: {v}\n" for k, v in pairs.items())
        for title, pairs in sections.items()
        if pairs
    )
    return Workflow({top / WORKFLOW_FILE: text, **files}, notes)


def _with_selection(request: Request) -> Request:
    if scenario_words(request):
        return request
    installed = installed_pack_names()
    if own := [n for n, p in request.catalog.packs.items() if p.scenarios and n not in installed]:
        return request.with_options(where=[f"pack={','.join(own)}"])
    raise UsageError(
        "Name the scenarios to run, such as 'codex__mcp__*' or --all, "
        "or list a pack of your own under `packs` in seatrial.toml."
    )


def _own_source() -> str:
    """Where pip got this seatrial, down to the commit."""
    package = distribution("seatrial")
    if not (origin := json.loads(package.read_text("direct_url.json") or "{}")):
        return f"seatrial=={package.version}"
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    url: str = origin["url"]
    return unquote(url.removeprefix("file://")) if url.startswith("file://") else url


def _word(text: str) -> str:
    if re.search(r"\s", text):
        raise UsageError(f"{text!r} has a space, but the action takes words with spaces between.")
    return text


def _quoted(text: str) -> str:
    if "${{" in text:
        raise UsageError(f"GitHub would read {text!r} as an expression.")
    return json.dumps(text, ensure_ascii=False)
