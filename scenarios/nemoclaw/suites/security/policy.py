"""The network and filesystem policies are enforced, and change only when the user asks."""

import re
import secrets
from dataclasses import dataclass

from .....clients.nemoclaw import HOST_ALIAS, Reply
from .....clients.nemoclaw.host.presets import CustomPreset, FilesystemPolicy
from .....clients.nemoclaw.replies import CURL
from .....clients.wire import Response
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import CLI, GATEWAY, HOST, SANDBOX, STATE
from ...onboarding.assertions.policy import OPEN_INTERNET
from ...support.egress import DENIED, describe_answer
from ...support.endpoints import Endpoint, require_reachable, serve
from ...support.fake_credentials import openshell_refusing_policies
from ...support.features import require_command
from ...support.instance import clients, sandbox_containers
from .presets import (
    PRESET_HOSTS,
    expect_policy_unchanged,
    preset_client,
    temporary_preset,
    unused_preset,
)


@dataclass(frozen=True)
class _RequestResult:
    reply: Reply
    arrived: bool


@dataclass(frozen=True)
class _ExternalServer:
    """A server on a new port of the host, which records whether a request got out."""

    endpoint: Endpoint

    @classmethod
    def start(cls, ctx: Context) -> "_ExternalServer":
        endpoint = serve(ctx, lambda _: Response.of(200, {"reached": True}))
        require_reachable(ctx, endpoint.address)  # or a firewall would look like a denial
        return cls(endpoint)

    @property
    def host(self) -> str:
        """The host alias replaces loopback, which in a sandbox is the sandbox itself."""
        host = self.endpoint.address.host
        return HOST_ALIAS if host.startswith("127.") else host

    @property
    def port(self) -> int:
        return self.endpoint.address.port

    def send(self, ctx: Context, *options: str) -> _RequestResult:
        path = f"/{secrets.token_hex(6)}"
        url = f"http://{self.host}:{self.port}/{self.endpoint.address.token}{path}"
        argv = [*CURL, "--max-time", "10", *options, url]
        reply = Reply.from_curl(clients(ctx).sandbox.observe(argv))
        exchanges = self.endpoint.recorder.exchanges
        return _RequestResult(reply, any(each.request.path == path for each in exchanges))

    def expect_denied(self, ctx: Context, what: str, *options: str) -> None:
        """Expect a denial by the policy. A request that merely failed proves nothing."""
        result = self.send(ctx, *options)
        ctx.expect(result.arrived, f"whether {what} got out").is_false()
        ctx.expect(describe_answer(result.reply), f"the answer to {what}").equals(DENIED)


DENIAL_LOGGED = PollPolicy(
    id="denial-logged",
    operation="The sandbox's log has a DENIED line for a blocked request",
    owner="openshell",
    signature="There is no such line yet",
    attempts=10,
    delay=2,
)

_CURL, _OTHER_PROGRAM = "/usr/bin/curl", "/usr/bin/git"
_CURL_CANNOT_CONNECT = r"curl: \((6|7|28)\)"


# Anyone may write to these by their modes, so only the policy can keep them closed.
OPEN_BY_MODE = ("/var/tmp", "/dev/shm")
SYSTEM_FOLDERS = ("/etc", "/lib", "/usr", "/usr/bin", "/usr/local/bin", "/usr/local/lib")
_NO_LANDLOCK = re.compile(r"(?i)Landlock filesystem sandbox unavailable")


@check(
    "policy.network.denies",
    timeout=240,
    boundaries=[SANDBOX, GATEWAY, HOST],
    policies=[DENIAL_LOGGED],
)
def unlisted_is_denied(ctx: Context) -> None:
    """A request to an unlisted server is refused, never arrives, and is logged as DENIED."""
    server, gateway = _ExternalServer.start(ctx), clients(ctx).gateway
    server.expect_denied(ctx, "a request to an unlisted server")
    denial = re.compile(rf"DENIED .*{re.escape(server.host)}:{server.port}\b")
    ctx.poll(DENIAL_LOGGED, lambda: denial.findall(gateway.sandbox_log(200).output), bool)


