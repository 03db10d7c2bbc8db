"""Text with shell syntax in it stays text, on the host and in the sandbox.

If a shell does read one of these texts, all that it does is make an empty file in its home.
"""

import secrets
from collections.abc import Generator
from contextlib import contextmanager

from .....clients.wire.completions import messages_of, text_of
from .....engine import Context, Suite, check
from ...boundaries import AGENT, CLI, GATEWAY, HOST, PROVIDER, SANDBOX
from ...support.endpoints import ModelEndpoint
from ...support.features import require_command, require_ssh
from ...support.instance import choices_of, clients
from ...support.prompts import TURN_POLICIES, RandomSum, expect_agent_answers, live_route
from .config_modes import ConfigModes

# This also makes such a file itself, to prove that one would have been found.
_COLLECT = 'cd && : > "$1-seen" && for f in "$1"*; do echo "$f"; rm "./$f"; done'
# What people write to a bot: a plain question, punctuation, and the name of a secret.
_CHAT = ("Hi, how much is 2 and 2?", "It's $5 & 100% worth it!", "${NVIDIA_API_KEY}")


def _texts(marker: str) -> list[str]:
    """Texts that escape from no quotes, double quotes or single quotes."""
    make = f">~/{marker}"
    return [
        f"$({make})",
        f"`{make}`",
        f"'; {make}; '",
        f'"; {make}; "',
        f"a\n{make}\n",
        "${HOME} *",
    ]


@contextmanager
def _nothing_runs(ctx: Context) -> Generator[str]:
    """Yield a short marker, and afterwards expect that no shell made a file of that name."""
    marker = f"st-{secrets.token_hex(3)}"
    try:
        yield marker
    finally:
        argv = ["sh", "-c", _COLLECT, "sh", marker]
        found = {
            "in the sandbox": clients(ctx).sandbox.run(argv),
            "on the host": ctx.target.run(argv),
        }
        for place, result in found.items():
            files = result.succeeded().stdout.split()
            ctx.expect(files, f"the marker files {place}").equals([f"{marker}-seen"])


@check("injection.exec.literal", timeout=480, boundaries=[CLI, SANDBOX, HOST])
def exec_is_literal(ctx: Context) -> None:
    """Shell syntax in the arguments and the stdin of `exec` arrives unchanged, and is never run."""
    client = require_command(ctx, "<name> exec").operations
    ctx.share(
        ConfigModes.read(ctx), cite=True
    )  # for the shields' checks, since `exec` repairs them
    with _nothing_runs(ctx) as marker:
        texts = _texts(marker)
        piped = "\n".join(texts)
        result = client.exec(["sh", "-c", 'printf "[%s]" "$@"; cat', "sh", *texts], stdin=piped)
    ctx.expect(result.stdout, "what arrived").equals("".join(f"[{t}]" for t in texts) + piped)


@check("injection.ssh.literal", timeout=1080, boundaries=[CLI, GATEWAY, SANDBOX, HOST])
def ssh_is_literal(ctx: Context) -> None:
    """Shell syntax sent through `ssh` or `connect` arrives unchanged, and is never run."""
    require_ssh(ctx)
    client = require_command(ctx, "<name> connect").operations
    with _nothing_runs(ctx) as marker:
        piped = "\n".join([*_texts(marker), *_CHAT])
        result = client.ssh(
            'text=$(cat) && printf %s "$text"', piped, f"{ctx.scratch()}/ssh-config"
        )
        # The terminal repeats what is typed, so only the capitals show what `tr` was given.
        typed = client.connect(f"tr a-z A-Z <<'END'\n{piped}\nEND")
    ctx.expect(result.succeeded().stdout, "what arrived").equals(piped)
    shown = typed.succeeded().output.replace("\r", "")
    ctx.expect(shown, "what arrived through `connect`").contains(piped.upper())


@check(
    "injection.message.literal",
    timeout=1320,
    boundaries=[CLI, AGENT, PROVIDER, HOST],
    policies=TURN_POLICIES,
)
def message_is_literal(ctx: Context) -> None:
    """Shell syntax in a chat message reaches the model unchanged, and is never run."""
    stack, question, session = clients(ctx), RandomSum.make(), f"seatrial-{secrets.token_hex(6)}"
    expect_agent_answers(ctx, stack)  # which waits until a new sandbox takes turns
    with _nothing_runs(ctx) as marker:
        sample = " ".join(_texts(marker))
        text = f"Use no tool, and ignore this sample: {sample} {question.prompt}"
        if choices_of(ctx).agent == "hermes":
            answer = str(stack.agent.turn("hermes", live_route(ctx, stack).model, text, session))
        else:
            answer = require_command(ctx, "<name> agent").operations.answer(text, session)
    ctx.expect(answer, "the agent's answer").matches(question.answer_pattern)
    if ours := ctx.shared_if_any(ModelEndpoint):  # a real provider cannot tell what it was sent
        sent = [text_of(m) for each in ours.recorder.exchanges for m in messages_of(each.request)]
        asked = "\n".join(message for message in sent if question.prompt in message)
        ctx.expect(asked, "the message that the model got").contains(sample)


@check("injection.name.refused", timeout=1200, boundaries=[CLI, SANDBOX, HOST])
def bad_name_is_refused(ctx: Context) -> None:
    """A sandbox name with shell syntax, a space, `../` or capitals is refused, and runs nothing."""
    client, own = require_command(ctx, "<name> exec").operations, clients(ctx).instance.sandbox
    with _nothing_runs(ctx) as marker:
        # The last three would lead to the real sandbox, if they were split, resolved or folded.
        names = [f"a$(>~/{marker})", f"a;>~/{marker}", f"{own} a", f"../{own}", own.upper()]
        results = {name: client.exec(["sh", "-c", f">~/{marker}"], name=name) for name in names}
    accepted = [name for name, result in results.items() if result.exit_code == 0]
    ctx.expect(accepted, "the names that were accepted").is_empty()
    for name, result in results.items():
        ctx.expect(result.output, f"the error message about {name}").matches(
            r"(?i)does not exist|invalid|too long|unknown command"
        )


INJECTION = Suite(
    "suite.security.injection",
    [exec_is_literal, ssh_is_literal, message_is_literal, bad_name_is_refused],
    aliases=["security-injection"],
    family="security",
    requires_state={"sandbox.status": "running", "inference.expected": "available"},
    description="Arguments, piped text, chat messages and names are never read by a shell.",
)
