"""Keeps a model's calls from the host, unless they are to a tool on the allow-list.

The host never gets the model's own bytes, which it might read otherwise than we do. It gets a new
answer, built from the text and the allowed calls. The model is told which calls were not run.
"""

import json
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from .answers import Answer
from .calls import Call, Interrupted
from .model import Completion, Json, error_response, messages_of
from .recorder import Request, Response
from .text_calls import escape_brackets, restore_brackets, tools_called_in
from .tool_calls import ToolCall

MOST_REQUESTS = 6
"""How often the model is asked, for one request of the host's."""

_GAVE_UP = "seatrial ended this turn, because the model kept calling tools that are not allowed."
_SILENT_SECONDS = 10


class ToolFilter:
    """Answers the requests of one host, which has one conversation at a time."""

    def __init__(
        self, ask: Callable[[Request], tuple[Call, Response]], allowed: Collection[str]
    ) -> None:
        self._ask = ask
        self._allowed = allowed
        self._refusals: dict[int, list[Json]] = {}
        """Messages that the host never saw, by how many of the model's it had seen before them."""

    def __call__(self, request: Request) -> Response:
        completion, steps = Completion(str(request.json.get("model"))), self._settle(request)
        is_streamed = bool(request.json.get("stream"))
        # Until the stream begins, an error can still reach the host with its status and headers.
        begin_stream = time.monotonic() + _SILENT_SECONDS
        while (answer := next(steps)) is None:
            if is_streamed and time.monotonic() >= begin_stream:
                return Response(200, _stream(completion, steps), "text/event-stream")
        if isinstance(answer, Response):
            return answer
        if not answer.finish_reason:
            return error_response(502, "no_answer", f"The model gave {answer.problem}.")
        if is_streamed:
            return Response(200, _stream(completion, [answer]), "text/event-stream")
        return completion.whole(_message_for_host(answer), answer.finish_reason, answer.usage)

    def _settle(self, request: Request) -> Iterator[Answer | Response | None]:
        """Yield None for each chunk that arrives, and last the host's answer or an HTTP error."""
        # A request with no tools, such as one for a title, is not part of the conversation.
        refusals = self._refusals if request.json.get("tools") else {}
        position = sum(map(_is_from_model, messages_of(request)))
        for stale in [key for key in refusals if key >= position]:  # a new turn, or a retry
            del refusals[stale]
        for _ in range(MOST_REQUESTS):
            call, response = self._ask(_with_refusals(request, refusals))
            if response.status >= 300:
                yield response
                return
            with suppress(Interrupted):  # the call has recorded it
                yield from (None for _ in response.chunks)
            answer = call.read_answer()
            # A host may take a name that it does not know for a misspelling of another.
            usable = [name for name in call.tools if name in self._allowed]
            passed = _with_unique_ids([c for c in answer.tool_calls if c.name in usable])
            refused = _with_unique_ids([c for c in answer.tool_calls if c.name not in usable])
            written = set(tools_called_in(answer.text)).intersection(call.tools).difference(usable)
            call.withheld = [*refused, *(ToolCall(name, "") for name in sorted(written))]
            if call.withheld and not answer.problem:
                told = replace(answer, text="" if passed else answer.text, tool_calls=refused)
                refusals.setdefault(position, []).extend(_refusal(told, usable))
            if passed or answer.problem or not call.withheld:
                ending = answer.finish_reason
                if not answer.problem or ending == "tool_calls":
                    ending = "tool_calls" if passed else "stop"
                yield replace(answer, tool_calls=passed, finish_reason=ending)
                return
        yield Answer(_GAVE_UP, finish_reason="stop")


def _stream(completion: Completion, steps: Iterable[Answer | Response | None]) -> Iterator[bytes]:
    """Empty events tell the host that a slow model is still writing."""
    due = 0.0
    for step in steps:
        if step is None:
            if time.monotonic() >= due:
                due = time.monotonic() + _SILENT_SECONDS
                yield completion.event({})
        elif isinstance(step, Answer) and step.finish_reason:
            yield from completion.events(_message_for_host(step), step.finish_reason, step.usage)
        else:
            if isinstance(step, Response):
                list(step.chunks)  # so that the error is recorded
            raise Interrupted("the model gave no whole answer")


def _is_from_model(message: Json) -> bool:
    return message.get("role") == "assistant"


def _with_refusals(request: Request, refusals: dict[int, list[Json]]) -> Request:
    """The request with the conversation as the model has had it."""
    messages: list[Json] = []
    position = 0
    for message in messages_of(request):
        if _is_from_model(message):
            messages += [*refusals.get(position, []), restore_brackets(message)]
            position += 1
        else:
            messages.append(message)
    body = {**request.json, "messages": [*messages, *refusals.get(position, [])]}
    return replace(request, body=json.dumps(body).encode())


def _with_unique_ids(calls: Sequence[ToolCall]) -> list[ToolCall]:
    by_id: dict[str, ToolCall] = {}
    for call in calls:
        by_id[call.id if call.id and call.id not in by_id else f"call{secrets.token_hex(6)}"] = call
    return [replace(call, id=id) for id, call in by_id.items()]


def _entry(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": call.arguments or "{}"}
    return {"id": call.id, "type": "function", "function": function}


def _refusal(answer: Answer, usable: Sequence[str]) -> list[Json]:
    """The model's message, and what it is told in return."""
    instead = f"Only these tools work here: {', '.join(usable)}." if usable else "No tool works."
    notice = f"This call was not run. {instead} Do not try it again, and go on without it."
    said: Json = {"role": "assistant", "content": answer.text, **answer.reasoning}
    if not answer.tool_calls:
        return [said, {"role": "user", "content": notice}] if answer.text else []
    said["tool_calls"] = [{**call.extras, **_entry(call)} for call in answer.tool_calls]
    results = [{"role": "tool", "tool_call_id": c.id, "content": notice} for c in answer.tool_calls]
    return [said, *results]


def _message_for_host(answer: Answer) -> Json:
    message: Json = escape_brackets({"content": answer.text, **answer.reasoning})
    for index, call in enumerate(answer.tool_calls):
        # Gemini wants this signature back. No other field of a provider's reaches the host.
        signature = {key: value for key, value in call.extras.items() if key == "extra_content"}
        message.setdefault("tool_calls", []).append({"index": index, **signature, **_entry(call)})
    return message
