"""The operations that change what a sandbox has: its model, policy, channels and files."""

import secrets
from collections.abc import Callable
from dataclasses import replace

from ....clients.nemoclaw import Route
from ....clients.openclaw import parse_answer
from ....clients.wire.scripted_models import THOUGHT
from ....engine import CHANGED, Call, CommandResult, Context, Operation
from ..support.channels import TOKEN_PREFIXES, channel_env, made_up_token
from ..support.endpoints import ERROR_DETAIL, FAIL_CUE, REASON_CUE
from ..support.instance import clients, second_clients
from ..support.models import block_for_one_model
from ..support.prompts import RandomSum
from .commands import (
    EXISTS,
    HEALTHY,
    NEVER,
    OWN_POLICY,
    UNLOCKED,
    UP,
    WRITABLE,
    Prepare,
    command,
    extended,
)
from .facts import (
    CHANNEL,
    CREDENTIAL,
    NOTE,
    PRESET,
    RULE,
    SKILL,
    SUBAGENT,
    TOKEN,
    UPLOAD,
    first_route,
    in_workspace,
    second_model,
)


def _switch_to(model: Callable[[Context], str], *flags: str) -> Prepare:
    def prepare(ctx: Context, call: Call) -> Call:
        cli, route = clients(ctx).cli, Route(first_route(ctx).provider, model(ctx))
        has_entry = clients(ctx).instance.sandbox in clients(ctx).state.records()
        argv, env = (
            cli.route_call(route, ctx.secrets) if has_entry else (cli.route_command(route), {})
        )
        return extended(replace(call, argv=argv), *(f for f in flags if f not in argv), env=env)

    return prepare


def _switch(id: str, to: str, *flags: str) -> Operation:
    def model(ctx: Context) -> str:
        if to == "first":
            return first_route(ctx).model
        return second_model(ctx) or block_for_one_model(ctx)

    words = " ".join(["inference set", *flags, f"(to the {to} model)"])
    return command(id, words, _switch_to(model, *flags), needs=WRITABLE, effect={"model": to})


_MODEL = [
    _switch("use-second-model", "second"),
    _switch("use-first-model", "first"),
    _switch("switch-unverified", "second", "--no-verify"),
    command(
        "use-unknown-model",
        "inference set (to a model that the provider lacks)",
        _switch_to(lambda _: "seatrial/absent-model"),
        must_fail={},
    ),
]

_POLICY = [
    command(
        "policy-add",
        f"<name> policy add {PRESET} --yes",
        needs={**OWN_POLICY, "preset": "off"},
        effect={"preset": "on"},
    ),
    command(
        "policy-remove",
        f"<name> policy remove {PRESET} --yes",
        needs={**OWN_POLICY, "preset": "on"},
        effect={"preset": "off"},
    ),
    command(
        "policy-exclude",
        f"<name> policy exclude {RULE} --force",
        needs={**OWN_POLICY, "rule": "kept"},
        effect={"rule": "excluded"},
    ),
    command(
        "policy-restore",
        f"<name> policy restore {RULE} --force",
        needs={**OWN_POLICY, "rule": "excluded"},
        effect={"rule": "kept"},
    ),
]


def with_token(ctx: Context, call: Call) -> Call:
    """Give the call the bot's token."""
    skip_validation = channel_env(ctx, [TOKEN])
    return extended(call, env={**skip_validation, TOKEN: ctx.secret(TOKEN)})


def _bad_token(channel: str, variable: str, kind: str) -> Operation:
    """The product's validation is left on, and the channel's other token is well formed."""

    def prepare(ctx: Context, call: Call) -> Call:
        own = [name for name in TOKEN_PREFIXES if name.startswith(channel.upper())]
        tokens = {name: made_up_token(name) for name in own}
        if kind == "malformed":
            tokens[variable] = secrets.token_hex(18)
        for value in tokens.values():
            ctx.plant_secret(f"BAD_TOKEN_{secrets.token_hex(3)}", value)
        env = {name: value for name, value in call.env.items() if "_SKIP_" not in name}
        return replace(call, env=env | tokens)

    name = variable.removesuffix("_TOKEN").lower().replace("_", "-")
    return command(
        f"bad-token-{name}-{kind}", f"<name> channels add {channel}", prepare, must_fail={}
    )


def _channel(verb: str, before: object, after: str) -> Operation:
    return command(
        f"channels-{verb}",
        f"<name> channels {verb} {CHANNEL}",
        with_token if verb == "add" else lambda _, call: call,
        needs={**OWN_POLICY, "channel": before},
        effect={"channel": after},
        seconds=10,
    )


def _with_key(ctx: Context, call: Call) -> Call:
    if "WALK_EXTRA_KEY" not in ctx.secrets:
        ctx.plant_secret("WALK_EXTRA_KEY", secrets.token_hex(20))
    return extended(call, env={"WALK_EXTRA_KEY": ctx.secret("WALK_EXTRA_KEY")})


