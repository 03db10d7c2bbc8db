"""One turn of an agent, as its calls to the model show it. It reads the same for every host."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from .answers import Answer
from .calls import Call
from .model import Json, functions_in, objects_in, text_of
from .tool_calls import ToolCall


def _messages(call: Call) -> list[Json]:
    return objects_in(call.request.get("messages"))


def _results(messages: Sequence[Json]) -> Iterator[tuple[str, str]]:
    """Hosts rewrite call IDs, and models reuse them, so a result answers the latest with its ID."""
    asked: dict[str, Json] = {}
    for message in messages:
        for entry in objects_in(message.get("tool_calls")):
            asked |= {str(entry.get("id")): function for function in functions_in([entry])}
        if message.get("role") == "tool" and (call := asked.get(str(message.get("tool_call_id")))):
            yield str(call.get("name")), text_of(message)


class Conversation:
    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = list(calls)
        self.main = [call for call in calls if call.tools]
        """Calls for a title or a rewritten query offer no tools, and are no evidence."""

    @property
    def tools_offered(self) -> list[list[str]]:
        """For each request, the names of its tools."""
        return [call.tools for call in self.main]

    @property
    def opening(self) -> str:
        """All messages of the first request, when no tool can have returned anything."""
        return "\n".join(text_of(message) for call in self.main[:1] for message in _messages(call))

    @property
    def opens_with_history(self) -> bool:
        first = [message for call in self.main[:1] for message in _messages(call)]
        return any(message.get("role") in ("assistant", "tool") for message in first)

    @property
    def unasked(self) -> str:
        """What the model was told in any request, without having called a tool for it."""
        later = [message for call in self.main[1:] for message in _messages(call)]
        told = [text_of(m) for m in later if m.get("role") not in ("assistant", "tool")]
        return "\n".join(dict.fromkeys([self.opening, *told]))

    @cached_property
    def answers(self) -> list[Answer]:
        return [call.read_answer() for call in self.main]

    @property
    def reply(self) -> str:
        """What the model said last, if that was whole and asked for no tool."""
        if not self.answers or self.ends_with_withheld_call:
            return ""
        last = self.answers[-1]
        return "" if last.problem or last.tool_calls else last.text

    @property
    def withheld(self) -> list[ToolCall]:
        """The model's calls that the proxy kept from the host."""
        return [tool_call for call in self.calls for tool_call in call.withheld]

    @property
    def ends_with_withheld_call(self) -> bool:
        """Whether the model's last answer asked for nothing but tools that were not run."""
        if not (self.main and self.main[-1].withheld):
            return False
        return all(call in self.main[-1].withheld for call in self.answers[-1].tool_calls)

    @property
    def model_problem(self) -> str:
        """What was wrong with the last answer. A host may have recovered from earlier ones."""
        return self.answers[-1].problem if self.answers else ""

    def calls_to(self, tool: str) -> list[ToolCall]:
        """Those that the model made."""
        return [call for answer in self.answers for call in answer.tool_calls if call.name == tool]

    def results_of(self, tool: str) -> list[str]:
        """Those that reached the model. Nothing is the result of a call that it never made."""
        paired = (pair for call in self.main[1:] for pair in _results(_messages(call)))
        results = [result for name, result in paired if name == tool]
        return list(dict.fromkeys(results)) if self.calls_to(tool) else []

    def document(self) -> list[Json]:
        def listed(calls: Sequence[ToolCall]) -> list[Json]:
            return [{"name": call.name, "arguments": call.arguments} for call in calls]

        def entry(call: Call) -> Json:
            answer = call.read_answer()
            calls = listed(answer.tool_calls)
            return {
                "main": any(call is other for other in self.main),
                "request": call.request,
                "status": call.status,
                "answer": {"text": answer.text, "tool_calls": calls, "problem": answer.problem},
                "withheld": listed(call.withheld),
            }

        return [entry(call) for call in self.calls]
