"""What `apply` tells the operator before it changes anything, and afterwards."""

import shlex
from collections.abc import Iterator

from ...clients.nemoclaw.instance import DEFAULT_GATEWAY_PORT
from ...engine.authoring.plan import ScenarioPlan
from ...engine.enums import Kind
from ...engine.frontend import Request, variables_of
from ...scenarios.nemoclaw.apply.steps import ApplyPlan
from ..output.terminal import Terminal
from .lookup import run_settings_of

_TITLES = {
    "create": "Create the sandbox {}",
    "replace": "REPLACE the sandbox {}",
    "keep": "The sandbox {} is already as the manifest says, so it will only be checked",
}


def show_preview(
    terminal: Terminal, request: Request, apply_plan: ApplyPlan, plan: ScenarioPlan
) -> None:
    terminal.say(_TITLES[apply_plan.current.action].format(apply_plan.desired.sandbox), bold=True)
    for label, text in _rows(request, apply_plan, plan):
        if text:
            terminal.field(label, text)
    terminal.say()


def how_to_use(request: Request, apply_plan: ApplyPlan) -> str:
    """The start of a `nemoclaw` command for this sandbox, as typed on the target."""
    port, words = apply_plan.current.gateway_port, list[str]()
    if folder := request.target.folder:
        words += [f"HOME={shlex.quote(f'{folder}/home')}"]
        words += [f'PATH={shlex.quote(f"{folder}/nemoclaw/bin")}:"$PATH"']
    if port != DEFAULT_GATEWAY_PORT:
        words += [f"NEMOCLAW_GATEWAY_PORT={port}"]
    return " ".join([*words, "nemoclaw", apply_plan.desired.sandbox])


def _rows(request: Request, apply_plan: ApplyPlan, plan: ScenarioPlan) -> Iterator[tuple[str, str]]:
    current, choices, target = apply_plan.current, apply_plan.desired.choices, request.target
    instance, neighbours = apply_plan.instance("~"), ", ".join(sorted(current.neighbours))
    yield "target", f"{target.name} ({'a stand-in' if target.rehearsal else 'a real machine'})"
    yield "gateway", f"{instance.gateway}, on port {instance.gateway_port}"
    yield "agent", choices.agent
    at = f", at {choices.endpoint_url}" if choices.endpoint_url else ""
    yield "model", f"{choices.model or 'the default'} on {choices.provider}{at}"
    yield "policy", f"{choices.policy_tier}: {', '.join(choices.required_presets) or 'no presets'}"
    yield "channels", ", ".join(choices.channels)
    yield "search", choices.web_search or ""
    yield "secrets", "made up" if target.rehearsal else "\n".join(_secrets(request, plan))
    if current.action != "keep":
        yield "drift", "\n".join(current.drift)
        yield "command", shlex.join(plan.profile.document["command"] if plan.profile else [])
        for planned in plan.steps:
            yield from planned.step.effects
        yield "changes", "Makes this gateway the selected one. NemoClaw may update OpenShell."
        if current.action == "replace":
            yield "removes", "The old sandbox. NemoClaw tries to carry its workspace over."
        if current.unfinished:
            yield "removes", "The record of its unfinished onboarding, so as to begin afresh."
        if neighbours:
            yield "shares", f"The route and the provider's key, which it sets, with {neighbours}."
    yield "checks", str(sum(planned.step.kind is Kind.CHECK for planned in plan.steps))
    for note in plan.notes:
        yield "note", note


def _secrets(request: Request, plan: ScenarioPlan) -> Iterator[str]:
    named = run_settings_of(request).secret_variables
    for name in plan.secrets:
        variables = variables_of(request.catalog.secret(name), named)
        yield f"{name}, from {' or '.join(f'${variable}' for variable in variables)}"
