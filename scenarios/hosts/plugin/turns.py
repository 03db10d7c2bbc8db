"""Runs one turn with the plugin, and keeps what was seen for the checks that follow."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ....clients.hosts import PluginSettings, Setup
from ....engine import Cause, Context
from ..turns import Turn, require_answer, require_request, send_prompt
from .corpus import Corpus
from .fixture import PluginFixture


@dataclass(frozen=True, kw_only=True)
class PluginTurn(Turn):
    """A turn, with what it shows of the plugin."""

    corpus: Corpus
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
        """The `build` of a plugin's result records what happened in the turn.

        - `tool_offered` and `tool_called` say whether the model was offered the plugin's tool, and
          whether it called it. `queries` lists what it searched for.
        - `auto_channel_filled` says whether the plugin added a skill to the prompt.
        - `skill_ids` lists the skills that were delivered.
        - `sentinel_via_retrieval` says whether the skill's facts reached the model, and
          `sentinel_in_reply` whether its reply stated them.
        - `tools_allowed` lists the tools that a real model could call, and `tools_withheld` lists
          its calls that were not run.
        """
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
) -> PluginTurn:
    """Send that case's prompt. With no settings, the profile stays as the last turn left it."""
    fixture = ctx.shared(PluginFixture)
    host, prompt = fixture.host.with_target(ctx.target), fixture.corpus.prompts[case]
    if settings:
        config = host.plugin_config(fixture.model.route, settings)
        host.configure(Setup(route=fixture.model.route, plugin=config))
    else:
        settings, config = (earlier := ctx.shared(PluginTurn)).settings, earlier.config
    fixture.expect_prompt(prompt)
    seen = send_prompt(ctx, host, fixture.model, name, prompt, env or {})
    turn = PluginTurn(**vars(seen), corpus=fixture.corpus, settings=settings, config=config)
    observed = turn.observations if turn.wire.main else None
    ctx.record_wire({**turn.document(), "plugin_config": config, "observed": observed})
    ctx.share(turn, cite=True)
    return turn


def require_turn(ctx: Context, name: str, *, answered: bool) -> PluginTurn:
    """Return the turn, or fail if it is no evidence."""
    turn = ctx.shared(PluginTurn)
    if turn.name != name:
        ctx.fail(f"the {name} turn was not run", cause=Cause.HARNESS)
    (require_answer if answered else require_request)(ctx, turn)
    return turn
