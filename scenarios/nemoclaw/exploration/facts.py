"""What a walk observes of a NemoClaw instance.

Nothing here runs `nemoclaw`, which repairs what it reads. Each fact is taken from the registry, the
gateway, Docker and the sandbox, and says so if they disagree.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress

from ....clients.nemoclaw import CONFIG_FILES, Clients, Fields, Route
from ....clients.nemoclaw.gateway.inference import is_inference_provider
from ....clients.nemoclaw.sandbox.agent import parse_route, workspace
from ....clients.nemoclaw.sandbox.mcp import AGENT_FILES
from ....clients.targets import DockerEngine
from ....engine import Context, ProbeError, TimedOut, fixture
from ..support.instance import (
    HostBaseline,
    SecondSandbox,
    choices_of,
    clients,
    sandbox_containers,
    second_clients,
)
from ..support.models import another_model
from .customisations import customised, is_customised_rule

Facts = dict[str, object]

STATES: Mapping[str, list[object]] = {
    "installed": ["yes", "no"],
    "sandbox": ["running", "stopped", "absent", "lost"],
    "gateway": ["up", "down"],
    "forward": ["normal", "dead"],
    "image": ["current", "stale"],
    "model": ["first", "second"],
    "preset": ["off", "on"],
    "rule": ["kept", "excluded"],
    "channel": ["none", "added", "paused"],
    "credential": ["none", "added"],
    "skill": ["none", "installed"],
    "subagent": ["none", "added"],
    "shields": ["unused", "up", "down"],
    "snapshot": ["none", "taken"],
    "customised": ["no", "yes"],
    "mcp": ["none", "added"],
}
PRESET, RULE, CHANNEL = "github", "nvidia", "telegram"
TOKEN = f"{CHANNEL.upper()}_BOT_TOKEN"
CREDENTIAL, SKILL, SUBAGENT, SNAPSHOT = "walk-extra", "walk-skill", "walk-helper", "walk"
MCP_SERVER = "walkmcp"
STALE_VERSION = "0.0.1"
NOTE, UPLOAD, DRAFT = "walk-note.txt", "walk-upload.txt", "walk-draft.txt"
"""Files in the workspace: one that must always survive, one from `upload`, and one that is newer
than the snapshot."""
MISSING = "missing"


@fixture
def first_route(ctx: Context) -> Route:
    """The provider and the model that onboarding set."""
    entry = clients(ctx).state.entry()
    # A kept instance may still have the second model of a walk that was interrupted.
    return Route(entry.provider or "", choices_of(ctx).model or entry.model or "")


@fixture
def second_model(ctx: Context) -> str | None:
    """Another model of the same provider. It can be looked up only while the sandbox runs."""
    return another_model(ctx, first_route(ctx).model)


@fixture
def _dashboard_port(ctx: Context) -> int | None:
    record = clients(ctx).state.records().get(clients(ctx).instance.sandbox)
    return record and record.maybe("dashboardPort", int)


@fixture
def _first_program(ctx: Context) -> str:
    return ctx.target.which("nemoclaw") or "nemoclaw"


def is_installed(ctx: Context) -> bool:
    """Whether the `nemoclaw` that the run began with is still there."""
    return ctx.target.read_file(_first_program(ctx)) is not None


def in_workspace(ctx: Context, name: str) -> str:
    """The path of a file in the agent's workspace."""
    return f"{workspace(choices_of(ctx).agent)}/{name}"


@fixture
def second_note(ctx: Context) -> str:
    """The path of the file that must survive in the second sandbox, whose agent may be another."""
    return f"{workspace(second_clients(ctx).state.entry().agent)}/{NOTE}"


