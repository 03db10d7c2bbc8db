"""The record of an agent's requests to its model. It reads the same for every host."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .answers import Answer, AnswerInterrupted, read_answer
from .completions import functions_in, messages_of, objects_in, text_of, tools_of
from .recorder import LARGEST_BODY, Json, Request
from .tool_calls import ToolCall


@dataclass(eq=False)
class ModelCall:
    """One request to a model, and what has come back so far. It never holds a header."""

    request: Request
    status: int = 0
    """Zero until the model begins to answer."""
    body: bytearray = field(default_factory=bytearray, repr=False)
    interruption: str = ""
    withheld: list[ToolCall] = field(default_factory=list[ToolCall])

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
        return read_answer(self.status, bytes(self.body), tools_of(self.request), self.interruption)

    def document(self) -> Json:
        """Describe the call for the wire record."""

        def listed(calls: Sequence[ToolCall]) -> list[Json]:
            return [{"name": call.name, "arguments": call.arguments} for call in calls]

        answer = self.read_answer()
        calls = listed(answer.tool_calls)
        return {
            "main": bool(tools_of(self.request)),
            "request": self.request.json,
            "status": self.status,
            "answer": {"text": answer.text, "tool_calls": calls, "problem": answer.problem},
            "withheld": listed(self.withheld),
        }


class Conversation:
    """One turn of an agent, as its calls to the model show it."""

    def __init__(self, calls: Sequence[ModelCall]) -> None:
        self.calls = calls
        self.main = [call for call in calls if tools_of(call.request)]
        """The calls that count as evidence, which leaves out titles and rewritten queries."""
        self.tools_offered = [tools_of(call.request) for call in self.main]
        self.withheld = [tool_call for call in calls for tool_call in call.withheld]
        """The tool calls that the proxy kept from the host."""
        histories = [messages_of(call.request) for call in self.main]
        first, *self._later = histories or [list[Json]()]
        self.first_request = "\n".join(map(text_of, first))
        """All its text, which no tool can have supplied."""
        self.starts_with_history = any(map(_is_model_or_tool, first))

    @property
    def prompt_text(self) -> str:
        """What the model was told in any request, without having called a tool for it."""
        later = [text_of(m) for history in self._later for m in history if not _is_model_or_tool(m)]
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

    def calls_to(self, tool: str) -> list[ToolCall]:
        """List the model's calls to a tool."""
        return [call for answer in self.answers for call in answer.tool_calls if call.name == tool]

    def results_of(self, tool: str) -> list[str]:
        """List the tool's results that reached the model, provided that the model called it."""
        results = [text for history in self._later for text in _results(history, tool)]
        return list(dict.fromkeys(results)) if self.calls_to(tool) else []


def _is_model_or_tool(message: Json) -> bool:
    return message.get("role") in ("assistant", "tool")


def _results(history: Sequence[Json], tool: str) -> Iterator[str]:
    """Hosts rewrite call IDs and models reuse them, so match the latest call with the same ID."""
    names: dict[str, object] = {}
    for message in history:
        for call in objects_in(message.get("tool_calls")):
            names |= {str(call.get("id")): each.get("name") for each in functions_in([call])}
        if message.get("role") == "tool" and names.get(str(message.get("tool_call_id"))) == tool:
            yield text_of(message)
