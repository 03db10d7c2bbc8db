"""Keeps a model's tool calls from the host, unless the tool is on an allow-list.

The host never gets the model's own bytes, which it might parse differently. It gets a new answer,
built from the text and the allowed calls. The model is told which calls were not run.
"""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from .conversation import ModelCall
from .events import EVENT_STREAM, AnswerInterrupted
from .messages import Answer, Prompt, ToolCall, new_call_id
from .protocols import Protocol, protocol_of
from .recorder import Json, Request, Response
from .text_calls import escape_brackets, restore_brackets, tools_called_in

Allowance = Callable[[Prompt, ToolCall], bool]
"""Tells whether a call may reach the host, given the request that the model was answering."""

MOST_REQUESTS = 6
"""How many times the model may be asked for one request of the host's."""

_GAVE_UP = "seatrial ended this turn, because the model kept calling tools that are not allowed."
_KEEPALIVE_SECONDS = 10

_Progress = Iterator[Answer | Response | None]
"""None for each chunk that arrives, and then the answer for the host or an HTTP error."""


class ToolFilter:
    """Answers the requests of one host, which has one conversation at a time."""

    def __init__(
        self, ask: Callable[[Request], tuple[ModelCall, Response]], allows: Allowance
    ) -> None:
        self._ask = ask
        self._allows = allows
        self._refusals: dict[int, list[Json]] = {}
        """Messages hidden from the host, keyed by the number of model messages before them."""

    def __call__(self, request: Request) -> Response:
        protocol, progress = protocol_of(request), self._ask_until_allowed(request)
        # Until the stream begins, an error can still reach the host with its status and headers.
        begin_stream = time.monotonic() + _KEEPALIVE_SECONDS
        while (answer := next(progress)) is None:
            if protocol.is_streamed(request) and time.monotonic() >= begin_stream:
                return Response(200, _keep_alive(request, progress), EVENT_STREAM)
        if isinstance(answer, Response):
            return answer
        if not answer.finish_reason:
            return protocol.error(502, f"The model gave {answer.problem}.")
        return _respond(request, answer)

    def _ask_until_allowed(self, request: Request) -> _Progress:
        protocol = protocol_of(request)
        prompt = protocol.read_request(request)
        # A request with no tools, such as one for a title, is not part of the conversation.
        refusals = self._refusals if prompt.tools else {}
        position = sum(map(protocol.is_from_model, protocol.history(request)))
        for stale in [key for key in refusals if key >= position]:  # a new turn, or a retry
            del refusals[stale]
        offered = [tool.name for tool in prompt.tools]
        usable = [tool.name for tool in prompt.tools if self._allows(prompt, tool.call({}))]
        for _ in range(MOST_REQUESTS):
            call, response = self._ask(_with_refusals(request, refusals))
            if response.status >= 300:
                yield response
                return
            with suppress(AnswerInterrupted):  # the call has recorded it
                yield from (None for _ in response.chunks)
            answer = call.read_answer()
            # A host may take a name that it did not offer for a misspelling of another.
            allowed = [
                c for c in answer.tool_calls if c.name in offered and self._allows(prompt, c)
            ]
            passed = _with_unique_ids(allowed)
            refused = _with_unique_ids([c for c in answer.tool_calls if c not in allowed])
            written = set(tools_called_in(answer.text)).intersection(offered).difference(usable)
            call.withheld = [*refused, *(ToolCall(name, "") for name in sorted(written))]
            if call.withheld and not answer.problem:
                told = replace(answer, text="" if passed else answer.text, tool_calls=refused)
                refusals.setdefault(position, []).extend(_refusal(protocol, told, usable))
            if passed or answer.problem or not call.withheld:
                reason = answer.finish_reason
                if not answer.problem or reason == "tool_calls":
                    reason = "tool_calls" if passed else "stop"
                yield replace(answer, tool_calls=passed, finish_reason=reason)
                return
        yield Answer(_GAVE_UP, finish_reason="stop")


def _keep_alive(request: Request, progress: _Progress) -> Iterator[bytes]:
    """Send empty events while a slow model writes, and then its answer."""
    due = 0.0
    while (answer := next(progress)) is None:
        if time.monotonic() >= due:
            due = time.monotonic() + _KEEPALIVE_SECONDS
            yield protocol_of(request).keepalive
    if isinstance(answer, Response):
        list(answer.chunks)  # so that the error is recorded
    if isinstance(answer, Response) or not answer.finish_reason:
        raise AnswerInterrupted("the model gave no complete answer")
    yield from _respond(request, answer).chunks


def _with_refusals(request: Request, refusals: dict[int, list[Json]]) -> Request:
    """Put the hidden messages and the brackets back, so that the model sees its own history."""
    protocol, messages = protocol_of(request), list[Json]()
    position = 0
    for message in protocol.history(request):
        if protocol.is_from_model(message):
            messages += [*refusals.get(position, []), restore_brackets(message)]
            position += 1
        else:
            messages.append(message)
    body = {**request.json, protocol.history_key: [*messages, *refusals.get(position, [])]}
    return replace(request, body=json.dumps(body).encode())


def _with_unique_ids(calls: Sequence[ToolCall]) -> list[ToolCall]:
    by_id: dict[str, ToolCall] = {}
    for call in calls:
        by_id[call.id if call.id and call.id not in by_id else new_call_id()] = call
    return [replace(call, id=id) for id, call in by_id.items()]


def _refusal(protocol: Protocol, answer: Answer, usable: Sequence[str]) -> list[Json]:
    """The model's message, and what it is told in return."""
    instead = f"Only these tools work here: {', '.join(usable)}." if usable else "No tool works."
    notice = f"This call was not run. {instead} Do not try it again, and go on without it."
    return protocol.write_exchange(answer, notice) if answer.text or answer.tool_calls else []


def _respond(request: Request, answer: Answer) -> Response:
    text, reasoning = escape_brackets([answer.text, answer.reasoning])
    safe = replace(answer, text=text, reasoning=reasoning)
    return protocol_of(request).write_answer(request, safe)
