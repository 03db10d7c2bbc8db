"""The record of one request to a model. It never holds a header."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from .answers import Answer, read_answer
from .model import Json, functions_in
from .recorder import LARGEST_BODY
from .tool_calls import ToolCall


class Interrupted(ConnectionError):
    """Raised among an answer's chunks: there is no more of it, and the client is cut off."""


@dataclass
class Call:
    """What the model was sent, and what has come back so far."""

    request: Json = field(repr=False)
    status: int = 0
    """Zero until the model has begun to answer."""
    answer: bytearray = field(default_factory=bytearray, repr=False)
    broken: str = ""
    """Why the answer stopped short."""
    withheld: list[ToolCall] = field(default_factory=list[ToolCall])
    """The tool calls in the answer that were not passed on to the host."""

    @property
    def tools(self) -> list[str]:
        """The names of the tools that the request offers."""
        return [str(function.get("name")) for function in functions_in(self.request.get("tools"))]

    def recording(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield the answer's chunks, and keep each of them."""
        try:
            for chunk in chunks:
                if len(self.answer) + len(chunk) > LARGEST_BODY:
                    raise Interrupted("the answer passed 16 MiB")
                self.answer += chunk
                yield chunk
        except Interrupted as error:
            self.broken = str(error)
            raise

    def read_answer(self) -> Answer:
        """The model's message, as far as it has come."""
        return read_answer(self.status, bytes(self.answer), self.tools, self.broken)
