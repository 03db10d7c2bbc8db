"""The policy holds, and changes only as the operator says."""

import re
import secrets

from .....clients.nemoclaw.host.presets import CustomPreset
from .....engine import Context, PollPolicy, Suite, check
from ...boundaries import CLI, GATEWAY, HOST, SANDBOX, STATE
from ...support.decoys import openshell_refusing_policies
from ...support.instance import clients, sandbox_containers
from .egress import Outside
from .filesystem import read_only_holds, unlisted_is_closed
from .presets import SPARE_HOSTS, leaving_policy_alone, presets, removing, spare_preset

DENIAL_LOGGED = PollPolicy(
    id="denial-logged",
    operation="The sandbox's log has a DENIED line for a blocked request",
    owner="openshell",
    signature="There is no such line yet",
    attempts=10,
    delay=2,
)

_OPEN_INTERNET = "personal-open-internet"
_CURL, _OTHER_PROGRAM = "/usr/bin/curl", "/usr/bin/git"
_CURL_CANNOT_CONNECT = r"curl: \((6|7|28)\)"


@check(
    "policy.network.denies",
    timeout=240,
    boundaries=[SANDBOX, GATEWAY, HOST],
    policies=[DENIAL_LOGGED],
)
def unlisted_is_denied(ctx: Context) -> None:
    """A request to an unlisted server is refused, never arrives, and is logged as DENIED."""
    outside, gateway = Outside.start(ctx), clients(ctx).gateway
    outside.expect_denied(ctx, "a request to an unlisted server")
    denial = re.compile(rf"DENIED .*{re.escape(outside.host)}:{outside.port}\b")
    ctx.poll(DENIAL_LOGGED, lambda: denial.findall(gateway.sandbox_log(200).output), bool)


@check("policy.network.proxy-only", timeout=180, boundaries=[SANDBOX, HOST])
def proxy_is_the_only_way(ctx: Context) -> None:
    """A program that ignores the proxy settings cannot connect at all."""
    attempt = Outside.start(ctx).attempt(ctx, "--noproxy", "*")
    ctx.expect(attempt.arrived, "whether a direct request got out").is_false()
    ctx.expect(str(attempt.reply), "what became of it").matches(_CURL_CANNOT_CONNECT)


@check("policy.preset.dry-run", timeout=720, boundaries=[CLI, GATEWAY, SANDBOX, STATE])
def dry_run_opens_nothing(ctx: Context) -> None:
    """`policy add --dry-run` shows what a preset would open, and opens nothing."""
    client, name = presets(ctx), spare_preset(ctx)
    with leaving_policy_alone(ctx, name, "after a dry run"):
        preview = client.add(name, "--dry-run").succeeded()
        ctx.expect(preview.output, "the preview").contains(SPARE_HOSTS[name])


@check("policy.preset.built-in", timeout=1200, boundaries=[CLI, GATEWAY, STATE])
def built_in_comes_and_goes(ctx: Context) -> None:
    """An added preset is on every record, beside the earlier rules. Removed, it is on none."""
    stack, client, name = clients(ctx), presets(ctx), spare_preset(ctx)
    with removing(ctx, name) as before:
        client.add(name).succeeded()
        if (recorded := stack.state.entry().policies) is not None:
            ctx.expect(set(recorded), "the registry's presets").equals({*before.presets, name})
        rules = stack.gateway.rules_in_full()
        lost = [rule for rule, content in before.rules.items() if rules.get(rule) != content]
        ctx.expect(lost, "the earlier rules that it changed").is_empty()
        shown = stack.cli.presets()
        if not shown.get(_OPEN_INTERNET):  # that rule takes the place of all the others
            added = [rules[rule] for rule in rules.keys() - before.rules.keys()]
            ctx.expect(str(added), "the gateway's new rules").contains(SPARE_HOSTS[name])
            ctx.expect(shown.get(name), "whether `policy list` shows it as active").is_true()


@check("policy.preset.takes-effect", timeout=1200, boundaries=[CLI, GATEWAY, SANDBOX, HOST])
def preset_takes_effect(ctx: Context) -> None:
    """A preset opens just its port, method and program, with no restart, until it is removed."""
    client, opened, other = presets(ctx), Outside.start(ctx), Outside.start(ctx)
    programs = {opened.port: _CURL, other.port: _OTHER_PROGRAM}
    preset = CustomPreset(f"seatrial-{secrets.token_hex(4)}", opened.host, programs)
    started = _start_of_sandbox(ctx)
    with removing(ctx, preset.name):
        client.add_custom(preset, ctx.scratch()).succeeded()
        allowed = opened.attempt(ctx)
        ctx.expect(allowed.reply.status or str(allowed.reply), "the answer to a GET").equals(200)
        ctx.expect(allowed.arrived, "whether the GET arrived").is_true()
        opened.expect_denied(ctx, "a POST where only GET is allowed", "--data-binary", "{}")
        other.expect_denied(ctx, "curl's request to a port that is open only to git")
    opened.expect_denied(ctx, "a GET after the preset's removal")
    ctx.expect(_start_of_sandbox(ctx), "the sandbox's container and start").equals(started)


@check("policy.preset.unknown-refused", timeout=720, boundaries=[CLI, GATEWAY, STATE])
def unknown_is_refused(ctx: Context) -> None:
    """A preset that does not exist is refused by name, and changes nothing."""
    client, name = presets(ctx), "seatrial-absent"
    with leaving_policy_alone(ctx, name, "after the refusal"):
        result = client.add(name)
        ctx.expect(result.exit_code, "the exit code").differs_from(0)
        ctx.expect(result.output, "the complaint").contains(name)


@check("policy.preset.failure-reported", timeout=720, boundaries=[CLI, GATEWAY, STATE])
def failure_is_reported(ctx: Context) -> None:
    """When OpenShell refuses the new policy, `policy add` fails, and records no preset."""
    client, name, refusal = presets(ctx), spare_preset(ctx), f"refusal {secrets.token_hex(4)}"
    with leaving_policy_alone(ctx, name, "after the failure"):
        result = client.add(name, env=openshell_refusing_policies(ctx, f"Error: {refusal}\n"))
        ctx.expect(result.exit_code, "the exit code").differs_from(0)
        ctx.expect(result.output, "the complaint").contains(refusal)


def _start_of_sandbox(ctx: Context) -> list[str]:
    first_process = clients(ctx).sandbox.observe(["ps", "-o", "lstart=", "-p", "1"]).succeeded()
    return [*(item.id for item in sandbox_containers(ctx)), first_process.stdout.strip()]


POLICY = Suite(
    "suite.security.policy",
    [
        *(unlisted_is_denied, proxy_is_the_only_way, read_only_holds, unlisted_is_closed),
        *(dry_run_opens_nothing, unknown_is_refused, failure_is_reported),
        *(built_in_comes_and_goes, preset_takes_effect),
    ],
    aliases=["security-policy"],
    family="security",
    requires_state={"sandbox.status": "running", "security.policy_engine": "supported"},
    description="The network and filesystem policies hold, and presets change just what they say.",
)
