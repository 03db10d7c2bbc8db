"""Stands between an agent and its model, and keeps what each of them said. Never a header."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from .model import CHAT, Json, error_response
from .recorder import LARGEST_BODY, Recorder, Request, Response


class Interrupted(ConnectionError):
    """Raised among an answer's chunks: there is no more of it, and the client is cut off."""


@dataclass
class Call:
    request: Json = field(repr=False)
    status: int = 0
    """Zero until the model has begun to answer."""
    answer: bytearray = field(default_factory=bytearray, repr=False)
    broken: str = ""
    """Why the answer stopped short."""


class ModelProxy:
    def __init__(self, model: Callable[[Request], Response]) -> None:
        self.calls: list[Call] = []
        self.recorder = Recorder(self._relay)
        self._model = model

    def base_url(self, port: int) -> str:
        return f"http://127.0.0.1:{port}/{self.recorder.token}/v1"

    def _relay(self, request: Request) -> Response:
        if (request.method, request.path.partition("?")[0]) != ("POST", CHAT):
            return error_response(404, "unknown_url", "Only chat completions are served.")
        call = Call(request.json)
        self.calls.append(call)
        response = self._model(request)
        call.status = response.status
        return replace(response, chunks=_kept(response, call))


def _kept(response: Response, call: Call) -> Iterator[bytes]:
    try:
        for chunk in response.chunks:
            if len(call.answer) + len(chunk) > LARGEST_BODY:
                raise Interrupted("the answer passed 16 MiB")
            call.answer += chunk
            yield chunk
    except Interrupted as error:
        call.broken = str(error)
        raise