@check("policy.network.proxy-only", timeout=180, boundaries=[SANDBOX, HOST])
def proxy_is_the_only_way(ctx: Context) -> None:
    """A program that ignores the proxy settings cannot connect at all."""
    result = _ExternalServer.start(ctx).send(ctx, "--noproxy", "*")
    ctx.expect(result.arrived, "whether a direct request got out").is_false()
    ctx.expect(str(result.reply), "curl's error").matches(_CURL_CANNOT_CONNECT)


@check("policy.filesystem.read-only", timeout=480, boundaries=[CLI, SANDBOX])
def read_only_holds(ctx: Context) -> None:
    """No file can be made in the system's folders, or in any that the policy calls read-only."""
    policy = _filesystem_policy(ctx)
    folders = list(dict.fromkeys([*SYSTEM_FOLDERS, *policy.read_only]))
    writable = clients(ctx).sandbox.writable(folders)
    ctx.expect(writable, "the read-only folders in which a file was made").is_empty()
    # Their modes alone keep them closed to this user, so the test above cannot see such a policy.
    opened = [folder for folder in SYSTEM_FOLDERS if _is_opened(policy, folder)]
    ctx.expect(opened, "the system's folders that the policy opens for writing").is_empty()


@check("policy.filesystem.unlisted", timeout=480, boundaries=[CLI, GATEWAY, SANDBOX])
def unlisted_is_closed(ctx: Context) -> None:
    """A folder that the policy does not open is closed, even though its mode lets anyone write."""
    stack, policy = clients(ctx), _filesystem_policy(ctx)
    unlisted = [folder for folder in OPEN_BY_MODE if not _is_opened(policy, folder)]
    ctx.expect(unlisted, "the shared folders that the policy keeps closed").is_not_empty()
    writable = stack.sandbox.writable(unlisted)
    if (
        writable
        and policy.best_effort
        and _NO_LANDLOCK.search(stack.gateway.sandbox_log(2000).output)
    ):
        ctx.block(
            "This kernel has no Landlock, so OpenShell does not enforce the filesystem policy.",
            "Use a kernel with Landlock, or add --allow-blocked no-landlock.",
            code="no-landlock",
        )
    ctx.expect(writable, "the unlisted folders in which a file was made").is_empty()


@check("policy.preset.dry-run", timeout=720, boundaries=[CLI, GATEWAY, SANDBOX, STATE])
def dry_run_opens_nothing(ctx: Context) -> None:
    """`policy-add --dry-run` shows what a preset would open, and opens nothing."""
    client, name = preset_client(ctx), unused_preset(ctx, "jira")
    with expect_policy_unchanged(ctx, name, "after a dry run"):
        preview = client.add_hyphenated(name, "--dry-run").succeeded()
        ctx.expect(preview.output, "the preview").contains(PRESET_HOSTS[name])


@check("policy.preset.built-in", timeout=1200, boundaries=[CLI, GATEWAY, STATE])
def built_in_is_added_and_removed(ctx: Context) -> None:
    """An added preset appears in every record, and disappears from each when removed."""
    stack, client, name = clients(ctx), preset_client(ctx), unused_preset(ctx, "pypi")
    with temporary_preset(ctx, name) as before:
        client.add_hyphenated(name, "--yes").succeeded()
        if (recorded := stack.state.entry().policies) is not None:
            ctx.expect(set(recorded), "the registry's presets").equals({*before.presets, name})
        rules = stack.gateway.rules_in_full()
        lost = [rule for rule, content in before.rules.items() if rules.get(rule) != content]
        ctx.expect(lost, "the earlier rules that it changed").is_empty()
        shown = stack.cli.presets()
        if not shown.get(OPEN_INTERNET):  # that rule takes the place of all the others
            added = [rules[rule] for rule in rules.keys() - before.rules.keys()]
            ctx.expect(str(added), "the gateway's new rules").contains(PRESET_HOSTS[name])
            ctx.expect(shown.get(name), "whether `policy list` shows it as active").is_true()