def observe(ctx: Context) -> Facts:
    """Every fact that can be seen in the current state."""
    stack, first, dashboard_port = clients(ctx), first_route(ctx), _dashboard_port(ctx)
    record = stack.state.records().get(stack.instance.sandbox)
    is_up = ctx.target.port_is_open(stack.instance.gateway_port)
    live = stack.gateway.find_sandbox() if is_up else None
    phase = live.need("phase", str) if live else "absent" if is_up else None
    facts: Facts = {
        "installed": "yes" if is_installed(ctx) else "no",
        "gateway": "up" if is_up else "down",
        "sandbox": _sandbox(ctx, record is not None, phase),
        **_backups(ctx, stack),
    }
    if facts["installed"] == "yes" and ctx.axes.get("install") == "existing":
        del facts["installed"]  # `uninstall` removes only a program that its installer put there
    providers = stack.gateway.providers() if is_up else {}
    if is_up:
        facts["credential"] = "added" if CREDENTIAL in providers else "none"
    if ctx.shared_if_any(SecondSandbox):
        facts |= _second_sandbox(ctx, stack, is_up=is_up)
    if facts["sandbox"] == "absent" and dashboard_port:
        is_listening = ctx.target.port_is_open(dashboard_port)
        facts["forward"] = "still listening" if is_listening else "normal"
    if record is None or facts["sandbox"] not in ("running", "stopped"):
        return facts
    facts["image"] = "stale" if record.maybe("agentVersion", str) == STALE_VERSION else "current"
    facts |= _shields(stack)
    if live is None:
        return facts
    models = {"the registry": record.maybe("model", str)}
    if route := stack.inference().shared_route():
        models["the gateway"] = route.model
    facts |= _on_gateway(stack, record, live, providers, is_locked_down=facts["shields"] != "down")
    facts["forward"] = _forward(ctx, stack, is_running=facts["sandbox"] == "running")
    config, rules = None, live.members("policy.network_policies", optional=True)
    mcp = _mcp_on_host(record, rules)
    if facts["sandbox"] == "running":
        inside, config = _inside(ctx, stack, facts["shields"])
        agent = choices_of(ctx).agent
        models["the agent"] = MISSING if config is None else parse_route(agent, config).model
        mcp["the agent"] = str(inside.pop("mcp"))
        facts |= inside
    facts["mcp"] = _agreed(mcp)
    if "rule" in facts:
        facts["customised"] = customised(ctx, rules, config)
    names = {place: (model or "none").removesuffix(":latest") for place, model in models.items()}
    is_first = set(names.values()) == {first.model.removesuffix(":latest")}
    return facts | {"model": "first" if is_first else _agreed(names, "second")}


def _agreed(by_place: Mapping[str, object], value: object = None) -> object:
    """Their common value, or `value` in its place, or else a text that says how they differ."""
    if len(set(by_place.values())) == 1:
        return value or next(iter(by_place.values()))
    return ", but ".join(f"{found} in {place}" for place, found in by_place.items())


def _sandbox(ctx: Context, is_registered: bool, phase: str | None) -> object:
    states = sorted(container.state for container in sandbox_containers(ctx))
    if is_registered and not states and phase != "Ready":
        return "lost"
    in_docker = {"": "absent", "running": "running", "exited": "stopped"}.get(" ".join(states))
    found = {"Docker": in_docker or f"containers that are {' and '.join(states)}"}
    if is_registered == (in_docker == "absent"):
        found["the registry"] = "registered" if is_registered else "absent"
    if phase is not None:
        # The gateway has several phases for a container that Docker has stopped behind its back.
        is_fitting = {"running": phase == "Ready", "absent": phase == "absent"}
        if not is_fitting.get(in_docker or "", phase != "absent"):
            found["the gateway"] = phase
    return _agreed(found)


def _forward(ctx: Context, stack: Clients, *, is_running: bool) -> str:
    if not ctx.target.port_is_open(stack.state.entry().agent_port):
        return "dead" if is_running else "normal"
    if not is_running:
        return "still listening"
    try:
        status = stack.agent.health_forwarded().status
    except (ProbeError, TimedOut):
        with suppress(ProbeError, TimedOut):  # for the evidence, since a reset will remove the log
            stack.agent.last_log_lines(20)
        return "open, with no agent behind it"
    return "normal" if status in (200, 401) else f"answering HTTP {status}"


