"""Runs one turn of a host, and judges whether it got far enough to be evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NoReturn

from ...clients.hosts import Host, TurnOutput
from ...clients.wire import Conversation
from ...clients.wire.text_calls import restore_brackets
from ...engine import Cause, Context, Json, TimedOut
from .model import Model

STEP_TIMEOUT = 3600
"""Only a backstop: the setting `hosts.timeout` limits a turn."""


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One prompt, with its model traffic and its output, which is None after a timeout."""

    name: str
    prompt: str
    wire: Conversation
    output: TurnOutput | None
    has_real_model: bool

    @property
    def withheld(self) -> list[str]:
        """The tools that the model called, and that were not run."""
        return sorted({call.name for call in self.wire.withheld})

    def document(self) -> Json:
        """Describe the turn for the wire record."""
        return {
            "turn": self.name,
            "prompt": self.prompt,
            "exit_code": self.output and self.output.result.exit_code,
            "reply": self.output and self.output.reply,
            "calls": [call.document() for call in self.wire.calls],
        }


def send_prompt(
    ctx: Context, host: Host, model: Model, name: str, prompt: str, env: Mapping[str, str]
) -> Turn:
    """Run a turn on the host as it is configured."""
    first = len(model.proxy.calls)
    try:
        output = host.run_turn(prompt, model.route, ctx.setting("hosts.timeout"), env)
        output = replace(output, reply=restore_brackets(output.reply))
    except TimedOut as error:
        ctx.note(str(error))
        output = None
    wire = Conversation(model.proxy.calls[first:])
    turn = Turn(name=name, prompt=prompt, wire=wire, output=output, has_real_model=model.is_real)
    ctx.note("The host's logs:", output.logs if output else "")
    if wire.main:
        is_translated = model.forwarder and model.forwarder.translates
        how = ", translated to chat completions" if is_translated else ""
        ctx.record_build(model_api=wire.main[0].protocol.title + how)
    if turn.withheld:
        tools = ", ".join(turn.withheld)
        ctx.remark(f"In the {name} turn, the model's calls to {tools} were recorded but not run.")
    return turn


def require_request(ctx: Context, turn: Turn) -> None:
    """Fail if the turn never reached the model, since silence proves no absence."""
    if not turn.wire.main:
        ended = turn.output.result.summary() if turn.output else "it did not finish in time"
        message = "The host never sent the prompt to the model."
        ctx.fail(message, expected="a request that offers tools", observed=ended)


def require_answer(ctx: Context, turn: Turn) -> None:
    """Fail unless the model's last answer was complete."""
    require_request(ctx, turn)
    if not (problem := turn.wire.model_problem):
        return
    last = turn.wire.answers[-1]
    message = "The model gave no usable answer."
    if last.finish_reason == "length":
        message = "The model's answer was cut at its token limit."
    elif turn.output is None and turn.wire.main[-1].status in (0, 200) and not last.finish_reason:
        message = f"The turn timed out while the model was still answering ({_limit(ctx)})."
    cause = Cause.EXTERNAL if turn.has_real_model else Cause.PRODUCT
    ctx.fail(message, cause=cause, expected="a complete answer", observed=problem)


def require_output(ctx: Context, turn: Turn) -> TurnOutput:
    """Return what the host printed, or fail if it timed out."""
    if turn.output is None:
        block_if_withheld(ctx, turn, "the turn did not end in time")
        ctx.fail(f"The host did not finish the turn in time ({_limit(ctx)}).")
    return turn.output


def require_completion(ctx: Context, turn: Turn) -> TurnOutput:
    """Fail unless the model answered, and the host then ended well."""
    require_answer(ctx, turn)
    output = require_output(ctx, turn)
    if output.result.exit_code != 0:
        ctx.fail("The host failed.", expected="exit 0", observed=output.result.summary())
    return output


def block_if_withheld(ctx: Context, turn: Turn, shortfall: str) -> None:
    """Block instead of failing if the model was refused a tool, which may be the cause."""
    if turn.withheld:
        ctx.block(
            f"The model's calls to {', '.join(turn.withheld)} were not run, and {shortfall}.",
            "To allow every tool, use a docker:// target, or --disposable on a throwaway machine.",
            code="tool-withheld",
        )


def fail_by_models_choice(ctx: Context, turn: Turn, choice: str) -> NoReturn:
    """Fail for what a real model chose to do, which is no fault of the wiring."""
    advice = "A description may sway it, and --repeat shows how often it does."
    ctx.fail(f"The model chose {choice}. {advice}", cause=Cause.EXTERNAL, observed=turn.wire.reply)


def _limit(ctx: Context) -> str:
    return f"hosts.timeout is {ctx.setting('hosts.timeout'):g} s"
