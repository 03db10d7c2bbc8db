"""OpenAI's chat completions."""

from collections import defaultdict
from collections.abc import Sequence

from ..completions import Completion, call_document, functions_in, text_of
from ..events import event, first_error
from ..messages import Answer, Message, Prompt, Role, Tool, as_object, as_text, objects_in
from ..recorder import Json, Request, Response
from .base import Protocol, is_finished
from .chat_calls import assemble_calls, whole_call

_ROLES: dict[object, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "model",
    "tool": "tool",
}
_MEDIA = ("image_url", "input_audio", "file")
_USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


class ChatCompletions(Protocol):
    """`POST /v1/chat/completions`."""

    title = "chat completions"
    path = "/chat/completions"
    history_key = "messages"
    keepalive = event(
        {
            "id": "",
            "object": "chat.completion.chunk",
            "created": 0,
            "model": "",
            "choices": [{"index": 0, "delta": {}, "finish_reason": None}],
        }
    )

    def read_request(self, request: Request) -> Prompt:
        tools = [
            Tool(str(f.get("name")), as_text(f.get("description")), as_object(f.get("parameters")))
            for f in functions_in(request.json.get("tools"))
        ]
        return Prompt(list(map(_read_message, self.history(request))), tools)

    def write_request(self, prompt: Prompt) -> Json:
        """Write a request of any protocol for an endpoint that speaks only this one."""
        # Many chat templates allow one system message, at the start.
        system = "\n\n".join(each.text for each in prompt.messages if each.role == "system")
        messages: list[Json] = [{"role": "system", "content": system}] if system else []
        for message in prompt.messages:
            if message.role == "model":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant", "content": ""})
                messages[-1]["content"] += message.text
                for call in message.calls:
                    messages[-1].setdefault("tool_calls", []).append(call_document(call))
            elif message.role != "system":
                answers = {"tool_call_id": message.call_id} if message.role == "tool" else {}
                messages.append({"role": message.role, "content": message.text, **answers})
        tools = [
            {"type": "function", "function": _write_tool(tool)}
            for tool in {tool.name: tool for tool in prompt.tools}.values()
        ]
        return {"messages": messages, **({"tools": tools} if tools else {})}

    def write_answer(self, request: Request, answer: Answer) -> Response:
        message: Json = {"content": answer.text, **answer.reasoning}
        for index, call in enumerate(answer.tool_calls):
            # Gemini wants this signature back. No other field of a provider's reaches the host.
            signature = {key: value for key, value in call.extras.items() if key == "extra_content"}
            entry = {"index": index, **signature, **call_document(call)}
            message.setdefault("tool_calls", []).append(entry)
        return Completion(request).respond(message, answer.finish_reason, answer.usage or _USAGE)

    def write_exchange(self, answer: Answer, reply: str) -> list[Json]:
        said: Json = {"role": "assistant", "content": answer.text, **answer.reasoning}
        if not (calls := answer.tool_calls):
            return [said, {"role": "user", "content": reply}]
        said["tool_calls"] = [{**call.extras, **call_document(call)} for call in calls]
        return [said, *({"role": "tool", "tool_call_id": c.id, "content": reply} for c in calls)]

    def _read_documents(self, documents: Sequence[Json], offered: Sequence[str]) -> Answer:
        choices = _choices(documents)
        parts = [[_delta(each) for each in events] for events in choices]
        first = parts[0] if parts else []
        reasons = [_finish_reason(events) for events in choices]
        usages = objects_in([document.get("usage") for document in documents])
        return Answer(
            text="".join(map(text_of, first)),
            # Some providers put the text in one choice and the calls in another.
            tool_calls=[call for choice in parts for call in assemble_calls(choice, offered)],
            problem=first_error([each for events in choices for each in events]),
            finish_reason=min(reasons, key=_rank, default=""),
            reasoning=_reasoning(first),
            usage=usages[-1] if usages else None,
        )


def _read_message(entry: Json) -> Message:
    return Message(
        role=_ROLES.get(as_text(entry.get("role")), "user"),
        text=text_of(entry),
        calls=list(map(whole_call, objects_in(entry.get("tool_calls")))),
        call_id=as_text(entry.get("tool_call_id")),
        media=sum(part.get("type") in _MEDIA for part in objects_in(entry.get("content"))),
    )


def _write_tool(tool: Tool) -> Json:
    parameters = tool.parameters or {"type": "object", "properties": {}}
    return {"name": tool.name, "description": tool.description, "parameters": parameters}


def _choices(documents: Sequence[Json]) -> list[list[Json]]:
    """The events of each choice, in the order of the choices."""
    choices: defaultdict[int, list[Json]] = defaultdict(list)
    for document in documents:
        for place, choice in enumerate(objects_in(document.get("choices"))):
            index = choice.get("index")
            choices[index if isinstance(index, int) else place].append(choice)
    return [choices[index] for index in sorted(choices)]


def _delta(choice: Json) -> Json:
    return as_object(choice.get("delta")) or as_object(choice.get("message"))


def _finish_reason(events: Sequence[Json]) -> str:
    """A stream may give several. A later `stop` does not undo an earlier `length`."""
    reasons = [str(each["finish_reason"]) for each in events if each.get("finish_reason")]
    return min(reasons, key=_rank, default="")


def _rank(reason: str) -> tuple[bool, bool, bool]:
    return bool(reason), is_finished(reason), reason != "tool_calls"


def _reasoning(parts: Sequence[Json]) -> Json:
    found: Json = {
        name: "".join(text for part in parts if isinstance(text := part.get(name), str))
        for name in ("reasoning_content", "reasoning")
    }
    found["reasoning_details"] = [d for p in parts for d in objects_in(p.get("reasoning_details"))]
    return {name: value for name, value in found.items() if value}
