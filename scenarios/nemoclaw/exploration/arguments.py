"""The operations that must change nothing: dry runs, declined prompts and wrong arguments."""

from dataclasses import replace

from ....engine import Call, Context, Operation
from ..onboarding.run import onboarding_env
from ..support.instance import clients
from .commands import OWN_POLICY, UP, command, extended
from .facts import CHANNEL, PRESET, RULE
from .settings import with_token

_ABSENT = "walk-absent"


def _dry_run(id: str, words: str, **needs: object) -> Operation:
    return command(f"dry-run-{id}", words, needs={**OWN_POLICY, **needs}, seconds=3)


def _answering_no(_: Context, call: Call) -> Call:
    env = {name: value for name, value in call.env.items() if name != "NEMOCLAW_NON_INTERACTIVE"}
    return replace(call, env=env, stdin="n\n")


def _in_own_folder(ctx: Context, call: Call) -> Call:
    return replace(call, cwd=ctx.scratch())


def _wrong(id: str, words: str) -> Operation:
    return command(f"wrong-{id}", words, _in_own_folder, must_fail={}, seconds=2)


def _wrong_choice(id: str, **choice: str) -> Operation:
    """It asks for a new sandbox too, so a late refusal would cost the user the old one."""

    def prepare(ctx: Context, call: Call) -> Call:
        name = clients(ctx).instance.sandbox
        return extended(call, "--name", name, env={**onboarding_env(ctx), **choice})

    words = "onboard --recreate-sandbox"
    return command(f"wrong-{id}", words, prepare, must_fail={}, seconds=15)


OPERATIONS = [
    _dry_run("policy-add", f"<name> policy add {PRESET} --yes --dry-run", preset="off"),
    _dry_run("policy-remove", f"<name> policy remove {PRESET} --yes --dry-run", preset="on"),
    _dry_run("policy-exclude", f"<name> policy exclude {RULE} --force --dry-run", rule="kept"),
    command(
        "dry-run-channels-add",
        f"<name> channels add {CHANNEL} --dry-run",
        with_token,
        needs={**OWN_POLICY, "channel": "none"},
        seconds=3,
    ),
    _dry_run("channels-stop", f"<name> channels stop {CHANNEL} --dry-run", channel="added"),
    _dry_run("channels-remove", f"<name> channels remove {CHANNEL} --dry-run", channel="added"),
    _dry_run("upgrade", "upgrade-sandboxes --check"),
    *(
        command(f"declined-{verb}", f"<name> {verb}", _answering_no, needs=UP, seconds=3)
        for verb in ("destroy", "rebuild")
    ),
    _wrong("flag", "<name> destroy --yes --no-cleanup-gateway --no-such-flag"),
    _wrong("argument-count", "<name> skill install"),
    _wrong("sandbox", f"{_ABSENT} destroy --yes --no-cleanup-gateway"),
    _wrong("default", f"use {_ABSENT}"),
    _wrong("preset", f"<name> policy add {_ABSENT} --yes"),
    _wrong("preset-file", f"<name> policy add --from-file ./{_ABSENT}.yaml --yes"),
    _wrong("removed-preset", f"<name> policy remove {_ABSENT} --yes"),
    _wrong("channel", f"<name> channels add {_ABSENT}"),
    _wrong("skill", f"<name> skill install ./{_ABSENT}"),
    _wrong("upload", f"<name> upload ./{_ABSENT} /sandbox/"),
    _wrong("download", f"<name> download /sandbox/{_ABSENT} ./"),
    _wrong("provider", f"inference set --provider {_ABSENT} --model {_ABSENT}"),
    _wrong("exec", f"<name> exec -- cat /sandbox/{_ABSENT}"),
    _wrong_choice("onboarding-provider", NEMOCLAW_PROVIDER=_ABSENT),
    _wrong_choice("onboarding-tier", NEMOCLAW_POLICY_TIER=_ABSENT),
]
