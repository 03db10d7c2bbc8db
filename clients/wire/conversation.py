"""The record of an agent's requests to its model. It reads the same for every host and protocol."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .events import AnswerInterrupted
from .messages import Answer, Message, Prompt, ToolCall
from .protocols import Protocol, protocol_of
from .recorder import LARGEST_BODY, Json, Request


@dataclass(eq=False)
class ModelCall:
    """One request to a model, and what has come back so far. It never holds a header."""

    request: Request
    status: int = 0
    """Zero until the model begins to answer."""
    body: bytearray = field(default_factory=bytearray, repr=False)
    interruption: str = ""
    withheld: list[ToolCall] = field(default_factory=list[ToolCall])

    @property
    def protocol(self) -> Protocol:
        return protocol_of(self.request)

    @cached_property
    def prompt(self) -> Prompt:
        """What the request gave the model."""
        return self.protocol.read_request(self.request)

    def record(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the answer's chunks, and keep each of them."""
        try:
            for chunk in chunks:
                if len(self.body) + len(chunk) > LARGEST_BODY:
                    raise AnswerInterrupted("the answer exceeded 16 MiB")
                self.body += chunk
                yield chunk
        except AnswerInterrupted as error:
            self.interruption = str(error)
            raise

    def read_answer(self) -> Answer:
        """Parse the answer, as far as it has come."""
        offered = [tool.name for tool in self.prompt.tools]
        return self.protocol.read_answer(self.status, bytes(self.body), offered, self.interruption)

    def document(self) -> Json:
        """Describe the call for the wire record."""

        def listed(calls: Sequence[ToolCall]) -> list[Json]:
            return [{"name": call.name, "arguments": call.arguments} for call in calls]

        answer = self.read_answer()
        calls = listed(answer.tool_calls)
        return {
            "main": bool(self.prompt.tools),
            "protocol": self.protocol.title,
            "request": self.request.json,
            "status": self.status,
            "answer": {"text": answer.text, "tool_calls": calls, "problem": answer.problem},
            "withheld": listed(self.withheld),
        }


class Conversation:
    """One turn of an agent, as its calls to the model show it."""

    def __init__(self, calls: Sequence[ModelCall]) -> None:
        self.calls = calls
        self.main = [call for call in calls if call.prompt.tools]
        """The calls that count as evidence, which leaves out titles and rewritten queries."""
        self.prompts = [call.prompt for call in self.main]
        self.tools_offered = [[tool.name for tool in prompt.tools] for prompt in self.prompts]
        self.withheld = [tool_call for call in calls for tool_call in call.withheld]
        """The tool calls that the proxy kept from the host."""
        first, *self._later = self.prompts or [Prompt([])]
        self.first_request = "\n".join(message.text for message in first.messages)
        """All its text, which no tool can have supplied."""
        self.starts_with_history = any(map(_is_model_or_tool, first.messages))

    @property
    def prompt_text(self) -> str:
        """What the model was told in any request, without having called a tool for it."""
        later = [m.text for each in self._later for m in each.messages if not _is_model_or_tool(m)]
        return "\n".join(dict.fromkeys([self.first_request, *later]))

    @cached_property
    def answers(self) -> list[Answer]:
        """The answer to each main call."""
        return [call.read_answer() for call in self.main]

    @property
    def reply(self) -> str:
        """The model's last text, if that answer was complete and called no tool."""
        if not self.answers or self.ends_with_withheld_call:
            return ""
        last = self.answers[-1]
        return "" if last.problem or last.tool_calls else last.text

    @property
    def ends_with_withheld_call(self) -> bool:
        """Whether the last answer called only tools that were not run."""
        withheld = self.main[-1].withheld if self.main else []
        return bool(withheld) and all(call in withheld for call in self.answers[-1].tool_calls)

    @property
    def model_problem(self) -> str:
        """What was wrong with the last answer. A host may have recovered from earlier ones."""
        return self.answers[-1].problem if self.answers else ""

    @property
    def tool_calls(self) -> list[ToolCall]:
        """Every call that the model made."""
        return [call for answer in self.answers for call in answer.tool_calls]

    @property
    def results(self) -> list[tuple[ToolCall, Message]]:
        """The results that reached the model, of tools that it called.

        Hosts rewrite call IDs, so each is paired with its call within one request.
        """
        called = {call.name for call in self.tool_calls}
        pairs = (pair for prompt in self._later for pair in prompt.results)
        return list({(c.id, m.text): (c, m) for c, m in pairs if c.name in called}.values())

    def calls_to(self, tool: str) -> list[ToolCall]:
        """List the model's calls to a tool."""
        return [call for call in self.tool_calls if call.name == tool]

    def results_of(self, tool: str) -> list[str]:
        """List the texts of that tool's results."""
        return list(dict.fromkeys(m.text for call, m in self.results if call.name == tool))


def _is_model_or_tool(message: Message) -> bool:
    return message.role in ("model", "tool")
