"""The pages of results, reports and input files."""

import re
from typing import NotRequired, get_origin

import yaml

from seatrial.engine.authoring.plan_document import ScenarioDocument, StepDocument
from seatrial.engine.authoring.polling import PollOutcome
from seatrial.engine.authoring.retry import RetryOutcome
from seatrial.engine.enums import Cause, Kind, Layer, Phase, RunStatus, Stage, Tier, Verdict
from seatrial.engine.history.comparison import Trend
from seatrial.engine.history.triage import Status
from seatrial.engine.journal.exit_code import Exit
from seatrial.engine.reports.documents import LAYER_REPORTS
from seatrial.engine.reports.result_fields import RunFields, ScenarioFields, StepFields
from seatrial.onboarding.manifest import Manifest
from seatrial.onboarding.providers import CHANNEL_CREDENTIALS, PROVIDERS, SEARCH_KEYS
from seatrial.onboarding.schema import manifest_schema
from seatrial.scenarios import nemoclaw
from support import REPO

from .markdown import bullets, code, plain, table
from .source import details, docstring, member_docstring

_ENUMS = {
    "Exit codes": Exit,
    "Verdicts": Verdict,
    "Causes": Cause,
    "Tiers": Tier,
    "Phases": Phase,
    "Stages": Stage,
    "Layers": Layer,
    "Kinds of step": Kind,
    "Run statuses": RunStatus,
    "Retry outcomes": RetryOutcome,
    "Poll outcomes": PollOutcome,
    "Triage statuses": Status,
    "Changes between two runs": Trend,
}


def results():
    yield "# Results and exit codes"
    for heading, kind in _ENUMS.items():
        yield f"## {heading}"
        yield docstring(f"{kind.__module__.removeprefix('seatrial.')}:{kind.__name__}")
        rows = ([code(each.value), member_docstring(kind, each.name)] for each in kind)
        yield table(["Value", "Meaning"], rows)


def reports():
    yield "# Report formats"
    yield "## `result.yaml`"
    for kind in (RunFields, ScenarioFields, StepFields):
        yield from (kind.__doc__, _fields(kind))
    yield from ("### Retry records", docstring("engine.authoring.retry:RetryLog.record"))
    yield from (
        "### Plugin results",
        docstring("scenarios.hosts.plugin.turns:PluginTurn.observations"),
    )
    yield "## `plan.json`"
    yield f"Each scenario has {code(*ScenarioDocument.__annotations__)}."
    yield f"Each step has {code(*StepDocument.__annotations__)}."
    yield "## Layer reports and phase results"
    yield code(*LAYER_REPORTS, *(f"{phase}.result.json" for phase in Phase))
    yield docstring("engine.reports.documents:layer_document")
    for heading, text in {
        "`summary.md`": details("engine.reports.summary"),
        "`report.html`": details("engine.reports.html"),
        "`junit.xml`": details("engine.reports.junit"),
        "Evidence files": details("engine.execution.evidence"),
        "`context.env`": _context_variables(),
        "`parity-report.json`": details("engine.parity.documents"),
        "Triage": docstring("engine.reports.triage:triage_document"),
        "Coverage": docstring("engine.history.coverage:Coverage.document"),
        "Comparing a script with a run": docstring("engine.parity.comparison:compare"),
        "Captures": docstring("scenarios.nemoclaw.state.capture:Capture.document"),
        "Comparing captures": docstring("scenarios.nemoclaw.state.difference:Difference.document"),
    }.items():
        yield from (f"## {heading}", text)


def manifests():
    schema = Manifest.model_json_schema(by_alias=True)
    yield "# Manifest fields"
    extends = f"`extends`: {manifest_schema()['properties']['extends']['description']}"
    yield bullets([extends, *_manifest_keys(schema, schema["$defs"], "")])
    yield "## Providers"
    yield table(
        ["Provider", "`NEMOCLAW_PROVIDER`", "Name in the gateway", "Key"],
        (
            [code(name), code(each.selector), code(each.gateway_name), _keys(each.credentials)]
            for name, each in PROVIDERS.items()
        ),
    )
    yield "## Channels and web search"
    needs = CHANNEL_CREDENTIALS | {name: [key] for name, key in SEARCH_KEYS.items()}
    yield table(["Service", "Keys"], ([code(name), _keys(keys)] for name, keys in needs.items()))
    yield from ("## What is refused", details("onboarding.forbidden"))
    yield from ("## What a valid manifest needs before it can run", details("onboarding.lint"))
    yield from ("## What NemoClaw is given", details("onboarding.translation"))
    yield from ("## Which presets a new sandbox must have", details("onboarding.presets"))


def parity_maps():
    yield "# Rules for parity maps"
    yield details("engine.parity.validation")
    yield "## NemoClaw's domains"
    yield code(*sorted({area.domain for area in nemoclaw.pack.legacy.areas if area.domain}))


def targets():
    yield "# Details of targets and CI"
    yield from ("## SSH configuration", details("clients.targets.ssh.config"))
    yield from ("## SSH connections and shells", details("clients.targets.ssh.target"))
    yield from ("## Docker engines", details("clients.targets.container"))
    yield "## Inputs of the GitHub action"
    inputs = yaml.safe_load((REPO / "console/ci/action.yaml").read_text())["inputs"]
    yield table(
        ["Input", "Meaning", "Default"],
        (
            [code(name), each["description"], code(*filter(None, [each.get("default")]))]
            for name, each in inputs.items()
        ),
    )


def _context_variables():
    files = (REPO / "scenarios/nemoclaw").rglob("*.py")
    names = {name for file in files for name in re.findall(r"\bE2E_\w+(?==)", file.read_text())}
    about = details("engine.reports.writer:write_context")
    return f"{about}\n\nNemoClaw's scenarios export {code(*sorted(names))}."


def _fields(kind):
    def row(name, annotation):
        present = "no" if get_origin(annotation) is NotRequired else "yes"
        return [code(name), member_docstring(kind, name), present]

    return table(
        ["Key", "Meaning", "Always there"],
        map(row, *zip(*kind.__annotations__.items(), strict=True)),
    )


def _keys(credentials):
    return ", ".join(" or ".join(map(code, (each.name, *each.aliases))) for each in credentials)


def _manifest_keys(section, sections, prefix, is_required=True):
    for key, field in section["properties"].items():
        kinds = field.get("anyOf", [field])
        required = is_required and key in section.get("required", ())
        if reference := next((kind["$ref"] for kind in kinds if "$ref" in kind), None):
            if "description" in field:
                yield f"`{prefix}{key}`: {plain(field['description'])}"
            inner = sections[reference.rpartition("/")[2]]
            yield from _manifest_keys(inner, sections, f"{prefix}{key}.", required)
            continue
        notes = ["Required."] * required + [plain(field.get("description", ""))]
        notes += map(_values, kinds)
        notes += [f"Default: `{field['default']}`."] if field.get("default") else []
        yield f"`{prefix}{key}`: {' '.join(filter(None, notes)) or 'Text.'}"


def _values(kind):
    if kind.get("type") == "array":
        return f"A list. {_values(kind['items'])}".strip()
    if "minimum" in kind:
        return f"From {kind['minimum']} to {kind['maximum']}."
    choices = [kind["const"]] if "const" in kind else kind.get("enum")
    return f"Values: {code(*choices)}." if choices else ""