@check("policy.preset.takes-effect", timeout=1200, boundaries=[CLI, GATEWAY, SANDBOX, HOST])
def preset_takes_effect(ctx: Context) -> None:
    """A preset opens just its port, method and program, with no restart, until it is removed."""
    client, opened, other = (
        preset_client(ctx),
        _ExternalServer.start(ctx),
        _ExternalServer.start(ctx),
    )
    programs = {opened.port: _CURL, other.port: _OTHER_PROGRAM}
    preset = CustomPreset(f"seatrial-{secrets.token_hex(4)}", opened.host, programs)
    started = _start_of_sandbox(ctx)
    with temporary_preset(ctx, preset.name):
        client.add_custom(preset, ctx.scratch()).succeeded()
        allowed = opened.send(ctx)
        ctx.expect(allowed.reply.status or str(allowed.reply), "the answer to a GET").equals(200)
        ctx.expect(allowed.arrived, "whether the GET arrived").is_true()
        opened.expect_denied(ctx, "a POST where only GET is allowed", "--data-binary", "{}")
        other.expect_denied(ctx, "curl's request to a port that is open only to git")
    opened.expect_denied(ctx, "a GET after the preset's removal")
    ctx.expect(_start_of_sandbox(ctx), "the sandbox's container and start").equals(started)


@check("policy.preset.unknown-refused", timeout=720, boundaries=[CLI, GATEWAY, STATE])
def unknown_is_refused(ctx: Context) -> None:
    """A preset that does not exist is refused by name, and changes nothing."""
    client, name = preset_client(ctx), "seatrial-absent"
    with expect_policy_unchanged(ctx, name, "after the refusal"):
        result = client.add(name)
        ctx.expect(result.exit_code, "the exit code").differs_from(0)
        ctx.expect(result.output, "the error message").contains(name)


@check("policy.preset.failure-reported", timeout=720, boundaries=[CLI, GATEWAY, STATE])
def failure_is_reported(ctx: Context) -> None:
    """When OpenShell refuses the new policy, `policy add` fails, and records no preset."""
    client, name, refusal = (
        preset_client(ctx),
        unused_preset(ctx),
        f"refusal {secrets.token_hex(4)}",
    )
    with expect_policy_unchanged(ctx, name, "after the failure"):
        result = client.add(name, env=openshell_refusing_policies(ctx, f"Error: {refusal}\n"))
        ctx.expect(result.exit_code, "the exit code").differs_from(0)
        ctx.expect(result.output, "the error message").contains(refusal)


def _filesystem_policy(ctx: Context) -> FilesystemPolicy:
    if (policy := ctx.shared_if_any(FilesystemPolicy)) is None:
        policy = require_command(ctx, "<name> policy get").presets.filesystem()
        ctx.share(policy, cite=True)
    return policy


def _is_opened(policy: FilesystemPolicy, folder: str) -> bool:
    return f"{folder}/".startswith(tuple(f"{path.rstrip('/')}/" for path in policy.read_write))


def _start_of_sandbox(ctx: Context) -> list[str]:
    first_process = clients(ctx).sandbox.observe(["ps", "-o", "lstart=", "-p", "1"]).succeeded()
    return [*(item.id for item in sandbox_containers(ctx)), first_process.stdout.strip()]


POLICY = Suite(
    "suite.security.policy",
    [
        *(unlisted_is_denied, proxy_is_the_only_way, read_only_holds, unlisted_is_closed),
        *(dry_run_opens_nothing, unknown_is_refused, failure_is_reported),
        *(built_in_is_added_and_removed, preset_takes_effect),
    ],
    aliases=["security-policy"],
    family="security",
    requires_state={"sandbox.status": "running", "security.policy_engine": "supported"},
    description="The network and filesystem policies hold, and a preset opens only what it lists.",
    incremental=True,
)
