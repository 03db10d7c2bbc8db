"""Runs one turn of the host, and keeps what was seen for the checks that follow."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...clients.hosts import PluginSettings, TurnOutput
from ...clients.wire import Conversation
from ...clients.wire.text_calls import restore_brackets
from ...engine import Cause, Context, TimedOut
from .corpus import Corpus
from .fixture import HostFixture

STEP_TIMEOUT = 3600
"""Only a backstop: the setting `hosts.timeout` limits a turn."""


@dataclass(frozen=True)
class Turn:
    """One prompt, with its model traffic and its output, which is None after a timeout."""

    name: str
    prompt: str
    corpus: Corpus
    wire: Conversation
    output: TurnOutput | None
    settings: PluginSettings
    config: object
    """The plugin's settings, as they were last written."""

    @property
    def tool_offered(self) -> bool:
        """Whether any request offered the plugin's tool."""
        return any(self.corpus.tool in names for names in self.wire.tools_offered)

    @property
    def injected(self) -> list[str]:
        """The traces of a skill that reached the model outside a tool's result."""
        return self.corpus.traces_in(self.wire.prompt_text)

    @property
    def queries(self) -> list[str]:
        """What the model asked the plugin's tool."""
        return [call.text for call in self.wire.calls_to(self.corpus.tool)]

    @property
    def withheld(self) -> list[str]:
        """The tools that the model called, and that were not run."""
        return sorted({call.name for call in self.wire.withheld})

    @property
    def results(self) -> list[str]:
        """The results of the plugin's tool. Reading the file with another does not count."""
        return self.wire.results_of(self.corpus.tool)

    @property
    def facts_in_reply(self) -> list[str]:
        """The facts that the model said and the host printed. A host may print more."""
        printed = self.corpus.facts_in(self.output.reply if self.output else "")
        return [fact for fact in self.corpus.facts_in(self.wire.reply) if fact in printed]

    @property
    def observations(self) -> dict[str, object]:
        """What the result's `build` records of the turn."""
        corpus, delivered = self.corpus, [self.wire.first_request, *self.results]
        named = re.findall(rf"{re.escape(corpus.heading)}[ \t]*([\w./-]+)", "\n".join(delivered))
        return {
            "tool_offered": self.tool_offered,
            "auto_channel_filled": bool(self.injected),
            "tool_called": bool(self.queries),
            "sentinel_via_retrieval": any(map(corpus.has_all_facts, delivered)),
            "sentinel_in_reply": len(self.facts_in_reply) == len(corpus.facts),
            "queries": self.queries,
            "skill_ids": list(dict.fromkeys(named)),
            **({"tools_withheld": self.withheld} if self.withheld else {}),
        }


def run_turn(
    ctx: Context,
    name: str,
    case: str,
    settings: PluginSettings | None,
    env: Mapping[str, str] | None = None,
) -> Turn:
    """Send that case's prompt. With no settings, the profile stays as the last turn left it."""
    fixture = ctx.shared(HostFixture)
    host, prompt = fixture.host.with_target(ctx.target), fixture.corpus.prompts[case]
    config = host.configure(fixture.route, settings) if settings else ctx.shared(Turn).config
    settings = settings or ctx.shared(Turn).settings
    fixture.expect_prompt(prompt)
    first = len(fixture.proxy.calls)
    try:
        output = host.run_turn(prompt, ctx.setting("hosts.timeout"), env or {})
        output = replace(output, reply=restore_brackets(output.reply))
    except TimedOut as error:
        ctx.note(str(error))
        output = None
    wire = Conversation(fixture.proxy.calls[first:])
    turn = Turn(name, prompt, fixture.corpus, wire, output, settings, config)
    ctx.note("The host's logs:", output.logs if output else "")
    if turn.withheld:
        ctx.remark(
            f"In the {name} turn, the model's calls to {', '.join(turn.withheld)} were "
            "recorded but not run, because the target is neither disposable nor a container."
        )
    ctx.record_wire(
        {
            "turn": name,
            "prompt": prompt,
            "plugin_config": config,
            "observed": turn.observations if wire.main else None,
            "exit_code": output and output.result.exit_code,
            "reply": output and output.reply,
            "calls": [call.document() for call in wire.calls],
        }
    )
    ctx.share(turn, cite=True)
    return turn


def require_turn(ctx: Context, name: str, *, answered: bool) -> Turn:
    """Return the turn. Fail if it never reached the model, since silence proves no absence."""
    turn = ctx.shared(Turn)
    if turn.name != name:
        ctx.fail(f"the {name} turn was not run", cause=Cause.HARNESS)
    if not turn.wire.main:
        ended = turn.output.result.summary() if turn.output else "it did not finish in time"
        message = "the host never sent the prompt to the model"
        ctx.fail(message, expected="a request that offers tools", observed=ended)
    if answered and (problem := turn.wire.model_problem):
        cause = Cause.EXTERNAL if ctx.shared(HostFixture).endpoint else Cause.PRODUCT
        message = "the model gave no usable answer"
        ctx.fail(message, cause=cause, expected="a chat completion", observed=problem)
    return turn


def require_output(ctx: Context, turn: Turn) -> TurnOutput:
    """Return what the host printed, or fail if it timed out."""
    if turn.output is None:
        block_if_withheld(ctx, turn, "the turn did not end in time")
        limit = f"an end within {ctx.setting('hosts.timeout'):g} s (hosts.timeout)"
        ctx.fail("the host did not finish the turn", expected=limit, observed="none")
    return turn.output


def block_if_withheld(ctx: Context, turn: Turn, shortfall: str) -> None:
    """Block instead of failing if the model was refused a tool, which may be the cause."""
    if turn.withheld:
        ctx.block(
            f"The model's calls to {', '.join(turn.withheld)} were not run, and {shortfall}.",
            "To allow every tool, use a docker:// target, or --disposable on a throwaway machine.",
            code="tool-withheld",
        )
