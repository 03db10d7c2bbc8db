"""What can go wrong before or during NemoClaw's commands."""

import re
import secrets
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial

from ....clients.nemoclaw import Reply
from ....engine import Call, CommandResult, Context, PollPolicy, disturbance
from ....engine import disturbances as generic
from ..onboarding.run import onboarding_env
from ..support.instance import clients, sandbox_containers
from ..support.prompts import live_route
from . import lifecycle
from .commands import run
from .facts import NOTE, first_route, in_workspace, second_model
from .provisioning import DESTROY, model_key_variables, rebuild_call

KEY_REFRESHED = PollPolicy(
    id="walk-key-refreshed",
    operation="The sandbox's requests carry the key that was stored",
    owner="openshell",
    signature="The provider still answers as it did to the earlier key",
    attempts=8,
    delay=3,
)


@disturbance("forward-killed", changes=["forward"])
def _forward_killed(ctx: Context, call: Call) -> Call | None:
    """The forward of the agent's port has been killed."""
    is_registered = clients(ctx).instance.sandbox in clients(ctx).state.records()
    return call if is_registered and lifecycle.kill_forward(ctx) else None


@disturbance("container-removed", changes=["sandbox", "forward"], only=["destroy"])
def _container_removed(ctx: Context, call: Call) -> Call:
    """The sandbox's container has been removed with Docker, and not with NemoClaw."""
    lifecycle.remove_containers(ctx)
    return call


@disturbance(
    "container-restarted", changes=["sandbox", "forward"], only=["start", "recover", "status"]
)
def _container_restarted(ctx: Context, call: Call) -> Call:
    """The sandbox's container has been stopped and started with Docker, and not with NemoClaw."""
    for container in sandbox_containers(ctx):
        for verb in ("stop", "start"):
            ctx.target.run(["docker", verb, container.id], timeout=120).succeeded()
    return call


@disturbance("container-paused", changes=["forward"], only=["status"])
def _container_paused(ctx: Context, call: Call) -> Call:
    """The sandbox's container has been paused and resumed, as when the machine has slept."""
    for container in sandbox_containers(ctx):
        for verb in ("pause", "unpause"):
            ctx.target.run(["docker", verb, container.id]).succeeded()
    return call


@disturbance("stale-lock", only=["policy-add", "use-*", "destroy", "uninstall"])
def _stale_lock(ctx: Context, call: Call) -> Call:
    """A command that was killed has left its lock on the registry."""
    lock = f"{clients(ctx).state.registry_file}.lock"
    # The shell is the owner, and is gone by the time that the command runs.
    ctx.target.script(f"leave {lock} behind", 'mkdir -p -m 700 "$1" && echo $$ > "$1/owner"', lock)
    return call


def _unreadable(ctx: Context, call: Call, path: str) -> Generator[Call]:
    sandbox, backups = clients(ctx).sandbox, clients(ctx).backups
    earlier, mode = backups.labels(), sandbox.ownership(path).mode

    def verify(result: CommandResult) -> None:
        for folder in backups.labels().keys() - earlier.keys():
            saved = ctx.target.read_text(f"{folder}/workspace/{NOTE}")
            ctx.expect(saved, f"{NOTE} in a backup that was called complete").equals(ctx.token)
        if call.verify:
            call.verify(result)

    sandbox.run(["chmod", "0", path]).succeeded()
    try:
        yield replace(call, verify=verify)
    finally:
        sandbox.run(["chmod", f"{mode:o}", path]).succeeded()


@disturbance("workspace-file-unreadable", only=["snapshot-create", "backup-all*"])
def _workspace_file_unreadable(ctx: Context, call: Call) -> Generator[Call]:
    """A file in the agent's workspace cannot be read."""
    yield from _unreadable(ctx, call, in_workspace(ctx, NOTE))


@disturbance("workspace-unreadable", only=["snapshot-create", "backup-all"])
def _workspace_unreadable(ctx: Context, call: Call) -> Generator[Call]:
    """The folder of the agent's workspace cannot be read."""
    yield from _unreadable(ctx, call, in_workspace(ctx, "").rstrip("/"))


