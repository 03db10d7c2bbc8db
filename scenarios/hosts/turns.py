"""Runs one turn of the host, and keeps all that was seen of it for the checks that follow."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...clients.hosts import Output, PluginSettings
from ...clients.wire import Conversation
from ...clients.wire.text_calls import restore_brackets
from ...engine import Cause, Context, TimedOut
from .corpus import Corpus
from .setup import HostFixture


@dataclass(frozen=True)
class Turn:
    name: str
    prompt: str
    corpus: Corpus
    wire: Conversation
    output: Output | None
    """None if the host did not finish in time."""
    settings: PluginSettings
    config: object
    """The plugin's settings, as they were last written."""
    model_cause: Cause

    @property
    def tool_offered(self) -> bool:
        return any(self.corpus.tool in names for names in self.wire.tools_offered)

    @property
    def injected(self) -> list[str]:
        return self.corpus.traces_in(self.wire.prompt_text)

    @property
    def queries(self) -> list[str]:
        calls = self.wire.calls_to(self.corpus.tool)
        return [call.text for call in calls]

    @property
    def withheld(self) -> list[str]:
        """The tools that the model called, and that were not run."""
        return sorted({call.name for call in self.wire.withheld})

    @property
    def results(self) -> list[str]:
        """Of the plugin's tool alone. The agent may well have read the file with another."""
        return self.wire.results_of(self.corpus.tool)

    @property
    def facts_in_reply(self) -> list[str]:
        """Those that the model said and the host then printed. A host may print more."""
        printed = self.corpus.facts_in(self.output.reply if self.output else "")
        return [fact for fact in self.corpus.facts_in(self.wire.reply) if fact in printed]

    @property
    def observations(self) -> dict[str, object]:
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


def take_turn(
    ctx: Context,
    name: str,
    case: str,
    settings: PluginSettings | None,
    env: Mapping[str, str] | None = None,
) -> Turn:
    """Ask that case's prompt. With no settings, the profile stays as the last turn left it."""
    bench = ctx.shared(HostFixture)
    host, model, prompt = bench.host.through(ctx.target), bench.model, bench.corpus.prompts[case]
    if settings is None:
        earlier = ctx.shared(Turn)
        settings, config = earlier.settings, earlier.config
    else:
        config = host.configure(model.route, settings)
    model.expect_prompt(prompt, host)
    first = len(model.proxy.calls)
    try:
        output = host.ask(prompt, ctx.setting("hosts.timeout"), env)
        output = replace(output, reply=restore_brackets(output.reply))
    except TimedOut as error:
        ctx.note(str(error))
        output = None
    wire = Conversation(model.proxy.calls[first:])
    cause = Cause.PRODUCT if model.is_scripted else Cause.EXTERNAL
    turn = Turn(name, prompt, bench.corpus, wire, output, settings, config, cause)
    _record(ctx, turn)
    ctx.share(turn, cite=True)
    return turn


def _record(ctx: Context, turn: Turn) -> None:
    output = turn.output
    ctx.note("The host's logs:", output.logs if output else "")
    if turn.withheld:
        ctx.remark(
            f"In the {turn.name} turn, the model's calls to {', '.join(turn.withheld)} were "
            "recorded but not run, because the target is neither disposable nor a container."
        )
    ctx.record_wire(
        {
            "turn": turn.name,
            "prompt": turn.prompt,
            "plugin_config": turn.config,
            "observed": turn.observations if turn.wire.main else None,
            "exit_code": output and output.result.exit_code,
            "reply": output and output.reply,
            "calls": [call.document() for call in turn.wire.calls],
        }
    )


def seen(ctx: Context, name: str) -> Turn:
    """That turn, if the model heard of it. From silence, nothing can be called absent."""
    turn = ctx.shared(Turn)
    if turn.name != name:
        ctx.fail(f"the {name} turn was not taken", cause=Cause.HARNESS)
    if not turn.wire.main:
        ended = turn.output.result.summary() if turn.output else "it did not finish in time"
        message = "the host never put the turn to the model"
        ctx.fail(message, expected="a request that offers tools", observed=ended)
    return turn


def answered(ctx: Context, name: str) -> Turn:
    """That turn, if the model also did its part."""
    turn = seen(ctx, name)
    if problem := turn.wire.model_problem:
        message = "the model gave no usable answer"
        ctx.fail(message, cause=turn.model_cause, expected="a chat completion", observed=problem)
    return turn


def block_if_withheld(ctx: Context, turn: Turn, shortfall: str) -> None:
    """A model that was refused a tool may fall short for that reason, so nobody is blamed."""
    if turn.withheld:
        ctx.block(
            f"The model's calls to {', '.join(turn.withheld)} were not run, and {shortfall}.",
            "To let it use every tool, run on a docker:// target, or mark a machine that you can "
            "lose with --disposable.",
            code="tool-withheld",
        )


def finished(ctx: Context, turn: Turn) -> Output:
    if turn.output is None:
        block_if_withheld(ctx, turn, "the turn did not end in time")
        limit = f"an end within {ctx.setting('hosts.timeout'):g} s (hosts.timeout)"
        ctx.fail("the host did not finish the turn", expected=limit, observed="none")
    return turn.output
