"""The acceptance conditions of one turn. Each is a check of its own, for any turn that needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ....engine import Context, Step, check
from ..turns import block_if_withheld, fail_by_models_choice
from .corpus import collapse_spaces
from .fixture import PluginFixture
from .turns import PluginTurn, require_turn

MAIN = "main"
"""The turn that a case is about. The checks of any other turn have its name in their IDs."""


def check_id(turn: str, name: str) -> str:
    """Return the ID of a check on that turn."""
    return f"hosts.{name}" if turn == MAIN else f"hosts.{turn}.{name}"


@dataclass(frozen=True)
class Condition:
    """An assertion about a turn. With `answered`, the model's last answer must be complete."""

    name: str
    verify: Callable[[Context, PluginTurn], None]
    answered: bool = False

    def for_turn(self, turn: str) -> Step:
        """Make the check that asserts this of the named turn."""

        def run(ctx: Context) -> None:
            self.verify(ctx, require_turn(ctx, turn, answered=self.answered))

        run.__doc__ = self.verify.__doc__
        return check(check_id(turn, self.name), read_only=True, boundaries=["wire"])(run)


def condition(name: str, *, answered: bool = False) -> Callable[..., Condition]:
    """Declare a function as a `Condition`."""
    return partial(Condition, name, answered=answered)


def _end_if_tool_skipped(ctx: Context, turn: PluginTurn) -> None:
    """A real model that leaves the tool alone has shown nothing wrong with the plugin's code."""
    if turn.tool_offered and not turn.queries:
        block_if_withheld(ctx, turn, f"it never called {turn.corpus.tool}")
        if turn.has_real_model:
            fail_by_models_choice(
                ctx, turn, f"not to call {turn.corpus.tool}, which it was offered"
            )


@condition("plugin.loaded")
def plugin_loaded(ctx: Context, turn: PluginTurn) -> None:
    """The plugin's tool or its injected text reaches the model."""
    signs = [*turn.injected, *([turn.corpus.tool] if turn.tool_offered else [])]
    ctx.expect(signs, "the plugin's tool and injected text").is_not_empty()


@condition("auto.skill-injected")
def skill_injected(ctx: Context, turn: PluginTurn) -> None:
    """The first request carries the skill's facts, before any tool could have read them."""
    facts = turn.corpus.facts_in(turn.wire.first_request)
    ctx.expect(facts, "the facts in the first request").contains_all(turn.corpus.facts)


@condition("auto.tool-hidden")
def tool_hidden(ctx: Context, turn: PluginTurn) -> None:
    """No request offers the plugin's tool."""
    for names in turn.wire.tools_offered:
        ctx.expect(names, "the tools offered").lacks(turn.corpus.tool)


@condition("auto.tool-not-called", answered=True)
def tool_not_called(ctx: Context, turn: PluginTurn) -> None:
    """The model calls no tool, since it has the skill already."""
    called = sorted({call.name for call in turn.wire.tool_calls})
    if called and turn.has_real_model and not turn.tool_offered:
        fail_by_models_choice(ctx, turn, f"to call {', '.join(called)}, and `auto` allows no call")
    ctx.expect(called, "the tools that the model called").is_empty()


@condition("on-demand.tool-offered")
def tool_offered(ctx: Context, turn: PluginTurn) -> None:
    """The model is offered the plugin's tool."""
    ctx.expect(turn.wire.tools_offered[0], "the tools offered").contains(turn.corpus.tool)


@condition("on-demand.nothing-injected")
def nothing_injected(ctx: Context, turn: PluginTurn) -> None:
    """No request carries any part of a skill outside a tool's result."""
    ctx.expect(turn.injected, "what was injected").is_empty()


@condition("on-demand.tool-called", answered=True)
def tool_called(ctx: Context, turn: PluginTurn) -> None:
    """The model calls the plugin's tool."""
    _end_if_tool_skipped(ctx, turn)
    ctx.expect(turn.queries, f"the calls to {turn.corpus.tool}").is_not_empty()


@condition("on-demand.query-related", answered=True)
def query_related(ctx: Context, turn: PluginTurn) -> None:
    """A query shares a word with the prompt, or with the skill's name or description."""
    _end_if_tool_skipped(ctx, turn)
    ctx.expect(turn.queries, f"the queries of {turn.corpus.tool}").satisfies(
        lambda queries: any(turn.corpus.is_about(turn.prompt, query) for query in queries),
        "one that is about the task",
    )


@condition("on-demand.facts-returned", answered=True)
def facts_returned(ctx: Context, turn: PluginTurn) -> None:
    """A result of the plugin's tool carries the skill's facts to the model."""
    _end_if_tool_skipped(ctx, turn)
    corpus = turn.corpus
    ctx.expect(turn.results, f"the results of {corpus.tool}").satisfies(
        lambda results: any(map(corpus.has_all_facts, results)),
        f"one that holds {' and '.join(corpus.facts)}",
    )


@condition("reply.states-facts", answered=True)
def reply_states_facts(ctx: Context, turn: PluginTurn) -> None:
    """The reply states the facts that only the skill holds."""
    ctx.note("The model's reply:", turn.wire.reply)
    if not turn.corpus.has_all_facts(turn.wire.reply):
        block_if_withheld(ctx, turn, "its reply lacks the facts")
        if not turn.injected:
            _end_if_tool_skipped(ctx, turn)
    ctx.expect(turn.facts_in_reply, "the facts in the reply").contains_all(turn.corpus.facts)


no_match_injects_nothing = Condition("no-match.nothing-injected", nothing_injected.verify)


@condition("no-match.plain-answer", answered=True)
def no_match_is_plain(ctx: Context, turn: PluginTurn) -> None:
    """The model does not call the tool, or is told that nothing matches."""
    corpus = turn.corpus
    # A host may rightly ignore a call in an answer that was cut short.
    usable = [answer for answer in turn.wire.answers if not answer.problem or turn.results]
    was_called = any(call.name == corpus.tool for answer in usable for call in answer.tool_calls)
    ctx.expect(bool(turn.results), f"whether {corpus.tool} gave a result").equals(was_called)
    for result in turn.results:
        ctx.expect(corpus.traces_in(result), "what it found").is_empty()
        ctx.expect(collapse_spaces(result), "its answer").contains(collapse_spaces(corpus.no_match))


@condition("exclusive.one-channel")
def one_channel(ctx: Context, turn: PluginTurn) -> None:
    """The skill comes by injection or by the tool, and never by both in one turn."""
    if not turn.injected:
        _end_if_tool_skipped(ctx, turn)
    used = {"injection": turn.injected, "the tool": turn.queries}
    channels = [name for name, signs in used.items() if signs]
    ctx.expect(channels, "the channels in use").is_one_of(["injection"], ["the tool"])


@condition("settings.intact")
def settings_intact(ctx: Context, turn: PluginTurn) -> None:
    """The profile still holds the plugin's settings as they were written."""
    stored = ctx.shared(PluginFixture).host.with_target(ctx.target).stored_config()
    ctx.expect(stored, "the plugin's settings in the profile").equals(turn.config)


ON_MATCH = {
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
"""What each mode must do, which includes not using the other mode's channel."""

ON_NO_MATCH = {
    "auto": (no_match_injects_nothing, tool_hidden, tool_not_called),
    "on-demand": (tool_offered, nothing_injected, no_match_is_plain),
}