_ADD_CREDENTIAL = f"credentials add {CREDENTIAL} --type generic --credential WALK_EXTRA_KEY"
_CREDENTIALS = [
    _channel("add", "none", "added"),
    _channel("stop", "added", "paused"),
    _channel("start", "paused", "added"),
    _channel("remove", ("added", "paused"), "none"),
    # NemoClaw does not validate Discord's token, so it promises nothing of a bad one.
    *(
        _bad_token(variable.partition("_")[0].lower(), variable, kind)
        for variable in ("TELEGRAM_BOT_TOKEN", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")
        for kind in ("malformed", "refused")
    ),
    command(
        "credentials-add",
        _ADD_CREDENTIAL,
        _with_key,
        needs={"gateway": "up", "credential": "none"},
        effect={"credential": "added"},
        seconds=4,
    ),
    command("credentials-add-unset", _ADD_CREDENTIAL, must_fail={}, seconds=3),
    command(
        "credentials-reset",
        f"credentials reset {CREDENTIAL} --yes",
        needs={"gateway": "up", "credential": "added"},
        effect={"credential": "none"},
        seconds=4,
    ),
    command("use-own", "use <name>", needs=EXISTS, effect={"default": "own"}, seconds=2),
    command(
        "use-second",
        "use",
        lambda ctx, call: extended(call, second_clients(ctx).instance.sandbox),
        effect={"default": "second"},
        seconds=2,
    ),
]


def _upload(ctx: Context, call: Call) -> Call:
    ctx.target.write_file(file := f"{ctx.scratch()}/{UPLOAD}", secrets.token_hex(8).encode())
    return extended(call, file, in_workspace(ctx, ""))


def _download(ctx: Context, call: Call) -> Call:
    folder = f"{ctx.scratch()}/download-{secrets.token_hex(4)}"
    ctx.target.run(["mkdir", folder]).succeeded()

    def verify(_: CommandResult) -> None:
        ctx.expect(ctx.target.read_text(f"{folder}/{NOTE}"), "the downloaded file").equals(
            ctx.token
        )

    return extended(call, in_workspace(ctx, NOTE), f"{folder}/", verify=verify)


def _skill(ctx: Context, call: Call) -> Call:
    text = f"---\nname: {SKILL}\ndescription: A skill of a test.\n---\n\nSay hello.\n"
    ctx.target.write_file(f"{ctx.scratch()}/{SKILL}/SKILL.md", text.encode())
    return extended(call, f"{ctx.scratch()}/{SKILL}")


def _ask(cue: str, private: str) -> Prepare:
    """The cue makes the scripted model reason or fail. What it says then is not for the user."""

    def prepare(ctx: Context, call: Call) -> Call:
        question = RandomSum.make()

        def verify(result: CommandResult) -> None:
            reply = f"The reply: {parse_answer(result.stdout)}"
            ctx.expect(reply, "the agent's reply").lacks(private)
            if cue == REASON_CUE:
                ctx.expect(reply, "the agent's reply").matches(question.answer_pattern)

        session, prompt = f"walk-{secrets.token_hex(4)}", f"{cue} {question.prompt}"
        return extended(call, "--session-id", session, "-m", prompt, verify=verify)

    return prepare


_TURN = "<name> agent --agent main --json"
_FILES = [
    command(
        "upload", "<name> upload", _upload, needs=WRITABLE, effect={UPLOAD: CHANGED}, seconds=4
    ),
    command("download", "<name> download", _download, needs=UP, seconds=4),
    command(
        "skill-install",
        "<name> skill install",
        _skill,
        needs=WRITABLE,
        effect={"skill": "installed"},
    ),
    command(
        "skill-remove",
        f"<name> skill remove {SKILL}",
        needs={**WRITABLE, "skill": "installed"},
        effect={"skill": "none"},
    ),
    command(
        "agents-add",
        f"<name> agents add {SUBAGENT} --non-interactive --workspace /sandbox/{SUBAGENT}",
        needs={**WRITABLE, "subagent": "none"},
        effect={"subagent": "added"},
        seconds=12,
    ),
    command(
        "agents-delete",
        f"<name> agents delete {SUBAGENT} --force",
        needs={**WRITABLE, "subagent": "added"},
        effect={"subagent": "none"},
        seconds=12,
    ),
    command("sessions-reset", "<name> sessions reset main", needs={**HEALTHY, **UNLOCKED}),
    command("sessions-delete-main", "<name> sessions delete main", must_fail={}),
    command("agent-with-reasoning", _TURN, _ask(REASON_CUE, THOUGHT), needs=UP, seconds=12),
    command("agent-with-model-error", _TURN, _ask(FAIL_CUE, ERROR_DETAIL), needs=NEVER, seconds=12),
]


OPERATIONS = [*_MODEL, *_POLICY, *_CREDENTIALS, *_FILES]