def _on_gateway(
    stack: Clients,
    record: Fields,
    live: Fields,
    providers: Mapping[str, list[str]],
    *,
    is_locked_down: bool,
) -> Facts:
    rules = live.members("policy.network_policies", optional=True)
    bridge = f"{stack.instance.sandbox}-{CHANNEL}-bridge"
    plan = "messaging.plan"
    channels = [
        row.need("channelId", str) for row in record.rows(f"{plan}.channels", optional=True)
    ]
    is_paused = record.has(key := f"{plan}.disabledChannels") and CHANNEL in record.strings(key)
    channel = "paused" if is_paused else "added" if CHANNEL in channels else "none"
    if (channel == "none") == (bridge in providers):
        channel += f", but the gateway {'has' if bridge in providers else 'lacks'} its token"
    others = (n for n in providers if n not in (bridge, CREDENTIAL) and MCP_SERVER not in n)
    facts: Facts = {
        "identity": live.need("id", str),
        "channel": channel,
        "providers": " ".join(sorted(name for name in others if not is_inference_provider(name))),
    }
    if not is_locked_down:
        return facts  # lowered shields replace the policy for a time
    preset = {"the gateway": "on" if PRESET in rules else "off"}
    if record.has("policies"):
        preset["the registry"] = "on" if PRESET in record.strings("policies") else "off"
    varied = (PRESET, RULE, CHANNEL, f"{CHANNEL}_bot")
    steady = (name for name in rules if name not in varied and not is_customised_rule(name))
    return facts | {
        "preset": _agreed(preset),
        "rule": "kept" if RULE in rules else "excluded",
        "other rules": " ".join(sorted(n for n in steady if n[0] != "_" and MCP_SERVER not in n)),
    }


def _mcp_on_host(record: Fields, rules: Collection[str]) -> dict[str, str]:
    found = {"the gateway": "added" if any(MCP_SERVER in name for name in rules) else "none"}
    # A missing record is not held against it, since later releases may keep none.
    if record.has(key := f"mcp.bridges.{MCP_SERVER}"):
        found["the registry"] = "half added" if record.has(f"{key}.addState") else "added"
    return found


def _inside(ctx: Context, stack: Clients, shields: object) -> tuple[Facts, str | None]:
    """The facts that only the sandbox shows, and its agent's configuration."""
    agent = choices_of(ctx).agent
    config, skill = CONFIG_FILES[agent], f"/sandbox/.{agent}/skills/{SKILL}/SKILL.md"
    notes = {name: in_workspace(ctx, name) for name in (NOTE, UPLOAD, DRAFT)}
    files = stack.sandbox.read_texts(sorted({config, skill, *notes.values(), *AGENT_FILES[agent]}))
    facts: Facts = {name: files.get(path, MISSING).strip() for name, path in notes.items()}
    facts["skill"] = "installed" if skill in files else "none"
    facts["subagent"] = "added" if f'"{SUBAGENT}"' in files.get(config, "") else "none"
    has_server = any(MCP_SERVER in files.get(path, "") for path in AGENT_FILES[agent])
    facts["mcp"] = "added" if has_server else "none"
    if shields != "unused":
        is_locked = not stack.sandbox.ownership(config).mode & 0o222
        if is_locked != (shields == "up"):
            facts["shields"] = f"{shields}, with a {'locked' if is_locked else 'writable'} config"
    return facts, files.get(config)


def _shields(stack: Clients) -> Facts:
    is_down = stack.shields.recorded_as_down()
    relocks = sum(entry.action == "shields_auto_restore" for entry in stack.shields.audit())
    return {"shields": {None: "unused", True: "down", False: "up"}[is_down], "relocks": relocks}


def _backups(ctx: Context, stack: Clients) -> Facts:
    labels = stack.backups.labels()
    snapshot = "none"
    for folder in (folder for folder, label in labels.items() if label == SNAPSHOT):
        is_whole = ctx.target.read_file(f"{folder}/workspace/{NOTE}") is not None
        snapshot = "taken" if is_whole else "listed, but without the workspace"
    return {"snapshot": snapshot, "backups": len(labels)}


def _second_sandbox(ctx: Context, stack: Clients, *, is_up: bool) -> Facts:
    other = second_clients(ctx)
    name, host = other.instance.sandbox, ctx.shared(HostBaseline).docker_host
    containers = DockerEngine(ctx.target, host).containers(other.instance.container_labels)
    parts = [f"{container.id[:12]} {container.state}" for container in containers]
    parts.append("registered" if name in stack.state.records() else "not registered")
    default = "second" if stack.state.default_sandbox() == name else "own"
    facts: Facts = {"second sandbox": ", ".join(parts), "default": default}
    if is_up:
        read = other.sandbox.observe(["cat", second_note(ctx)])
        facts["second workspace"] = read.summary(1) if read.exit_code else read.stdout.strip()
    return facts
