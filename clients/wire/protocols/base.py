"""The base class of the protocols."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from ..events import LONGEST_ERROR, documents_in, first_error
from ..messages import Answer, Prompt, ToolCall, objects_in
from ..recorder import Json, Request, Response

_FINISHED = (
    *("stop", "end_turn", "stop_sequence", "eos", "eos_token"),
    *("tool_calls", "tool_use", "function_call"),
)
"""Any other finish reason means that the model was cut off."""


def is_finished(reason: str) -> bool:
    """Tell whether a model that gave this finish reason ended by itself."""
    return reason.casefold() in _FINISHED


@dataclass(frozen=True)
class Outgoing:
    """A request as it goes to the user's endpoint."""

    path: str
    headers: Mapping[str, str]
    body: Json
    query: str = ""


class Protocol(ABC):
    """Translates between one API's requests and answers and the neutral ones. It has no state."""

    title: ClassVar[str]
    path: ClassVar[str]
    """What follows `/v1` in its URL."""
    history_key: ClassVar[str]
    """The field of a request that lists the conversation."""
    keepalive: ClassVar[bytes] = b": waiting for the model\n\n"
    """Bytes that a client ignores at the start of a stream."""

    def serves(self, request: Request) -> bool:
        """Tell whether the request is one of this protocol's."""
        return request.route == ("POST", f"/v1{self.path}")

    def is_streamed(self, request: Request) -> bool:
        """Tell whether the request asks for a stream of events."""
        return bool(request.json.get("stream"))

    def history(self, request: Request) -> list[Json]:
        """List the entries of the request's conversation, in the protocol's own form."""
        return objects_in(request.json.get(self.history_key))

    def is_from_model(self, entry: Json) -> bool:
        """Tell whether the model wrote this entry of the history."""
        return entry.get("role") == "assistant"

    def outgoing(
        self, request: Request, base_path: str, key: str, fields: Mapping[str, object]
    ) -> Outgoing:
        """Address the request to an endpoint, with its key and with `fields` such as the model."""
        headers = {"Authorization": f"Bearer {key}"}
        return Outgoing(base_path + self.path, headers, {**request.json, **fields})

    def read_answer(
        self, status: int, body: bytes, offered: Sequence[str] = (), broken: str = ""
    ) -> Answer:
        """Parse a response. `offered` names the tools, and `broken` says why it ended early."""
        raw = body.decode("utf-8-sig", errors="replace")
        if status != 200:
            said = f"HTTP {status}: {raw[:LONGEST_ERROR]}" if status else "no answer in time"
            return Answer(problem=said)
        documents = list(documents_in(raw))
        answer = self._read_documents(documents, offered)
        failure = first_error(documents) or answer.problem or broken
        if failure or not answer.finish_reason:
            unfinished = f"an answer that is not a finished one of {self.title}"
            return replace(answer, problem=failure or unfinished, finish_reason="")
        return replace(answer, problem=_why_incomplete(answer.finish_reason, answer.tool_calls))

    def error(self, status: int, message: str) -> Response:
        """Make an error response that the clients of every protocol can read."""
        detail = {"code": status, "type": "api_error", "message": message}
        return Response.of(status, {"type": "error", "error": detail})

    @abstractmethod
    def read_request(self, request: Request) -> Prompt:
        """Read what the request gives the model."""

    @abstractmethod
    def write_answer(self, request: Request, answer: Answer) -> Response:
        """Make the response to a request, whole or streamed as it asked."""

    @abstractmethod
    def write_exchange(self, answer: Answer, reply: str) -> list[Json]:
        """Make history entries: the answer, and `reply` as each call's result or as the user."""

    @abstractmethod
    def _read_documents(self, documents: Sequence[Json], offered: Sequence[str]) -> Answer:
        """Join an answer's events. It has no `finish_reason` unless its end was among them."""


def _why_incomplete(reason: str, calls: Sequence[ToolCall]) -> str:
    if reason == "length":
        return "an answer that was cut short at the token limit, with the finish_reason length"
    if not is_finished(reason):
        return f"an answer that was cut short, with the finish_reason {reason}"
    if reason == "tool_calls" and not calls:
        return "an answer that ends with the finish_reason tool_calls, but has no call"
    for call in calls:
        if not call.is_complete:
            said = f"{call.name}({call.arguments})"
            return f"a tool call that cannot be read: {said[:LONGEST_ERROR]}"
    return ""
