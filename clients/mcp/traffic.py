"""What an MCP server and one client said to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from ..wire.messages import as_object, as_text, objects_in
from ..wire.recorder import Json, parse_object

_STOPPED = (0, -1, -2, -9, -15, 130, 137, 143)


class Entry(NamedTuple):
    """One recorded line. A host may start its server more than once, each as a `process`."""

    process: int
    time: float
    kind: Literal["start", "client", "server", "stderr", "exit"]
    text: str


@dataclass
class Call:
    """A client's request, and the server's reply if one came."""

    request: Json
    reply: Json | None = None
    seconds: float = 0
    """From the server's start to that reply."""

    @property
    def params(self) -> Json:
        return as_object(self.request.get("params"))

    @property
    def result(self) -> Json:
        """The reply's result. A protocol error reads as a tool's error does."""
        if error := (self.reply or {}).get("error"):
            text = as_text(as_object(error).get("message") or error)
            return {"isError": True, "content": [{"type": "text", "text": text}]}
        return as_object((self.reply or {}).get("result"))


@dataclass(frozen=True)
class Traffic:
    """The record of one turn, or of one visit by the SDK."""

    entries: Sequence[Entry]

    def _texts(self, kind: str) -> list[str]:
        return [entry.text for entry in self.entries if entry.kind == kind]

    @cached_property
    def _calls(self) -> list[Call]:
        calls: list[Call] = []
        waiting: dict[tuple[int, str], Call] = {}
        began: dict[int, float] = {}
        for entry in self.entries:
            began.setdefault(entry.process, entry.time)
            message = parse_object(entry.text) or {}
            key = entry.process, repr(message.get("id"))
            if entry.kind == "client" and "method" in message and "id" in message:
                calls.append(call := Call(message))
                waiting[key] = call
            elif entry.kind == "server" and "method" not in message and key in waiting:
                call = waiting.pop(key)
                call.reply, call.seconds = message, entry.time - began[entry.process]
        return calls

    def calls(self, *methods: str) -> list[Call]:
        """List the client's requests of these methods."""
        return [call for call in self._calls if call.request["method"] in methods]

    @property
    def greeting(self) -> Json | None:
        """What the server said of itself, if the client's handshake was answered."""
        results = (call.result for call in reversed(self.calls("initialize", "server/discover")))
        return next((result for result in results if "capabilities" in result), None)

    @property
    def listings(self) -> list[Call]:
        """The answered requests for the list of tools."""
        return [call for call in self.calls("tools/list") if "tools" in call.result]

    @property
    def tools(self) -> dict[str, Json]:
        """Every tool that the server listed, by name."""
        listed = (tool for call in self.listings for tool in objects_in(call.result["tools"]))
        return {as_text(tool.get("name")): tool for tool in listed}

    @property
    def tool_names(self) -> list[str]:
        """The names on each page of the list, with any that the server gives twice."""
        pages = {as_text(call.params.get("cursor")): call.result for call in self.listings}
        return [
            as_text(t.get("name")) for page in pages.values() for t in objects_in(page["tools"])
        ]

    @property
    def has_unread_page(self) -> bool:
        """Whether the client stopped before the list's last page."""
        return bool(self.listings and self.listings[-1].result.get("nextCursor"))

    @property
    def roots(self) -> list[str]:
        """The folders that the client gave when the server asked for its roots."""
        messages = (parse_object(text) or {} for text in self._texts("client"))
        roots = (r for m in messages for r in objects_in(as_object(m.get("result")).get("roots")))
        return [as_text(root.get("uri")) for root in roots]

    @property
    def stray_lines(self) -> list[str]:
        """The lines on the server's stdout that are not messages."""
        lines = self._texts("server")
        return [line.strip() for line in lines if line.strip() and parse_object(line) is None]

    @property
    def variables(self) -> set[str]:
        """The names of the variables with which a stdio server was started."""
        return {name for text in self._texts("start") for name in text.split()}

    @property
    def stderr(self) -> str:
        """What the server logged, or why an HTTP one could not be reached."""
        return "".join(self._texts("stderr"))

    @property
    def exit_code(self) -> int | None:
        """The code with which the server last ended by itself, before its client let it go."""
        code = next(map(int, reversed(self._texts("exit"))), None)
        # Some hosts let a server go by sending a signal to each of its processes.
        is_done = bool(self._calls) and all(call.reply for call in self._calls)
        return None if is_done and code in _STOPPED else code

    def document(self) -> list[Json]:
        """Describe it for the wire record."""
        return [
            {"from": entry.kind, "message": parse_object(entry.text) or entry.text}
            for entry in self.entries
            if entry.kind != "start"
        ]
