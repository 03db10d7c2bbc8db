"""The acceptance conditions of one turn. Each is a check of its own, for any turn that needs it."""

from collections.abc import Callable
from dataclasses import dataclass

from ...engine import Context, Step, check
from .corpus import squeezed
from .turns import Turn, answered, block_if_withheld, finished, seen

MAIN = "main"
"""The turn that a case is about. The checks of other turns have its name in their IDs."""


def check_id(turn: str, name: str) -> str:
    return f"hosts.{name}" if turn == MAIN else f"hosts.{turn}.{name}"


@dataclass(frozen=True)
class Condition:
    name: str
    judge: Callable[[Context, Turn], None]
    view: Callable[[Context, str], Turn]

    def of(self, turn: str) -> Step:
        def verify(ctx: Context) -> None:
            self.judge(ctx, self.view(ctx, turn))

        verify.__doc__ = self.judge.__doc__
        return check(check_id(turn, self.name), read_only=True, boundaries=["wire"])(verify)


def condition(
    name: str, view: Callable[[Context, str], Turn] = seen
) -> Callable[[Callable[[Context, Turn], None]], Condition]:
    return lambda judge: Condition(name, judge, view)


def expect_completion(ctx: Context, name: str) -> None:
    turn = answered(ctx, name)
    output = finished(ctx, turn)
    if output.result.exit_code != 0:
        ctx.fail("the host failed", expected="exit 0", observed=output.result.summary())
    ctx.expect(turn.wire.starts_with_history, "whether an earlier turn was carried in").is_false()
    if turn.wire.ends_with_withheld_call:
        block_if_withheld(ctx, turn, "it kept asking for them")
    ctx.expect(turn.wire.reply.strip(), "the model's last word").is_not_empty()
    ctx.expect(output.reply.strip(), "the reply that the host printed").is_not_empty()


def _block_if_diverted(ctx: Context, turn: Turn) -> None:
    if turn.tool_offered and not turn.queries:
        block_if_withheld(ctx, turn, f"it never called {turn.corpus.tool}")


@condition("plugin.loaded")
def plugin_loaded(ctx: Context, turn: Turn) -> None:
    """Something of the plugin's reaches the model: its tool, or injected text."""
    signs = [*turn.injected, *([turn.corpus.tool] if turn.tool_offered else [])]
    ctx.expect(signs, "what the model was sent of the plugin's").is_not_empty()


@condition("auto.skill-injected")
def skill_injected(ctx: Context, turn: Turn) -> None:
    """The first request carries the skill's facts, before any tool could have read them."""
    facts = turn.corpus.facts_in(turn.wire.first_request)
    ctx.expect(facts, "the facts in the first request").contains_all(turn.corpus.facts)


@condition("auto.tool-hidden")
def tool_hidden(ctx: Context, turn: Turn) -> None:
    """No request offers the plugin's tool."""
    for names in turn.wire.tools_offered:
        ctx.expect(names, "the tools on offer").lacks(turn.corpus.tool)


@condition("auto.tool-not-called", answered)
def tool_not_called(ctx: Context, turn: Turn) -> None:
    """The model does not call the plugin's tool."""
    ctx.expect(turn.queries, f"the calls of {turn.corpus.tool}").is_empty()


@condition("on-demand.tool-offered")
def tool_offered(ctx: Context, turn: Turn) -> None:
    """The plugin's tool is among those that the model is offered."""
    ctx.expect(turn.wire.tools_offered[0], "the tools on offer").contains(turn.corpus.tool)


@condition("on-demand.nothing-injected")
def nothing_injected(ctx: Context, turn: Turn) -> None:
    """No request carries any of a skill, other than in a tool's result."""
    ctx.expect(turn.injected, "what was injected").is_empty()


@condition("on-demand.tool-called", answered)
def tool_called(ctx: Context, turn: Turn) -> None:
    """The model calls the plugin's tool."""
    _block_if_diverted(ctx, turn)
    ctx.expect(turn.queries, f"the calls of {turn.corpus.tool}").is_not_empty()


@condition("on-demand.query-related", answered)
def query_related(ctx: Context, turn: Turn) -> None:
    """A query shares a word with the prompt, or with the skill's name or description."""
    _block_if_diverted(ctx, turn)
    ctx.expect(turn.queries, f"the queries of {turn.corpus.tool}").satisfies(
        lambda queries: any(turn.corpus.is_about(turn.prompt, query) for query in queries),
        "one that is about the task",
    )


@condition("on-demand.facts-returned", answered)
def facts_returned(ctx: Context, turn: Turn) -> None:
    """A result of the plugin's tool carries the skill's facts to the model."""
    _block_if_diverted(ctx, turn)
    corpus = turn.corpus
    ctx.expect(turn.results, f"the results of {corpus.tool}").satisfies(
        lambda results: any(map(corpus.has_all_facts, results)),
        f"one that holds {' and '.join(corpus.facts)}",
    )


@condition("reply.states-facts", answered)
def reply_states_facts(ctx: Context, turn: Turn) -> None:
    """The reply states the facts that only the skill holds."""
    ctx.note("The model's reply:", turn.wire.reply)
    if not turn.corpus.has_all_facts(turn.wire.reply):
        block_if_withheld(ctx, turn, "its reply lacks the facts")
    ctx.expect(turn.facts_in_reply, "the facts in the reply").contains_all(turn.corpus.facts)


no_match_injects_nothing = Condition("no-match.nothing-injected", nothing_injected.judge, seen)


@condition("no-match.plain-answer", answered)
def no_match_is_plain(ctx: Context, turn: Turn) -> None:
    """The model leaves the tool alone, or is told plainly that nothing matches."""
    corpus = turn.corpus
    what = f"whether {corpus.tool} gave a result, beside whether it was called"
    # A host may rightly ignore a call in an answer that was cut short.
    whole = [answer for answer in turn.wire.answers if not answer.problem or turn.results]
    was_called = any(call.name == corpus.tool for answer in whole for call in answer.tool_calls)
    ctx.expect(bool(turn.results), what).equals(was_called)
    for result in turn.results:
        ctx.expect(corpus.traces_in(result), "what it found").is_empty()
        ctx.expect(squeezed(result), "its answer").contains(squeezed(corpus.no_match))


@condition("exclusive.one-channel")
def one_channel(ctx: Context, turn: Turn) -> None:
    """The skill comes by injection or by the tool, and never by both in one turn."""
    if not turn.injected:
        _block_if_diverted(ctx, turn)
    used = {"injection": turn.injected, "the tool": turn.queries}
    channels = [name for name, signs in used.items() if signs]
    ctx.expect(channels, "the channels in use").is_one_of(["injection"], ["the tool"])


WORKS = {
    "auto": (plugin_loaded, skill_injected, tool_hidden, tool_not_called),
    "on-demand": (
        plugin_loaded,
        tool_offered,
        nothing_injected,
        tool_called,
        query_related,
        facts_returned,
    ),
}
"""What each mode must do, which includes leaving the other one inert."""

FINDS_NOTHING = {
    "auto": (no_match_injects_nothing, tool_hidden, tool_not_called),
    "on-demand": (tool_offered, nothing_injected, no_match_is_plain),
}