@disturbance("key-refused", only=["status", "rebuild-without-key"])
def _key_refused(ctx: Context, call: Call) -> Generator[Call | None]:
    """The provider refuses the key that the gateway holds, as when the key has been revoked."""
    stack, env = clients(ctx), onboarding_env(ctx)
    provider = stack.inference().key_holder() or ""
    key = next((env[name] for name in model_key_variables(ctx) if name in env), None)
    if not (key and (variables := stack.gateway.providers().get(provider))):
        yield None
        return

    def store(value: str) -> Callable[[], Reply]:
        stack.gateway.replace_key(provider, variables[0], value).succeeded()
        return partial(stack.provider.chat, live_route(ctx).model, "Hello")

    def verify(result: CommandResult) -> None:
        message = "status exited 0, although the provider refuses the key"
        ctx.fail(message, expected="a failure", observed=result.summary())

    try:
        # An endpoint that takes any key never refuses, which is no fault of the product.
        ask = store(f"nvapi-{secrets.token_hex(24)}")
        is_refused = ctx.observe(KEY_REFRESHED, ask, lambda reply: not reply.ok).ready
        judged = replace(call, verify=verify) if "status" in call.argv else call
        yield judged if is_refused else None
    finally:
        ctx.poll(KEY_REFRESHED, store(key), lambda reply: reply.ok)


@disturbance("route-changed", changes=["model"], only=["status", "status-json"])
def _route_changed(ctx: Context, call: Call) -> Generator[Call | None]:
    """The gateway's route has been given another model with OpenShell, and not with NemoClaw."""
    stack = clients(ctx)
    route = stack.inference().shared_route()
    models = (first_route(ctx).model, second_model(ctx))
    other = next((model for model in models if route and model and model != route.model), None)
    if not (route and other):
        yield None
        return

    def verify(result: CommandResult) -> None:
        words = re.findall(r"[\w./:-]*\w", result.output)
        ctx.expect(words, "the words of a report on the changed route").contains(other)

    stack.gateway.set_route(replace(route, model=other)).succeeded()
    try:
        yield replace(call, verify=verify)
    finally:
        stack.gateway.set_route(route).succeeded()


@disturbance(
    "just-rebuilt",
    changes=["identity", "backups"],
    only=["channels-stop", "channels-remove", "skill-remove"],
)
def _just_rebuilt(ctx: Context, call: Call) -> Call:
    """The sandbox has been rebuilt, so the changes that were queued have reached it."""
    run(ctx, rebuild_call(ctx)).succeeded()
    return call


@disturbance("stray-files", only=["status", "snapshot-*", "backup-all", "uninstall"])
def _stray_files(ctx: Context, call: Call) -> Generator[Call]:
    """A file manager has left its hidden file in each of NemoClaw's folders."""
    root = clients(ctx).instance.state_root
    stray = 'find "$1" -maxdepth 4 -type d ! -path "$1/source*" -exec touch {}/.DS_Store ";"'
    ctx.target.script("leave .DS_Store files", stray, root)
    try:
        yield call
    finally:
        ctx.target.run(["find", root, "-name", ".DS_Store", "-delete"])


_HANG_PRONE = ["stop", "status", "policy-add"]
_WITHOUT_DAEMONS = ["use-own", "policy-add", "policy-remove", "snapshot-create", "channels-*"]
DISTURBANCES = [
    generic.kill(),
    generic.kill_then(DESTROY, only=["onboard"]),
    generic.interrupt(),
    generic.repeat(),
    *(
        make(program)
        for program in ("openshell", "docker")
        for make in (
            generic.program_fails,
            generic.program_answers_nothing,
            generic.program_answers_rubbish,
        )
    ),
    generic.program_hangs("openshell", only=_HANG_PRONE[1:]),
    generic.program_hangs("docker", only=_HANG_PRONE[:1]),
    generic.program_missing("openshell", only=["uninstall"]),
    generic.program_skips_work("openshell", "sandbox delete", only=["destroy"]),
    generic.unreadable_file("registry", lambda ctx: clients(ctx).state.registry_file),
    generic.unreadable_file(
        "session",
        lambda ctx: clients(ctx).state.session_file,
        only=["list", "use-*-model", "rebuild"],
    ),
    generic.full_disk(only=_WITHOUT_DAEMONS),
    generic.kill_helper(
        "gateway",
        lifecycle.GATEWAY_PROCESS,
        changes=["gateway", "forward", "sandbox"],
    ),
    *(_forward_killed, _container_removed, _container_restarted, _container_paused),
    *(_stale_lock, _workspace_file_unreadable, _workspace_unreadable, _key_refused),
    *(_route_changed, _just_rebuilt, _stray_files),
    generic.restart_service(
        "docker",
        ["sudo", "-n", "systemctl", "restart", "docker"],
        changes=["sandbox", "forward"],
        only=["status", "recover", "list"],
    ),
    generic.conflicting_variables(
        {
            "NEMOCLAW_SANDBOX_NAME": "walk-other-name",
            "NEMOCLAW_MODEL": "seatrial/absent-model",
            "NEMOCLAW_AGENT": "no-such-agent",
            "OPENSHELL_GATEWAY": "no-such-gateway",
        },
        only=["st*", "recover", "policy-*", "use-*", "snapshot-*", "rebuild", "destroy", "exec"],
    ),
]
