"""What the checks run against: the host, the corpus, and a model behind the recording proxy."""

from ....clients.hosts import PluginHost
from ....clients.wire import Prompt, ToolCall
from ....clients.wire.scripted_agent import arguments_for
from ....engine import Context
from ..model import MODEL_VARIABLE, URL_VARIABLE, Model, choose_endpoint
from . import faults
from .corpus import Corpus


class PluginFixture:
    """Made during onboarding and shared with the checks. Its proxy runs until the scenario ends."""

    def __init__(self, ctx: Context, corpus: Corpus, host: PluginHost) -> None:
        self.corpus, self.host, self._faults = corpus, host, ctx.faults
        endpoint, allowed = choose_endpoint(ctx), (corpus.tool, host.file_reader[0])
        is_confined = ctx.disposable or ctx.is_container
        if not endpoint:
            ctx.remark(
                "The model was scripted: it calls the tool if it is offered, and repeats what it "
                "is sent. That proves the wiring, and no choice by a model."
            )
        elif played := sorted(faults.IN_MODEL.intersection(ctx.faults)):
            reason = f"The fault {played[0]} needs a scripted model."
            ctx.block(
                reason, f"Unset {URL_VARIABLE} and {MODEL_VARIABLE}.", code="fault-not-played"
            )
        else:
            ctx.record_build(tools_allowed="all" if is_confined else ", ".join(allowed))
        self.model = Model(
            ctx,
            endpoint,
            None if is_confined else lambda _, call: call.name in allowed,
            cues=() if faults.IGNORES_SKILL in ctx.faults else corpus.facts,
            name=endpoint.model if endpoint else "",
        )

    def expect_prompt(self, text: str) -> None:
        """Have the scripted model search for this prompt, word for word."""
        query = "zebra migration" if faults.OFF_TOPIC in self._faults else text
        reader, argument = self.host.file_reader
        file = f"{self.host.path(self.host.corpus_path)}/{self.corpus.file}"

        def script(prompt: Prompt) -> list[ToolCall]:
            calls: list[ToolCall] = []
            if faults.NEVER_CALLS not in self._faults and (tool := prompt.tool(self.corpus.tool)):
                calls.append(tool.call(arguments_for(tool.parameters, query)))
            if faults.FILE_ONLY in self._faults and (tool := prompt.tool(reader)):
                calls.append(tool.call({argument: file}))
            made = {call.name for call in prompt.calls}
            return [call for call in calls if call.name not in made][:1]

        self.model.scripted.script = script
